import functools

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import affinet
from affinet import InputError
from tests.multilevel.cases import paper_design, planted, silence

fit_by_icl = functools.partial(affinet.fit_multilevel, criterion="icl")


def assert_recovered(fit, data, least=0.9):
    for level, truth in zip(fit.levels, data.blocks, strict=True):
        assert level.n_blocks == len(set(truth))
        assert adjusted_rand_score(truth, level.blocks) > least


@pytest.mark.parametrize("criterion", ["evidence", "icl", "bic"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"directed": True},
        {"family": "poisson"},
        {"unobserved": 0.2},
        {"multiple": 0.4, "unaffiliated": 0.2},
        {"directed": [True, False], "family": ["bernoulli", "poisson"], "unobserved": [0.3, 0]},
    ],
    ids=str,
)
def test_blocks_and_parameters_are_recovered(options, criterion):
    data = paper_design(1, epsilon=3, **options)
    fit = affinet.fit_multilevel(data.networks, data.affiliations, criterion=criterion)
    assert_recovered(fit, data, 0.8)
    assert fit.interdependent
    np.testing.assert_allclose(fit.levels[0].connectivity, planted(0.4, 0.1), atol=0.06)


def test_connectivity_runs_from_row_to_column_and_mixing_from_column_to_row():
    one_way, gamma = [[0.6, 0.5], [0.02, 0.2]], [[0.9, 0.5, 0.1], [0.1, 0.5, 0.9]]
    upper = np.diag([0.9, 0.6, 0.3]) + 0.02
    data = affinet.simulate_multilevel(
        [900, 120], [one_way, upper], [gamma], [1 / 3] * 3, directed=[True, False]
    )
    level = affinet.fit_multilevel(data.networks, data.affiliations).levels[0]
    np.testing.assert_allclose(level.connectivity, one_way, atol=0.01)
    np.testing.assert_allclose(level.mixing, gamma, atol=0.1)


def test_non_respondents_are_placed_by_the_ties_that_they_receive():
    data = affinet.simulate_sbm(200, planted(0.4, 0.05), [1 / 3] * 3, directed=True)
    fit = affinet.fit_sbm(silence(data.networks[0], np.arange(200) % 2 == 0))
    assert_recovered(fit, data)
    np.testing.assert_allclose(fit.connectivity, planted(0.4, 0.05), atol=0.04)


def test_a_temporal_chain_finds_where_the_blocks_are_reshuffled():
    sticky, fresh = planted(0.9, 0.05), np.full((3, 3), 1 / 3)
    data = affinet.simulate_multilevel(
        [90] * 4,
        [planted(0.5, 0.1)] * 4,
        [sticky, fresh, sticky],
        [1 / 3] * 3,
        affiliation="identity",
    )
    fit = affinet.fit_multilevel(data.networks, data.affiliations)
    assert_recovered(fit, data)
    assert fit.interdependent
    assert fit.pairs["interdependent"].tolist() == [True, False, True]
    assert (fit.pairs["p_value"] < 0.01).tolist() == [True, False, True]
    assert fit.p_value == pytest.approx(0.003)


def test_twenty_blocks_are_found():
    data = affinet.simulate_sbm(3000, planted(0.1, 0.002, 20), [0.05] * 20)
    assert_recovered(affinet.fit_sbm(data.networks[0]), data, 0.98)


def test_faint_blocks_show_with_the_other_levels_help():
    gains = []
    for seed in range(15):
        data = paper_design(seed, epsilon=1)
        fit = fit_by_icl(data.networks, data.affiliations)
        helped, alone = (
            adjusted_rand_score(data.blocks[0], f.levels[0].blocks) for f in (fit, fit.independent)
        )
        gains.append(helped - alone)
        from_truth = fit_by_icl(data.networks, data.affiliations, start=data.blocks)
        assert fit.icl > from_truth.icl - 3
    assert np.mean(gains) > 0.25


@pytest.mark.parametrize("criterion", ["evidence", "icl"])
@pytest.mark.parametrize("silent", [0, 0.5])
def test_the_search_keeps_up_with_a_start_at_the_truth_on_irregular_networks(silent, criterion):
    shortfalls = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        alpha, shares = 0.4 * rng.random((5, 5)) ** 3, rng.dirichlet(np.full(5, 2))
        data = affinet.simulate_sbm(400, alpha, shares, directed=True, seed=rng)
        network = silence(data.networks[0], rng.random(400) < silent)
        fits = (affinet.fit_sbm(network, None, criterion, start=z) for z in (data.blocks[0], None))
        helped, unhelped = (getattr(fit, criterion) for fit in fits)
        shortfalls.append(helped - unhelped)
    assert np.mean(np.array(shortfalls) < 3) >= 0.95


def test_hubs_are_found_from_any_seed():
    club = nx.to_numpy_array(nx.karate_club_graph(), weight=None)
    hubs = affinet.partition_icl([club], [], [club.sum(axis=0) >= 9])
    assert min(affinet.fit_sbm(club, None, "icl", seed).icl for seed in range(8)) > hubs - 1e-6


@pytest.mark.parametrize(
    ("n_blocks", "expected"),
    [([2, 5], (2, 5)), ([None, 1], (3, 1)), ([range(4, 7), range(1, 3)], (4, 2)), (2, (2, 2))],
)
def test_block_counts_can_be_fixed_or_ranged(n_blocks, expected):
    data = paper_design(2, epsilon=3)
    fit = affinet.fit_multilevel(data.networks, data.affiliations, n_blocks)
    assert fit.n_blocks == fit.independent.n_blocks == expected
    assert tuple(level.blocks.nunique() for level in fit.levels) == expected


def test_a_start_decides_between_equally_good_partitions():
    cliques = sparse.block_diag([1 - np.eye(8)] * 3).toarray()
    for apart in range(3):
        start = np.repeat(np.arange(3) == apart, 8)
        assert adjusted_rand_score(start, affinet.fit_sbm(cliques, 2, start=start).blocks) == 1


def test_explored_models_keep_their_blocks():
    data = paper_design(3)
    fit = fit_by_icl(data.networks, data.affiliations)
    together = fit.explored.query("model == 'multilevel'")
    assert together["icl"].max() == fit.icl
    assert {2, 3, 4} <= set(together["blocks_0"]) & set(together["blocks_1"])
    best = fit.explored_blocks(together["icl"].idxmax())
    assert all(blocks.equals(level.blocks) for blocks, level in zip(best, fit.levels, strict=True))
    row = together.query("blocks_0 == 2 and blocks_1 == 3").iloc[0]
    assert affinet.partition_icl(
        data.networks, data.affiliations, fit.explored_blocks(row.name)
    ) == pytest.approx(row["icl"])


def test_block_numbers_depend_on_neither_seed_nor_node_order():
    ties = paper_design(4, epsilon=5).networks[0].ties
    order = np.random.default_rng(0).permutation(180)
    shuffled = affinet.fit_sbm(ties[order][:, order], seed=9)
    assert shuffled.blocks.tolist() == affinet.fit_sbm(ties).blocks[order].tolist()


def test_threads_do_not_change_the_result():
    data = affinet.simulate_multilevel(
        [8000, 800], [planted(0.005, 0.001), planted(0.04, 0.01)], [planted(0.8, 0.1)], [1 / 3] * 3
    )
    one, three = (
        affinet.fit_multilevel(data.networks, data.affiliations, threads=n) for n in (1, 3)
    )
    assert one.explored.equals(three.explored)
    np.testing.assert_array_equal(one.levels[0].probabilities, three.levels[0].probabilities)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_blocks": [2]}, "1 values for 2 levels"),
        ({"n_blocks": {1: 3, 2: 3}}, "a count, a range or None"),
        ({"seed": -1}, "seed must be"),
        ({"start": 3}, "one entry for each of the 2 levels"),
        ({"start": [[[0], 1], [0] * 60]}, "a block for each node"),
        ({"progress": True}, "must be a function"),
        ({"n_blocks": [0, 2]}, "at least 1"),
        ({"n_blocks": [2, 61]}, "61 blocks on a level of 60 nodes"),
        ({"n_blocks": [2001, 2]}, "at most 2000"),
        ({"n_blocks": [range(1, 6, 2), 2]}, "consecutive"),
        ({"criterion": "aic"}, "'icl' or 'bic'"),
        ({"start": [[0] * 180, [0] * 59]}, "59 entries for 60 nodes"),
        ({"start": [[0] * 180, [None] + [0] * 59]}, "no block for node 0"),
        ({"start": [[0] * 180, [0] * 60], "n_blocks": 2}, "rules out"),
        ({"degree_correction": "yes"}, "True or False"),
        ({"n_blocks": range(2, 300), "criterion": "bic"}, "at most 256"),
        ({"time_limit": 0}, "positive number of seconds"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_settings_are_named(options, message):
    data = paper_design(0)
    with pytest.raises(InputError, match=message):
        affinet.fit_multilevel(data.networks, data.affiliations, **options)
