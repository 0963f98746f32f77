import itertools

import numpy as np
import pytest
from hypothesis import given
from scipy.special import logsumexp, softmax

import affinet
from affinet.blockmodel.criteria import CRITERIA
from affinet.blockmodel.estimates import levels_of
from tests.multilevel import dense
from tests.multilevel.cases import anything, model_of, random_partition, seeds


def from_random_start(data, seed, most_blocks, tolerance):
    model = model_of(data)
    start = random_partition(model, np.random.default_rng(seed), most_blocks)
    return CRITERIA["bic"].judge(model, *model.run(start.n_blocks, model.spread(start), tolerance))


@given(seeds)
def test_the_bound_never_falls_and_ends_at_the_dense_formula(seed):
    data = anything(seed)
    # More than eight blocks take a second vector.
    solution = from_random_start(data, seed, most_blocks=11, tolerance=1e-8)
    taus = [level.memberships.toarray() for level in levels_of(solution)]
    assert np.diff(solution.trace).min() > -1e-7
    assert solution.bound == pytest.approx(
        dense.bound(data.networks, data.affiliations, taus), abs=1e-4
    )


@given(seeds)
def test_vem_ends_at_the_fixed_point_of_the_slides(seed):
    data = anything(seed)
    solution = from_random_start(data, seed, most_blocks=3, tolerance=1e-14)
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
    fit = affinet.fit_multilevel(data.networks, data.affiliations, [2, 2], "icl")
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
