import numpy as np
import pytest
from scipy import stats

import affinet
from affinet import InputError
from affinet.blockmodel.ties import draw_ties

ALPHA = np.array([[0.5, 0.1], [0.1, 0.9]])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("family", "law"), [("bernoulli", stats.bernoulli), ("poisson", stats.poisson)]
)
def test_ties_follow_their_distribution(directed, family, law):
    alpha = (ALPHA + directed * np.array([[0, 0.2], [0, 0]])) * (3 if family == "poisson" else 1)
    data = affinet.simulate_sbm(500, alpha, [0.4, 0.6], directed=directed, family=family)
    ties, (blocks,) = data.networks[0].ties.toarray(), data.blocks
    assert not ties.diagonal().any()
    assert (ties == ties.T).all() != directed
    for q, r in np.ndindex(2, 2):
        values = ties[np.outer(blocks == q, blocks == r) & ~np.eye(500, dtype=bool)].astype(int)
        np.testing.assert_allclose(
            np.bincount(values, minlength=6)[:6] / len(values),
            law.pmf(range(6), alpha[q, r]),
            atol=0.015,
        )


def test_blocks_follow_the_mixture_over_affiliations():
    gamma, sparse_alpha = np.array([[0.9, 0.3], [0.1, 0.7]]), ALPHA * 1e-5
    data = affinet.simulate_multilevel(
        [60_000, 500], [sparse_alpha] * 2, [gamma], [0.25, 0.75], multiple=0.5, unaffiliated=0.2
    )
    (links,), (lower, upper) = data.affiliations, data.blocks
    counts, share = np.diff(links.indptr), links @ upper
    np.testing.assert_allclose(np.bincount(counts) / 60_000, [0.2, 0.4, 0.4], atol=0.01)
    np.testing.assert_allclose(
        [lower[(share == s) & (counts > 0)].mean() for s in (0, 0.5, 1)], [0.1, 0.4, 0.7], atol=0.02
    )
    assert lower[counts == 0].mean() == pytest.approx(0.55, abs=0.02)


def test_preferential_affiliation_is_polyas_urn():
    # With two hosts, the urn makes every split of the members equally likely.
    rng = np.random.default_rng(0)
    sizes = [
        affinet.simulate_multilevel([4, 2], [[[0]]] * 2, [[[1]]], [1], seed=rng)
        .affiliations[0]
        .indices.sum()
        for _ in range(600)
    ]
    assert stats.chisquare(np.bincount(sizes, minlength=5)).pvalue > 0.001


def test_a_seed_keeps_its_data():
    data = affinet.simulate_multilevel(
        [50, 20], [ALPHA] * 2, [np.eye(2)], [0.5, 0.5], family=["poisson", "bernoulli"],
        multiple=0.3, unobserved=0.1, seed=5,
    )  # fmt: skip
    # From version 0.1.0.
    assert [(level.ties @ np.arange(len(level.nodes))).sum() for level in data.networks] == [
        18942,
        1110,
    ]


@pytest.mark.parametrize("concentration", [0.001, 1, 9])
def test_colleagues_share_blocks_at_the_stated_correlation(concentration):
    data = affinet.simulate_multilevel(
        [20_000, 2000], [np.zeros((3, 3)), [[0]]], [[[0.3], [0.7], [0]]], [1],
        affiliation="uniform", host_concentration=concentration,
    )  # fmt: skip
    (links,), centred = data.affiliations, data.blocks[0] - 0.7
    pairs = (links.sum(axis=0) ** 2).sum() - 20_000
    covariance = (((links.T @ centred) ** 2).sum() - centred @ centred) / pairs
    assert data.blocks[0].max() == 1
    assert covariance / 0.21 == pytest.approx(1 / (1 + concentration), abs=0.04)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_colleagues_tie_at_their_own_rate_however_many_hosts_they_share(directed, family):
    data = affinet.simulate_multilevel(
        [500, 4], [[[0.6]], [[0]]], [[[1]]], [1], directed=directed, family=family,
        affiliation="uniform", multiple=0.6, unaffiliated=0.1, colleague_ties=0.2,
    )  # fmt: skip
    ties, member = data.complete[0].toarray(), data.affiliations[0].toarray() > 0
    shared = member.astype(int) @ member.T - 9 * np.eye(500)
    assert not ties.diagonal().any()
    assert (ties == ties.T).all() != directed
    assert data.complete[0].data.all()
    means = [ties[shared == hosts].mean() for hosts in range(3)]
    np.testing.assert_allclose(means, [0.6, 0.2, 0.2], atol=0.02)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_propensities_scale_each_dyad(family):
    kind = np.arange(900) % 6
    blocks, sending, receiving = (
        kind % 2,
        np.array([0, 0.3, 0.7, 1, 1.5, 3]),
        np.linspace(2, 0.1, 6),
    )
    propensities = sending[kind], receiving[kind]
    ties = draw_ties(blocks, ALPHA, True, family, np.random.default_rng(0), propensities)
    expected = ALPHA[np.ix_(blocks[:6], blocks[:6])] * np.outer(sending, receiving)
    np.testing.assert_allclose(
        ties.toarray().reshape(150, 6, 150, 6).mean(axis=(0, 2)),
        expected.clip(max=1 if family == "bernoulli" else None),
        atol=0.04,
    )


def test_large_hosts_have_more_ties():
    data = affinet.simulate_multilevel(
        [50_000, 1000], [[[0]], [[0.03]]], [[[1]]], [1],
        affiliation="lognormal", size_spread=0.7, size_effect=0.5,
    )  # fmt: skip
    sizes, degrees = data.affiliations[0].sum(axis=0), data.complete[1].sum(axis=0)
    assert np.log(sizes).std() == pytest.approx(0.72, abs=0.05)
    assert stats.linregress(np.log1p(sizes), np.log(degrees)).slope == pytest.approx(0.5, abs=0.04)


def test_hidden_dyads_leave_the_ties():
    data = affinet.simulate_sbm(200, ALPHA, [0.5, 0.5], unobserved=0.3)
    hidden = data.networks[0].unobserved.toarray()
    assert hidden.mean() == pytest.approx(0.3, abs=0.015)
    np.testing.assert_array_equal(
        data.networks[0].ties.toarray(), data.complete[0].toarray() * (1 - hidden)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"connectivity": [ALPHA * 2, ALPHA]}, "probability of 1.8"),
        ({"connectivity": [np.triu(ALPHA), ALPHA]}, "symmetric"),
        ({"mixing": [[[0.5, 0.5], [0.4, 0.6]]]}, "sum to 1 in each column"),
        ({"mixing": []}, "one mixing matrix fewer"),
        ({"proportions": [1]}, r"shape \(2,\)"),
        ({"affiliation": "identity"}, "levels of one size"),
        ({"directed": "no"}, "True or False"),
        ({"unaffiliated": [0.1, 0.2]}, "one number"),
        ({"sizes": 60}, "Give lists"),
        ({"proportions": [0.5, [0.5]]}, "rows of equal length"),
        ({"host_concentration": 0}, "host_concentration must be a number from"),
        ({"colleague_ties": 2}, "from 0 to 1"),
        ({"size_effect": "much"}, "size_effect must be a number"),
        ({"unobserved": 2}, "between 0 and 1"),
        ({"sizes": [100_000, 10]}, "the limit is"),
    ],
)
def test_impossible_designs_are_named(change, message):
    design = {
        "sizes": [20, 10],
        "connectivity": [ALPHA] * 2,
        "mixing": [np.eye(2)],
        "proportions": [0.5, 0.5],
    }
    with pytest.raises(InputError, match=message):
        affinet.simulate_multilevel(**design | change)
