"""All levels and affiliations as one sparse structure, which the kernels walk."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinet.data.validated import Hierarchy

# The ways in which a node relates to others. An undirected level uses only the outgoing ones.
# DYADS lists a node's unobserved dyads: the observed ones are all the rest.
PARENTS, MEMBERS, TIES_OUT, TIES_IN, DYADS_OUT, DYADS_IN = range(6)
RELATIONS = 6

# Nodes with no affiliation have block proportions of their own.
UNAFFILIATED, AFFILIATED = range(2)

# Kernels fetch a partner's τ this many entries early, so ``partner`` is longer by as many.
READ_AHEAD = 128


class Chain(NamedTuple):
    """Nodes are numbered through all levels: level l has ``first[l] : first[l + 1]``.

    Node i's partners under relation r are ``partner[start[r, i] : start[r, i + 1]]``.
    """

    first: np.ndarray
    directed: np.ndarray
    poisson: np.ndarray
    responded: np.ndarray
    group: np.ndarray
    start: np.ndarray
    partner: np.ndarray
    weight: np.ndarray
    weighted: np.ndarray  # by relation: whether any weight differs from 1


def stack(hierarchy: Hierarchy) -> Chain:
    networks = hierarchy.networks
    first = np.cumsum([0, *(len(network.nodes) for network in networks)])
    pieces = _relations(hierarchy)
    entries = sum(matrix.nnz for matrix, _ in pieces.values())
    start = np.empty((RELATIONS, first[-1] + 1), np.int64)
    partner, weight = np.zeros(entries + READ_AHEAD, np.uint32), np.empty(entries)
    weighted, filled = np.zeros(RELATIONS, bool), 0
    for relation, level in np.ndindex(RELATIONS, len(networks)):
        rows = start[relation, first[level] : first[level + 1] + 1]
        rows[:] = filled
        if (relation, level) in pieces:
            matrix, partner_level = pieces[relation, level]
            span = slice(filled, filled + matrix.nnz)
            rows += matrix.indptr
            partner[span] = matrix.indices
            partner[span] += int(first[partner_level])
            weight[span] = matrix.data
            weighted[relation] |= (matrix.data != 1).any()
            filled = span.stop
    return Chain(
        first=first,
        directed=np.array([network.directed for network in networks]),
        poisson=np.array([network.family == "poisson" for network in networks]),
        responded=np.concatenate([network.responded for network in networks]),
        group=(np.diff(start[PARENTS]) > 0).astype(np.uint8),
        start=start,
        partner=partner,
        weight=weight,
        weighted=weighted,
    )


def _relations(hierarchy: Hierarchy) -> dict[tuple[int, int], tuple[sparse.sparray, int]]:
    """(relation, level) → a compressed matrix of partners, and the level that they are on."""
    pieces = {}
    for level, network in enumerate(hierarchy.networks):
        pieces[TIES_OUT, level] = network.ties, level
        pieces[DYADS_OUT, level] = network.unobserved, level
        if network.directed:
            pieces[TIES_IN, level] = network.ties.tocsc(), level
            pieces[DYADS_IN, level] = network.unobserved.tocsc(), level
    for level, affiliation in enumerate(hierarchy.affiliations):
        pieces[PARENTS, level] = affiliation, level + 1
        pieces[MEMBERS, level + 1] = affiliation.tocsc(), level
    return pieces
