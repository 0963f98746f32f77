"""Covariate tables as design matrices."""

from typing import Any

import numpy as np
import pandas as pd

from affinet.errors import InputError
from affinet.inputs.labels import distinct, locate, show, source_of, unlabelled_positions
from affinet.inputs.validated import Covariates

# Each category costs a coefficient in every cluster. More than this is a column of names or dates.
MOST_CATEGORIES = 100


def as_covariates(table: Any, labels: pd.Index, noun: str, owner: str) -> Covariates | None:
    """One row for each of ``labels``, which are the actors or the events (``noun``) of ``owner``.

    Categories are dummy coded against the first, 0/1 columns stay, and numbers are standardized.
    """
    if table is None:
        return None
    source, among = source_of(table, f"the {noun} covariates"), f"the {noun}s of {owner}"
    labelled = isinstance(table, pd.DataFrame | pd.Series)
    try:
        frame = pd.DataFrame(table).infer_objects()
    except (TypeError, ValueError):
        raise InputError(f"{source} must be a DataFrame with a row for each {noun}.") from None
    if labelled:
        positions = locate(distinct(frame.index, source, noun), labels, source, among)
    else:
        positions = unlabelled_positions(len(frame), labels, source, among)
    if len(positions) < len(labels):
        absent = labels[np.setdiff1d(np.arange(len(labels)), positions)[0]]
        raise InputError(f"{source} has no row for the {noun} {show(absent)}. Add one.")
    frame = frame.iloc[np.argsort(positions)].set_axis(labels)

    columns: list[tuple[str, np.ndarray]] = []
    for name, column in frame.items():
        title = f"{noun}_{name}" if isinstance(name, int) else str(name)
        columns += _coded(title, column, source, noun)
    if not columns:
        return None
    names, values = zip(*columns, strict=True)
    distinct(names, source, "column")
    return Covariates(np.column_stack(values), names)


def _coded(name: str, column: pd.Series, source: str, noun: str) -> list[tuple[str, np.ndarray]]:
    if column.dtype.kind in "mM":
        column = (column - column.min()).dt.total_seconds()
    numeric = column.dtype.kind in "biuf"
    values = column.to_numpy(float, na_value=np.nan) if numeric else column.to_numpy()
    if (unusable := ~np.isfinite(values) if numeric else pd.isna(values)).any():
        raise InputError(
            f"{source}, row {show(column.index[unusable.argmax()])}, column {show(name)}: the "
            "value is missing or infinite. Fill it in, or leave the column out."
        )
    if numeric:
        return [(name, values if np.isin(values, (0, 1)).all() else _standardized(values))]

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
