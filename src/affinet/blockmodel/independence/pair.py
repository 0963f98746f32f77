"""The test of one pair of levels."""

import math

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from affinet.blockmodel import dendrogram
from affinet.blockmodel.independence.host_sizes import (
    goes_with_size,
    residuals,
    strata_of,
    ties_go_with_size,
)
from affinet.blockmodel.independence.host_ties import member_ties, ranked_ties, ties_per_dyad
from affinet.blockmodel.independence.shuffling import Above, Below, Sums, pairs_of, shuffled_sums
from affinet.blockmodel.independence.statistics import PairTest, judge
from affinet.blockmodel.level import Level
from affinet.data.validated import Adjacency

SIGNIFICANCE = 0.05
# More blocks would spread the hosts too thinly over the cells of a table.
_MOST_BLOCKS = 16
_FEWEST_SHUFFLES, _MOST_SHUFFLES = 99, 999
# Shuffles times the entries that each one reads: about a second.
_WORK = 300_000_000
# A p-value above this after the fewest shuffles is not worth refining.
_HOPELESS = 0.2


def coarse_probabilities(level: Level) -> np.ndarray:
    """τ as the test takes it: dense, with the hierarchy cut if there are many blocks."""
    if level.n_blocks <= _MOST_BLOCKS:
        return level.memberships.toarray()
    return level.memberships @ np.eye(_MOST_BLOCKS)[dendrogram.cut(level.hierarchy, _MOST_BLOCKS)]


def pair_test(
    networks: tuple[Adjacency, Adjacency],
    probabilities: tuple[np.ndarray, np.ndarray],
    affiliation: sparse.csr_array,
    rng: np.random.Generator,
    n_pairs: int = 1,
) -> PairTest:
    """Test a lower and an upper network, whose τ were each fitted without the other's ties.

    ``n_pairs`` is the number of such tests among which the error rate will be shared.
    """
    if np.count_nonzero(affiliation.sum(axis=0)) < 2:
        return PairTest()
    below, above, strata = _sides(networks, probabilities, affiliation, rng)
    # With fewer arrangements of the hosts than this, no data could be significant.
    if gammaln(np.bincount(strata) + 1).sum() < -math.log(SIGNIFICANCE):
        return PairTest()
    work = len(below.seen.values) + len(below.unseen.values) + 2 * len(above.ties.values)
    work += below.traits.size + above.probabilities.size
    affordable = np.clip(_WORK // work // 100 * 100 - 1, _FEWEST_SHUFFLES, _MOST_SHUFFLES)
    most = max(int(affordable), round(2 * n_pairs / SIGNIFICANCE) - 1)

    sums = shuffled_sums(below, above, strata, _FEWEST_SHUFFLES, rng)
    test = judge(sums)
    if test.p_value <= _HOPELESS and most > _FEWEST_SHUFFLES:
        more = shuffled_sums(below, above, strata, most - _FEWEST_SHUFFLES, rng)
        sums = Sums(*(np.concatenate([a, b[1:]]) for a, b in zip(sums, more, strict=True)))
        test = judge(sums)
    return test


def _sides(
    networks: tuple[Adjacency, Adjacency],
    probabilities: tuple[np.ndarray, np.ndarray],
    affiliation: sparse.csr_array,
    rng: np.random.Generator,
) -> tuple[Below, Above, np.ndarray]:
    """What each level says of the hosts that have members, and their strata."""
    hosts = np.flatnonzero(affiliation.sum(axis=0))
    affiliation = affiliation[:, hosts]
    sizes, members = affiliation.sum(axis=0), affiliation.T @ probabilities[0]
    profiles, places = members / sizes[:, None], probabilities[1][hosts].astype(float)
    counts_as = sizes / (1 + _colleague_correlation(probabilities[0], affiliation) * (sizes - 1))

    ties, ranked = member_ties(networks[0], affiliation, rng), ranked_ties(networks[1])
    host_ties = ranked[hosts][:, hosts]
    if networks[1].directed:
        host_ties = host_ties + host_ties.T
    member_activity = np.sqrt(ties.activity)[:, None]
    host_activity = np.sqrt(ties_per_dyad(networks[1], ranked))[hosts, None]
    precision = np.sqrt(sizes) * (ties.dyads > 0)

    # Size can only mislead through a trend on both levels. One that shows on neither is too
    # small to matter, and narrow strata would then only cost power.
    size_matters = (
        goes_with_size(host_activity, np.ones(len(hosts)), sizes)
        or goes_with_size(places, np.ones(len(hosts)), sizes)
        or goes_with_size(profiles, counts_as, sizes)
        or goes_with_size(member_activity, ties.dyads, sizes)
        or ties_go_with_size(host_ties, sizes)
    )
    strata = strata_of(sizes, networks[1].responded[hosts], size_matters)
    trend = sizes if size_matters else None
    profiles = _without_overlap(residuals(profiles, counts_as, strata), counts_as, affiliation)
    below = Below(
        np.hstack([counts_as[:, None] * residuals(profiles, counts_as, strata, trend), members]),
        _unit(precision * residuals(member_activity, precision, strata, trend)[:, 0]),
        pairs_of(ties.seen),
        pairs_of(ties.unseen),
        ties.sending,
        ties.receiving,
    )
    above = Above(
        places,
        places.argmax(axis=1).astype(np.uint8),
        _unit(residuals(host_activity, np.ones(len(hosts)), strata)[:, 0]),
        pairs_of(host_ties),
    )
    return below, above, strata


def _without_overlap(
    profiles: np.ndarray, weights: np.ndarray, affiliation: sparse.csr_array
) -> np.ndarray:
    """The centred ``profiles``, less the likeness of hosts that share members.

    Such hosts are often tied as well, which would make the two levels look alike.
    """
    if np.diff(affiliation.indptr).max() < 2:
        return profiles
    roots = np.sqrt(weights)[:, None]
    scaled = affiliation / np.sqrt(affiliation.power(2).sum(axis=0))
    scores = roots * profiles
    for _ in range(3):  # Newton's steps to no correlation between hosts and their neighbours.
        neighbours = scaled.T @ (scaled @ scores) - scores
        likeness = np.vdot(scores, neighbours) / max(np.vdot(neighbours, neighbours), 1e-9)
        scores = scores - np.clip(likeness / 2, 0, 0.5) * neighbours
    return scores / roots


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-300)


def _colleague_correlation(probabilities: np.ndarray, affiliation: sparse.csr_array) -> float:
    """The correlation between two colleagues' τ, by moments, less one standard error."""
    sizes, squares = affiliation.sum(axis=0), affiliation.power(2)
    centred = probabilities - (affiliation.T @ probabilities).sum(axis=0) / sizes.sum()
    own = squares.T @ np.einsum("iq,iq->i", centred, centred)
    products = (((affiliation.T @ centred) ** 2).sum(axis=1) - own) @ (1 / sizes)
    scale = (sizes**2 - squares.sum(axis=0)) @ (1 / sizes) * own.sum() / squares.sum()
    if scale < 1e-9:
        return 0.0
    error = math.sqrt(2 * np.count_nonzero(sizes > 1)) / max(np.maximum(sizes - 1, 0).sum(), 1)
    return float(np.clip(products / scale - error, 0, 0.99))
