"""The permutation test of release 0.1.0. Format 1 stored its inputs in place of its p-values."""

import numpy as np
from scipy import sparse
from scipy.special import entr

PERMUTATIONS = 999
_VALUES_PER_BATCH = 1_000_000


def permutation_p_value(
    lower: np.ndarray, upper: np.ndarray, affiliation: sparse.csr_array, rng: np.random.Generator
) -> float:
    """Test the mutual information between members' τ and their hosts' τ, each fitted alone.

    Hosts swap their τ, which keeps colleagues together. Unaffiliated nodes and empty hosts carry
    no information, and take no part.
    """
    members = affiliation.T @ lower
    occupied = members.any(axis=1)
    members, hosts = members[occupied].T, upper[occupied]
    if min(lower.shape[1], upper.shape[1]) == 1 or len(hosts) < 2:
        return 1.0
    # A permutation that ties with the data must count, however it rounds.
    observed = _mutual_information(members @ hosts) - 1e-12
    batch, as_large = max(1, _VALUES_PER_BATCH // hosts.size), 0
    for done in range(0, PERMUTATIONS, batch):
        orders = np.tile(np.arange(len(hosts)), (min(batch, PERMUTATIONS - done), 1))
        shuffled = hosts.take(rng.permuted(orders, axis=1), axis=0)
        as_large += int(np.count_nonzero(_mutual_information(members @ shuffled) >= observed))
    return (1 + as_large) / (1 + PERMUTATIONS)


def _mutual_information(tables: np.ndarray) -> np.ndarray:
    joint = tables / tables.sum(axis=(-2, -1), keepdims=True)
    margins = entr(joint.sum(axis=-1)).sum(axis=-1) + entr(joint.sum(axis=-2)).sum(axis=-1)
    return margins - entr(joint).sum(axis=(-2, -1))
