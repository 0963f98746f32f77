"""Arrays, sparse arrays and labelled frames as one kind of matrix."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.data.labels import distinct, show, source_of
from affinet.data.validated import Family
from affinet.errors import InputError, argument

Kind = Literal["attendance", "bernoulli", "weighted", "poisson", "affiliation"]

# Larger counts are not exact as doubles.
_LARGEST_VALUE = 2.0**53

TWO_MODE = "For two-mode data, use affinet bipartite or affinet manet (fit_bipartite, fit_manet)."

_ADVICE = {
    "poisson": "is not a count. Use whole numbers from 0 up, or leave the family unset.",
    "affiliation": "is not a weight. Write 1 or a positive share for a member, and 0 otherwise.",
}


def first_invalid(values: np.ndarray, kind: Kind | None) -> tuple[int, str] | None:
    """The position of the first value that ``kind`` does not allow, and what to say of it."""
    if kind == "affiliation":
        invalid = ~((values >= 0) & (values < _LARGEST_VALUE))
    elif kind == "poisson":
        invalid = (values < 0) | (values >= _LARGEST_VALUE) | (values > np.floor(values))
    elif kind == "attendance":
        invalid = _not_binary(values)
    else:
        invalid = np.isinf(values)
    if not invalid.any():
        return None
    position = int(invalid.argmax())
    advice = _ADVICE.get(kind or "", "is not finite. Write a number, or NA for unobserved.")
    if kind == "attendance":
        advice = (
            f"is not 0 or 1. A file's counts are read with {argument('family', 'bernoulli')}, "
            f"and its codes with {argument('present')} and {argument('absent')}."
        )
    return position, f"{values[position]:.15g} {advice}"


def in_family(values: np.ndarray, family: Family | None) -> tuple[np.ndarray, Family]:
    """Checked values as ``family`` takes them. By default, all but 0 and 1 are ``weighted``."""
    if family in ("weighted", "poisson"):
        return values, family
    if not (valued := _not_binary(values)).any():
        return values, "bernoulli"
    return (np.where(valued, 1.0, values), family) if family else (values, "weighted")


def is_tie(values: np.ndarray) -> np.ndarray:
    """Neither 0 nor unobserved."""
    return (values > 0) | (values < 0)


def _not_binary(values: np.ndarray) -> np.ndarray:
    return is_tie(values) & (values != 1)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Canonical float64 CSR values, with NaN for unobserved. An array has no labels."""

    values: sparse.csr_array
    rows: pd.Index | None
    columns: pd.Index | None
    source: str

    def cell(self, row: int, column: int) -> str:
        """Names a cell in a message."""
        row_label = row if self.rows is None else self.rows[row]
        column_label = column if self.columns is None else self.columns[column]
        return f"{self.source}, row {show(row_label)}, column {show(column_label)}"

    def require(self, kind: Kind | None) -> None:
        """Refuse values that ``kind`` does not allow."""
        if fault := first_invalid(self.values.data, kind):
            position, problem = fault
            cell = self.cell(entry_rows(self.values)[position], self.values.indices[position])
            raise InputError(f"{cell}: {problem}")

    def in_family(self, family: Family | None) -> tuple["Matrix", Family]:
        """The checked matrix as ``family`` takes it, and the family if it is left to the values."""
        self.require(family)
        data, family = in_family(self.values.data, family)
        values = csr(data, self.values.indices, self.values.indptr, self.values.shape)
        return replace(self, values=values), family


def as_matrix(data: Any, role: str) -> Matrix:
    """A copy of the caller's matrix. ``role`` names it in messages."""
    if isinstance(data, Matrix):
        return data
    source = source_of(data, role)
    rows = columns = None
    if isinstance(data, pd.DataFrame):
        rows, columns = (
            distinct(data.index, source, "row"),
            distinct(data.columns, source, "column"),
        )
        data = _frame_values(data, source)
    elif isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    elif not sparse.issparse(data):
        data = _array_values(data, source)
    if data.ndim != 2 or 0 in data.shape or data.dtype.kind == "c":
        raise InputError(
            f"{source} must be a matrix of real numbers with at least one row and column, "
            f"but has shape {data.shape} and type {data.dtype}."
        )
    values = _from_sparse(data) if sparse.issparse(data) else _from_dense(data)
    return Matrix(values, rows, columns, source)


def csr(values: Any, indices: Any, starts: Any, shape: tuple[int, int]) -> sparse.csr_array:
    """A CSR array with one type of index and value, so that kernels compile once."""
    parts = np.asarray(values, float), np.asarray(indices, np.int32), np.asarray(starts, np.int32)
    return sparse.csr_array(parts, shape=shape)


def from_entries(values: Any, rows: Any, columns: Any, shape: tuple[int, int]) -> sparse.csr_array:
    """Canonical CSR, in which repeated entries have been added."""
    matrix = sparse.coo_array((values, (rows, columns)), shape=shape).tocsr()
    return csr(matrix.data, matrix.indices, matrix.indptr, shape)


def entry_rows(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def select(matrix: sparse.csr_array, keep: np.ndarray) -> sparse.csr_array:
    """The stored entries for which ``keep`` is true."""
    kept = np.flatnonzero(keep)
    starts = np.searchsorted(kept, matrix.indptr)
    return csr(matrix.data[kept], matrix.indices[kept], starts, matrix.shape)


def _from_dense(array: np.ndarray) -> sparse.csr_array:
    n_rows, n_columns = array.shape
    flat = array.ravel()
    stored = np.flatnonzero(flat != 0)
    starts = np.searchsorted(stored, np.arange(n_rows + 1) * n_columns)
    return csr(flat[stored], stored % n_columns, starts, (n_rows, n_columns))


def _from_sparse(array: Any) -> sparse.csr_array:
    array = array.tocsr()
    values, indices = array.data.astype(float), array.indices.astype(np.int32)
    matrix = csr(values, indices, array.indptr.astype(np.int32), array.shape)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _array_values(data: Any, source: str) -> np.ndarray:
    try:
        array = np.asarray(data)
        return array if array.dtype.kind in "biufc" else array.astype(float)
    except (TypeError, ValueError):
        raise InputError(
            f"{source} must be an array, a sparse array or a DataFrame of numbers, "
            f"not {show(data) if isinstance(data, str) else type(data).__name__}."
        ) from None


def _frame_values(frame: pd.DataFrame, source: str) -> np.ndarray:
    if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in set(frame.dtypes)):
        values = frame.to_numpy()
        return values.astype(float) if values.dtype == object else values
    values = np.empty(frame.shape)
    for position, (name, column) in enumerate(frame.items()):
        cells = column.astype(object)
        values[:, position] = pd.to_numeric(cells.where(cells.notna()), errors="coerce")
        if (text := np.isnan(values[:, position]) & cells.notna().to_numpy()).any():
            row = text.argmax()
            raise InputError(
                f"{source}, row {show(frame.index[row])}, column {show(name)}: "
                f"{show(cells.iloc[row])} is not a number. A DataFrame is read as a matrix with "
                "its labels in the index. Give a list of ties as an affinet.Network."
            )
    return values
