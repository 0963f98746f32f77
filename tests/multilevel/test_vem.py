import itertools

import numpy as np
import pytest
from hypothesis import given
from scipy.special import logsumexp, softmax

import affinet
from affinet.blockmodel.chain import stack
from affinet.blockmodel.estimates import levels_of
from affinet.blockmodel.merging import Merger, merged
from affinet.blockmodel.model import Model, Partition
from affinet.data.validated import Hierarchy
from tests.multilevel import dense
from tests.multilevel.cases import anything, seeds


def from_random_start(data, seed, most_blocks, tolerance):
    rng, hierarchy = np.random.default_rng(seed), Hierarchy(data.networks, data.affiliations)
    counts = tuple(rng.integers(1, most_blocks + 1, len(data.networks)).tolist())
    blocks = tuple(
        rng.integers(q, size=len(z), dtype=np.int8)
        for q, z in zip(counts, data.blocks, strict=True)
    )
    model = Model(hierarchy, stack(hierarchy), range(len(counts)))
    return model.fit(Partition(blocks, counts), tolerance)


@given(seeds)
def test_the_bound_never_falls_and_ends_at_the_dense_formula(seed):
    data = anything(seed)
    # More than eight blocks take a second vector.
    solution = from_random_start(data, seed, most_blocks=11, tolerance=1e-6)
    taus = [solution.level_probabilities(level) for level in range(len(data.networks))]
    assert np.diff(solution.bounds).min() > -1e-7
    assert solution.bounds[-1] == pytest.approx(
        dense.bound(data.networks, data.affiliations, taus), abs=1e-4
    )


@given(seeds)
def test_vem_ends_at_the_fixed_point_of_the_slides(seed):
    data = anything(seed)
    solution = from_random_start(data, seed, most_blocks=3, tolerance=1e-12)
    levels = levels_of(solution)
    for at, level in enumerate(levels):
        tau, network = level.memberships.toarray(), level.network
        density = dense.log_density(network, dense.connectivity(network, tau))
        score = np.einsum("jr,ijqr->iq", tau, density)
        if network.directed:
            score += np.einsum("jr,jirq->iq", tau, density)
        _, unaffiliated = dense.groups(data.affiliations, at, len(tau))
        score[unaffiliated] += np.log(level.group_shares["unaffiliated"].to_numpy())
        if level.mixing_matrix is not None:
            above = data.affiliations[at] @ levels[at + 1].memberships.toarray()
            score += above @ np.log(level.mixing_matrix).T
        if at > 0:
            below = data.affiliations[at - 1].T @ levels[at - 1].memberships.toarray()
            score += below @ np.log(levels[at - 1].mixing_matrix)
        np.testing.assert_allclose(tau, softmax(score, axis=1), atol=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_bound_lies_below_the_enumerated_likelihood(seed):
    alpha, gamma = [[0.8, 0.2], [0.2, 0.6]], [[0.8, 0.3], [0.2, 0.7]]
    data = affinet.simulate_multilevel(
        [6, 4], [alpha] * 2, [gamma], [0.5, 0.5], multiple=0.5, seed=seed
    )
    fit = affinet.fit_multilevel(data.networks, data.affiliations, n_blocks=[2, 2])
    densities = [
        dense.log_density(level.network, level.connectivity_matrix) for level in fit.levels
    ]
    terms = []
    for labels in itertools.product(range(2), repeat=10):
        lower, upper = np.split(np.eye(2)[list(labels)], [6])
        ties = sum(
            np.einsum("iq,jr,ijqr", z, z, d) / 2
            for z, d in zip((lower, upper), densities, strict=True)
        )
        mixture = data.affiliations[0] @ upper @ fit.levels[0].mixing_matrix.T
        prior = (
            np.log((mixture * lower).sum(axis=1)).sum()
            + np.log(upper @ fit.levels[1].proportions).sum()
        )
        terms.append(ties + prior)
    assert logsumexp(terms) - 4 < fit.bound <= logsumexp(terms) + 1e-9


@given(seeds)
def test_merge_losses_match_a_recount(seed):
    data = anything(seed, most_levels=1)
    (network,), hierarchy = data.networks, Hierarchy(data.networks, ())
    blocks = np.random.default_rng(seed).integers(4, size=len(network.nodes), dtype=np.int8)

    def tie_likelihood(labels):
        tau = np.eye(4)[labels]
        density = dense.log_density(network, dense.connectivity(network, tau))
        return np.einsum("iq,jr,ijqr", tau, tau, density) / (1 if network.directed else 2)

    _, estimates = Model(hierarchy, stack(hierarchy), range(1)).count(Partition.of(blocks, 4))
    merger = Merger(estimates[0], 4, network)
    while merger.n_blocks > 1:
        current = merger.target[blocks]
        for q, r in itertools.combinations(range(merger.n_blocks), 2):
            loss = tie_likelihood(current) - tie_likelihood(merged(current, q, r))
            assert merger.losses[q, r] == pytest.approx(loss, abs=1e-6)
        merger.merge(*merger.cheapest())
