"""Random ties among nodes of known blocks, in time and memory proportional to their number."""

import numpy as np
from scipy import sparse

from affinet.data.validated import Family
from affinet.errors import InputError

MAX_EXPECTED_TIES = 500_000_000

Dyads = tuple[np.ndarray, np.ndarray]


def draw_ties(
    blocks: np.ndarray,
    connectivity: np.ndarray,
    directed: bool,
    family: Family,
    rng: np.random.Generator,
    propensities: tuple[np.ndarray, np.ndarray] | None = None,
) -> sparse.csr_array:
    """A network whose dyads have the means α, or α θ θ′ with the nodes' out and in propensities.

    A chance above 1 counts as 1.
    """
    if propensities is None:
        dyads, values = _draw_by_block(blocks, connectivity, directed, family, rng)
        return _matrix(dyads, values, len(blocks), directed)
    # Draw at a ceiling that nodes of like propensity share, then thin to each dyad's own mean.
    sending, receiving = propensities
    octaves = np.ceil(np.log2(np.maximum(sending, receiving).clip(0.25)))
    kinds, kind = np.unique([blocks, octaves], axis=1, return_inverse=True)
    block, most = kinds[0].astype(int), 2 ** kinds[1]
    highest = 1 if family == "bernoulli" else np.inf
    ceilings = np.minimum(connectivity[np.ix_(block, block)] * np.outer(most, most), highest)
    (i, j), values = _draw_by_block(kind, ceilings, directed, family, rng)
    means = np.minimum(connectivity[blocks[i], blocks[j]] * sending[i] * receiving[j], highest)
    kept = rng.binomial(values.astype(int), np.minimum(means / ceilings[kind[i], kind[j]], 1))
    return _matrix((i, j), kept.astype(float), len(blocks), directed)


def redraw_among_colleagues(
    ties: sparse.csr_array,
    affiliation: sparse.csr_array,
    mean: float,
    directed: bool,
    family: Family,
    rng: np.random.Generator,
) -> sparse.csr_array:
    """``ties``, with each dyad whose ends share a host drawn anew at ``mean``."""
    members = affiliation.tocsc()
    sizes = np.diff(members.indptr).astype(np.int64)
    ends = np.cumsum(sizes**2)
    chance = _chance(np.array(mean), family)
    _refuse_too_many(ends[-1] * chance)
    chosen = rng.choice(ends[-1], rng.binomial(ends[-1], chance), replace=False, shuffle=False)
    host = np.searchsorted(ends, chosen, side="right")
    seats = np.divmod(ends[host] - 1 - chosen, sizes[host])
    i, j = (members.indices[members.indptr[host] + seat] for seat in seats)
    # Two nodes that share several hosts get one draw, at the last of them.
    keep = (i != j if directed else i < j) & (host == _last_shared_host(affiliation, (i, j)))
    values = _values(np.full(keep.sum(), mean), family, rng)
    others = ties.tocoo(copy=True)
    others.data *= _last_shared_host(affiliation, others.coords) < 0
    return others.tocsr() + _matrix((i[keep], j[keep]), values, ties.shape[0], directed)


def _last_shared_host(affiliation: sparse.csr_array, dyads: Dyads) -> np.ndarray:
    """For each dyad, or -1 where its ends share none."""
    shared = (affiliation[dyads[0]] * affiliation[dyads[1]]).tocoo()
    last = np.full(len(dyads[0]), -1)
    np.maximum.at(last, *shared.coords)
    return last


def _draw_by_block(
    blocks: np.ndarray,
    connectivity: np.ndarray,
    directed: bool,
    family: Family,
    rng: np.random.Generator,
) -> tuple[Dyads, np.ndarray]:
    """For each pair of blocks, draw how many dyads have a tie, then which."""
    members = [np.flatnonzero(blocks == q).astype(np.int32) for q in range(len(connectivity))]
    sizes = np.array([len(block) for block in members])
    chance = _chance(connectivity, family)
    _refuse_too_many(sizes @ chance @ sizes)
    senders, receivers = [], []
    for q, r in np.ndindex(chance.shape):
        if directed or q <= r:
            dyads = sizes[q] * sizes[r]
            chosen = rng.choice(
                dyads, rng.binomial(dyads, chance[q, r]), replace=False, shuffle=False
            )
            rows, columns = np.divmod(chosen, max(sizes[r], 1))
            keep = slice(None) if q != r else rows != columns if directed else rows < columns
            senders.append(members[q][rows[keep]])
            receivers.append(members[r][columns[keep]])
    i, j = np.concatenate(senders), np.concatenate(receivers)
    return (i, j), _values(connectivity[blocks[i], blocks[j]], family, rng)


def _chance(means: np.ndarray, family: Family) -> np.ndarray:
    return -np.expm1(-means) if family == "poisson" else means


def _values(means: np.ndarray, family: Family, rng: np.random.Generator) -> np.ndarray:
    """The values of dyads that are known to have a tie."""
    if family != "poisson":
        return np.ones(len(means))
    # A count known to be positive: its first arrival, and those in the time that is left.
    left = means + np.log1p(-rng.random(len(means)) * _chance(means, family))
    return 1.0 + rng.poisson(np.maximum(left, 0))


def _matrix(dyads: Dyads, values: np.ndarray, size: int, directed: bool) -> sparse.csr_array:
    if not directed:
        dyads, values = (np.concatenate(dyads), np.concatenate(dyads[::-1])), np.tile(values, 2)
    ties = sparse.csr_array((values, dyads), shape=(size, size))
    ties.eliminate_zeros()
    return ties


def _refuse_too_many(expected: float) -> None:
    if expected > MAX_EXPECTED_TIES:
        raise InputError(f"That is about {expected:.2g} ties; the limit is {MAX_EXPECTED_TIES:,}.")
