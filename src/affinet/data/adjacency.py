"""One level's network from a square matrix."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.data.labels import locate, show
from affinet.data.matrices import TWO_MODE, Matrix, csr, entry_rows, from_entries, is_tie, select
from affinet.data.validated import Adjacency, Family
from affinet.errors import InputError, argument


def matrix_adjacency(
    matrix: Matrix, directed: bool | None, family: Family | None, non_respondents: Any = ()
) -> Adjacency:
    """A symmetric matrix is undirected unless ``directed`` says otherwise."""
    matrix = _square(matrix)
    values, diagonal = matrix.values, matrix.values.diagonal()
    if diagonal.any():
        values = select(values, entry_rows(values) != values.indices)
        matrix = replace(matrix, values=values)
    matrix, family = matrix.in_family(family)
    values = matrix.values

    if not directed and not _is_symmetric(values):
        directed, values = _settle_asymmetry(matrix, directed)
    nodes = pd.RangeIndex(values.shape[0]) if matrix.rows is None else matrix.rows
    counts = {"self_loops": int(np.count_nonzero(is_tie(diagonal)))}
    return assemble(nodes, values, bool(directed), family, non_respondents, counts, matrix.source)


def assemble(
    nodes: pd.Index,
    values: sparse.csr_array,
    directed: bool,
    family: Family,
    non_respondents: Any,
    counts: dict[str, int],
    source: str,
) -> Adjacency:
    """Split checked, loop-free values into ties, unobserved dyads and non-respondents."""
    n = len(nodes)
    responded = np.ones(n, dtype=bool)
    if len(non_respondents):
        responded[
            locate(non_respondents, nodes, "the non-respondents", f"the nodes of {source}")
        ] = 0
    missing = np.isnan(values.data)
    if responded.all() and not missing.any():
        ties, unobserved = values, csr([], [], np.zeros(n + 1), (n, n))
    else:
        rows = entry_rows(values)
        if directed:
            responded &= np.bincount(rows[missing], minlength=n) < max(n - 1, 1)
        reported = responded[rows] if directed else responded[rows] | responded[values.indices]
        if (impossible := ~reported & ~missing).any():
            first = impossible.argmax()
            raise InputError(
                f"{source}: {show(nodes[rows[first]])} is marked as a non-respondent but has a tie "
                f"to {show(nodes[values.indices[first]])}. Remove the mark or the tie."
            )
        ties, unobserved = select(values, ~missing), select(values, missing & reported)
        unobserved.data[:] = 1

    tied = np.diff(ties.indptr) > 0
    if directed:
        tied[ties.indices] = True
    counts = counts | {
        "isolates": n - int(np.count_nonzero(tied)),
        "non_respondents": n - int(np.count_nonzero(responded)),
    }
    return Adjacency(nodes, ties, unobserved, responded, directed, family, counts)


def state_direction() -> str:
    return f"State it with {argument('directed', True)} or {argument('directed', False)}."


def is_triangular(values: sparse.csr_array) -> bool:
    """Whether all ties lie on one side of the diagonal."""
    above = (values.indices > entry_rows(values))[is_tie(values.data)]
    return bool(above.all() or not above.any())


def _square(matrix: Matrix) -> Matrix:
    """The matrix with its columns in the order of its rows."""
    values, rows, columns = matrix.values, matrix.rows, matrix.columns
    if values.shape[0] != values.shape[1]:
        raise InputError(
            f"{matrix.source} has {values.shape[0]} rows and {values.shape[1]} columns, but a "
            f"network's matrix is square. Give a list of ties as an affinet.Network. {TWO_MODE}"
        )
    if rows is None or columns is None or rows.equals(columns):
        return matrix
    positions = locate(columns, rows, f"{matrix.source}, column labels", "the row labels")
    values = from_entries(values.data, entry_rows(values), positions[values.indices], values.shape)
    return replace(matrix, values=values, columns=rows)


def _is_symmetric(values: sparse.csr_array) -> bool:
    mirror = values.tocsc()
    return (
        np.array_equal(values.indptr, mirror.indptr)
        and np.array_equal(values.indices, mirror.indices)
        and np.array_equal(values.data, mirror.data, equal_nan=True)
    )


def _settle_asymmetry(matrix: Matrix, directed: bool | None) -> tuple[bool, sparse.csr_array]:
    """The direction and the values of a matrix that differs from its transpose."""
    values = matrix.values
    # A dyad with an unobserved side gives NaN here, and so no conflict.
    difference = values - values.T
    conflicts = difference.data > 0
    if directed is None:
        if conflicts.any():
            return True, values
        raise InputError(
            f"{matrix.source} is symmetric except for its missing cells, so it could be directed "
            f"or undirected. {state_direction()}"
        )
    if conflicts.any() and not is_triangular(values):
        first = conflicts.argmax()
        cell = matrix.cell(entry_rows(difference)[first], difference.indices[first])
        raise InputError(
            f"{cell}: the cell across the diagonal differs, but the network is set as undirected. "
            f"Make the two agree, or set {argument('directed', True)}."
        )
    missing = np.isnan(values.data)
    ties, gaps = select(values, ~missing), select(values, missing)
    gaps.data[:] = 1
    # One side's report settles a dyad, unless that side is the unused half of a triangle.
    gaps = gaps.maximum(gaps.T) if conflicts.any() else gaps.minimum(gaps.T)
    ties = ties + (ties.T - ties.T.multiply(ties != 0))
    return False, ties + (gaps - gaps.multiply(ties != 0)) * np.nan
