"""Covariate tables as design matrices."""

from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from affinet.data.labels import distinct, locate, show, source_of, unlabelled_positions
from affinet.data.validated import Covariates
from affinet.errors import InputError

# Each category costs a coefficient in every cluster. More than this is a column of names or dates.
MOST_CATEGORIES = 100


def as_covariates(table: Any, labels: pd.Index, noun: str, owner: str) -> Covariates | None:
    """One row for each of ``labels``, which are the actors or the events (``noun``) of ``owner``.

    Categories are dummy coded against the first, 0/1 columns stay, and numbers are standardized.
    """
    if table is None:
        return None
    source, among = source_of(table, f"the {noun} covariates"), f"the {noun}s of {owner}"
    n_rows, named_columns = _columns(table, source, noun)
    if isinstance(table, pd.DataFrame | pd.Series) and not table.index.equals(labels):
        positions = locate(distinct(table.index, source, noun), labels, source, among)
    elif isinstance(table, pd.DataFrame | pd.Series):
        positions = np.arange(n_rows)
    else:
        positions = unlabelled_positions(n_rows, labels, source, among)
    if len(positions) < len(labels):
        absent = labels[np.setdiff1d(np.arange(len(labels)), positions)[0]]
        raise InputError(f"{source} has no row for the {noun} {show(absent)}. Add one.")

    order = np.argsort(positions)
    columns: list[tuple[str, np.ndarray]] = []
    for name, column in named_columns:
        title = f"{noun}_{name}" if isinstance(name, int) else str(name)
        columns += _coded(title, column[order], labels, source, noun)
    if not columns:
        return None
    names, values = zip(*columns, strict=True)
    if len(set(names)) < len(names):
        distinct(names, source, "column")
    return Covariates(np.column_stack(values), names)


def _columns(table: Any, source: str, noun: str) -> tuple[int, list[tuple[Any, Any]]]:
    """The number of rows, and each column's name and values."""
    if type(table) is np.ndarray and table.ndim == 2 and table.dtype.kind in "biuf":
        return len(table), list(enumerate(table.T))
    try:
        frame = pd.DataFrame(table).infer_objects()
    except (TypeError, ValueError):
        raise InputError(f"{source} must be a DataFrame with a row for each {noun}.") from None
    return len(frame), [(name, column.array) for name, column in frame.items()]


def _coded(
    name: str, column: Any, labels: pd.Index, source: str, noun: str
) -> list[tuple[str, np.ndarray]]:
    kind = pd.api.types.infer_dtype(np.asarray(column)) if str(column.dtype) == "object" else ""
    if kind in ("date", "datetime"):
        column = pd.to_datetime(np.asarray(column), utc=True)
    elif kind.startswith(("decimal", "mixed")) and all(isinstance(x, Number) for x in column):
        column = np.asarray(column, dtype=float)
    if column.dtype.kind in "mM":
        column = (column - column.min()).total_seconds()
    unusable = pd.isna(column)
    if (numeric := column.dtype.kind in "biuf") and not unusable.any():
        column = np.asarray(column, dtype=float)
        unusable = np.isinf(column)
    if unusable.any():
        raise InputError(
            f"{source}, row {show(labels[unusable.argmax()])}, column {show(name)}: the "
            "value is missing or infinite. Fill it in, or leave the column out."
        )
    if numeric:
        return [(name, column if ((column == 0) | (column == 1)).all() else _standardized(column))]

    categorical = pd.Categorical(column).remove_unused_categories()
    categories = categorical.categories
    if len(categories) > MOST_CATEGORIES:
        raise InputError(
            f"{source}, column {show(name)}: {len(categories)} categories are more than the "
            f"{MOST_CATEGORIES} allowed. Group the {noun}s more coarsely, or leave the column out."
        )
    return [
        (f"{name}[{categories[code]}]", (categorical.codes == code).astype(float))
        for code in range(1, len(categories))
    ]


def _standardized(values: np.ndarray) -> np.ndarray:
    """Mean 0 and sample standard deviation 1, as R's ``scale`` gives. A constant becomes 0."""
    if values.min() == values.max():
        return np.zeros_like(values)
    # Dividing first keeps the squares of very large or small values finite.
    centred = values / np.abs(values).max()
    centred -= centred.mean()
    return centred / centred.std(ddof=1)
