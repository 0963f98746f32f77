"""Who belongs to what, from a matrix or a list of pairs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.data.edges import as_pairs, pair_values
from affinet.data.headings import AFFILIATIONS
from affinet.data.labels import as_index, locate, source_of, unlabelled_positions
from affinet.data.matrices import Matrix, as_matrix, csr, entry_rows, from_entries
from affinet.errors import InputError

# A matrix, or a frame of (source, target) pairs in which the source is the member.
Affiliation: TypeAlias = Matrix | pd.DataFrame


def as_affiliation(data: Any, role: str, groups: pd.Index | None) -> Affiliation:
    """Tell a list of pairs from a matrix. ``groups`` are the upper level's nodes, if known."""
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, Mapping) and any(isinstance(each, Mapping) for each in data.values()):
        raise InputError(f"{role} holds dicts. Give shares as (member, group, share) triples.")
    if isinstance(data, Mapping | pd.Series):
        members = pd.Series(data).explode().infer_objects()
        data = pd.DataFrame({"source": as_index(members.index), "target": members.array})
    elif isinstance(data, list) and data and _is_pair(data[0]):
        return as_pairs(data, role)
    if isinstance(data, pd.DataFrame) and _lists_pairs(data, groups):
        return as_pairs(data, role, AFFILIATIONS)
    matrix = as_matrix(data, role)
    matrix.require("affiliation")
    return matrix


def affiliation_labels(affiliation: Affiliation) -> tuple[Any, Any, str]:
    """The members and the groups that it names, which an array does not, and its own name."""
    if isinstance(affiliation, Matrix):
        return affiliation.rows, affiliation.columns, affiliation.source
    return affiliation["source"], affiliation["target"], source_of(affiliation, "")


def affiliation_weights(
    affiliation: Affiliation, lower: pd.Index, upper: pd.Index, names: Sequence[str]
) -> sparse.csr_array:
    """Lower × upper weights whose rows sum to 1, or are empty. ``names`` are the levels'."""
    members, groups, source = affiliation_labels(affiliation)
    among = [f"the nodes of {name}" for name in names]
    shape = len(lower), len(upper)
    if isinstance(affiliation, Matrix):
        weights = affiliation.values
        rows, columns = (
            unlabelled_positions(size, nodes, source, where)
            if labels is None
            else locate(labels, nodes, source, where)
            for labels, size, nodes, where in zip(
                (members, groups), weights.shape, (lower, upper), among, strict=True
            )
        )
        if weights.shape != shape or (rows[1:] < rows[:-1]).any() or (np.diff(columns) < 0).any():
            entries = rows[entry_rows(weights)], columns[weights.indices]
            weights = from_entries(weights.data, *entries, shape)
    else:
        # A member listed without a group is unaffiliated.
        placed = groups.notna().to_numpy()
        rows = locate(members, lower, source, among[0])[placed]
        columns = locate(groups[placed], upper, source, among[1])
        values = pair_values(affiliation[placed], "affiliation")
        weights = from_entries(values, rows, columns, shape)
        weights.eliminate_zeros()
        if "weight" not in affiliation:
            weights.data[:] = 1
    rows = entry_rows(weights)
    totals = np.bincount(rows, weights.data, minlength=len(lower))
    return csr(weights.data / totals[rows], weights.indices, weights.indptr, shape)


def _is_pair(row: Any) -> bool:
    """A list of numbers is a row of a matrix."""
    worded = isinstance(row, list) and any(isinstance(item, str) for item in row)
    return worded or isinstance(row, tuple)


def _lists_pairs(frame: pd.DataFrame, groups: pd.Index | None) -> bool:
    names = set(frame.columns)
    if frame.attrs.get("layout") == "matrix" or len(names) != 2 + ("weight" in names):
        return False
    if groups is not None and names == {0, 1}:
        return names != set(groups[:3])
    if groups is not None:
        return not frame.columns.isin(groups).any()
    numeric = all(kind.kind in "biuf" for kind in frame.dtypes)
    return not (numeric and frame.isin([0, 1]).all(axis=None))
