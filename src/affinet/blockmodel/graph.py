"""All of a model's relations in a few flat arrays, which the kernels walk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affinet.blockmodel.structure import Layer, Relation

# A relation's two kinds of list, and the two statistics that come from them.
TOTAL, EXPOSURE = range(2)
# A node's two factors in the exposure.
MASS, SILENT = range(2)
# Nodes with no affiliation have block proportions of their own.
UNAFFILIATED, AFFILIATED = range(2)
NO_LAYER = -1

# A side is a relation as the nodes at one end see it. A symmetric relation has only one.
_SIDE = np.dtype(
    (
        np.record,
        [
            ("layer", np.int64),  # NO_LAYER for an affiliation
            ("family", np.int64),
            ("own", np.int64),  # the set at this end
            ("other", np.int64),
            ("opposite", np.int64),  # the side at the other end
            ("offset", np.int64),  # from a node's number to its place in `start` and `factors`
            ("leads", bool),  # true of one side of each relation: that of its rows
            ("square", bool),
            ("symmetric", bool),
            ("corrected", bool),
            ("complete", bool),  # whether dyads that are not listed have an exposure
            ("listed", bool),
            ("factorizes", bool),  # whether the exposure is the product of masses alone
            ("weighted", bool),  # whether any total differs from 1
        ],
    ),
    align=True,
)


class Graph(NamedTuple):
    """Nodes are numbered through all sets: set s has ``first[s] : first[s + 1]``.

    Its sides are ``first_side[s] : first_side[s + 1]``. With ``at = side.offset + node``, a node's
    list of either kind is ``partners[start[kind, at] : start[kind, at + 1]]``. Lists with weights
    come first, so that ``weights`` can end where they do.
    """

    first: np.ndarray
    first_side: np.ndarray
    sides: np.ndarray
    start: np.ndarray
    partners: np.ndarray
    weights: np.ndarray
    factors: np.ndarray
    group: np.ndarray


class _End(NamedTuple):
    own: int
    other: int
    layer: int
    relation: Relation
    end: int


def pack(layers: Sequence[Layer], affiliations: Sequence[Relation | None]) -> Graph:
    """``affiliations[l]`` leads up from layer l. The last one only says who is affiliated."""
    first = np.cumsum([0, *(size for layer in layers for size in layer.sizes)])
    ends = _ends(layers, affiliations)
    places = np.cumsum([0, *(first[end.own + 1] - first[end.own] + 1 for end in ends)])
    lists = [
        (kind, number, matrices[end.end], kind == EXPOSURE or (matrices[end.end].data != 1).any())
        for number, end in enumerate(ends)
        for kind, matrices in enumerate((end.relation.totals, end.relation.listed))
        if matrices is not None
    ]
    lists.sort(key=lambda entry: not entry[-1])
    start = np.zeros((2, places[-1]), np.int64)
    partners, filled = np.empty(sum(entry[2].nnz for entry in lists), np.uint32), 0
    for kind, number, matrix, _ in lists:
        np.add(
            matrix.indptr, np.int64(filled), out=start[kind, places[number] : places[number + 1]]
        )
        span = partners[filled : filled + matrix.nnz]
        np.add(matrix.indices, first[ends[number].other], out=span, casting="unsafe")
        filled += matrix.nnz

    factors, sides = np.zeros((2, places[-1])), np.zeros(len(ends), _SIDE)
    numbers = {(end.relation, end.end): number for number, end in enumerate(ends)}
    weighted = {number for kind, number, _, has_weights in lists if has_weights and kind == TOTAL}
    for number, (own, other, layer, relation, end) in enumerate(ends):
        nodes = slice(places[number], places[number + 1] - 1)
        if relation.masses is not None:
            factors[MASS, nodes] = relation.masses[end]
        if relation.silent is not None:
            factors[SILENT, nodes] = relation.silent
        sides[number] = (
            layer,
            relation.family,
            own,
            other,
            numbers.get((relation, 1 - end), number),
            places[number] - first[own],
            end == 0,
            relation.square,
            relation.symmetric,
            relation.corrected,
            relation.masses is not None,
            relation.listed is not None,
            relation.listed is None and relation.silent is None,
            number in weighted,
        )

    group = np.zeros(first[-1], np.uint8)
    for level, affiliation in enumerate(affiliations):
        if affiliation is not None:
            group[first[level] : first[level + 1]] = np.diff(affiliation.totals.by_row.indptr) > 0
    return Graph(
        first,
        np.searchsorted([end.own for end in ends], range(len(first))),
        sides,
        start,
        partners,
        np.concatenate([np.empty(0), *(entry[2].data for entry in lists if entry[-1])]),
        factors,
        group,
    )


def _ends(layers: Sequence[Layer], affiliations: Sequence[Relation | None]) -> list[_End]:
    joined = [
        (level, level + (not relation.square), level, relation)
        for level, layer in enumerate(layers)
        for relation in layer.relations
    ]
    joined += [(at, at + 1, NO_LAYER, link) for at, link in enumerate(affiliations[:-1]) if link]
    ends = [_End(rows, columns, layer, relation, 0) for rows, columns, layer, relation in joined]
    ends += [_End(end.other, end.own, *end[2:4], 1) for end in ends if not end.relation.symmetric]
    return sorted(ends, key=lambda end: end.own)
