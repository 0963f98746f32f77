import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from scipy import sparse, stats

import affinet
from affinet.blockmodel.independence import host_ties, shuffling
from affinet.blockmodel.independence.host_sizes import strata_of
from affinet.blockmodel.independence.pair import _sides, coarse_probabilities, pair_test
from tests.multilevel.cases import anything, paper_design, planted, seeds, silence


def true_probabilities(data):
    return tuple(np.eye(blocks.max() + 1)[blocks] for blocks in data.blocks[:2])


def outcome(data, probabilities=None, seed=0):
    """The test, given the true blocks, which spares a fit."""
    probabilities = probabilities or true_probabilities(data)
    rng = np.random.default_rng(seed)
    return pair_test(data.networks, probabilities, data.affiliations[0], rng)


def without_blocks(data):
    return tuple(np.ones((len(blocks), 1)) for blocks in data.blocks)


def with_ties(data, level, ties, **changes):
    networks = list(data.networks)
    networks[level] = replace(networks[level], ties=sparse.csr_array(ties, dtype=float), **changes)
    return replace(data, networks=tuple(networks))


def coin_flips(chances, rng):
    ties = np.triu(rng.random(chances.shape) < chances, 1)
    return ties | ties.T


@given(seeds)
def test_members_ties_equal_a_count_over_dyads(seed):
    data = anything(seed)
    assume(data.affiliations)
    network, links = data.networks[0], data.affiliations[0]
    found = host_ties.member_ties(network, links, np.random.default_rng(0))
    host = host_ties._one_host_each(links, np.random.default_rng(0))
    belongs, unobserved = links.toarray() > 0, network.unobserved.toarray()
    values = host_ties.ranked_ties(network).toarray()
    ties, dyads = np.zeros((2, links.shape[1], links.shape[1]))
    for i, j in itertools.permutations(np.flatnonzero(belongs.any(axis=1)), 2):
        assert belongs[i, host[i]]
        if network.responded[i] and not (
            unobserved[i, j] or belongs[i, host[j]] or belongs[j, host[i]]
        ):
            ties[host[i], host[j]] += values[i, j]
            dyads[host[i], host[j]] += 1
    np.testing.assert_allclose(found.seen.toarray(), np.triu(ties + ties.T))
    np.testing.assert_allclose(found.dyads, (dyads + dyads.T).sum(axis=0))

    senders, members = (
        np.bincount(host[among & (host >= 0)], minlength=len(ties)).clip(1)
        for among in (network.responded, True)
    )
    whole = np.outer(found.sending, found.receiving)
    expected = whole * dyads / np.outer(senders, members)
    unseen = found.unseen.toarray()
    np.testing.assert_allclose(
        whole + whole.T - unseen - unseen.T, expected + expected.T, atol=1e-6
    )
    np.testing.assert_allclose(expected.sum(axis=0), ties.sum(axis=0), atol=1e-6)


def test_shuffles_give_the_dense_sums_of_every_arrangement_equally_often():
    data = affinet.simulate_multilevel(
        [40, 5], [planted(0.5, 0.2, 2), planted(2, 0.5, 2)], [np.eye(2)], [0.5, 0.5],
        directed=True, family=["bernoulli", "poisson"], affiliation="uniform", unobserved=0.2,
    )  # fmt: skip
    rng = np.random.default_rng(0)
    soft = true_probabilities(data)[0], np.array([[0.9, 0.1], [0.3, 0.7]])[[0, 1, 1, 0, 1]]
    below, above, _ = _sides(data.networks, soft, data.affiliations[0], rng)
    seen, unseen, tied = (
        sparse.csr_array(pairs[::-1], (5, 5)).toarray()
        for pairs in (below.seen, below.unseen, above.ties)
    )
    expected, arrangements = np.outer(below.sending, below.receiving) - unseen, []
    for (a, c, e), (b, d) in itertools.product(*map(itertools.permutations, [(0, 2, 4), (1, 3)])):
        place = [a, b, c, d, e]
        blocks = np.eye(2)[above.blocks[place]]
        sums = (
            above.probabilities[place].T @ below.traits,
            above.activity[place] @ below.activity,
            [blocks.T @ ties @ blocks for ties in (seen, expected)],
            [(ties * tied[np.ix_(place, place)]).sum() for ties in (seen, expected)],
        )
        arrangements.append(np.concatenate(list(map(np.ravel, sums))))
    found = shuffling.shuffled_sums(below, above, np.array([0, 1, 0, 1, 0]), 1200, rng)
    rows = np.column_stack([each.reshape(1201, -1) for each in found])
    matches = np.isclose(rows[:, None], np.array(arrangements), atol=1e-4).all(axis=2)
    assert matches[0, 0]
    assert (matches.sum(axis=1) == 1).all()
    assert stats.chisquare(matches[1:].sum(axis=0)).pvalue > 0.001


def test_strata_keep_a_giant_and_the_silent_apart():
    sizes = np.array([900, 10, 9, 9, 10, 2, 2, 2, 2.0])
    strata = strata_of(sizes, np.arange(9) == 8, size_matters=True)
    assert pd.factorize(strata)[0].tolist() == [0, 1, 1, 1, 1, 2, 2, 2, 3]


def alike_colleagues(rng):
    return paper_design(rng, delta=1 / 3, host_concentration=0.5, colleague_ties=0.6), None


def blocks_by_size(rng):
    """On both levels, size alone sets the blocks and the degrees."""
    data = paper_design(rng, delta=1 / 3, affiliation="lognormal", size_effect=1)
    links = data.affiliations[0]
    large = 1 / (1 + (4 / links.sum(axis=0).clip(0.1)) ** 2)
    lower, upper = (rng.random(len(share)) < share for share in (links @ large, large))
    data = with_ties(data, 0, coin_flips(0.05 + 0.3 * np.outer(lower, lower), rng))
    return replace(data, blocks=(lower.astype(int), upper.astype(int))), None


def interlocks(rng):
    """Hosts that share a member tie, and so do colleagues."""
    data = paper_design(rng, delta=1 / 3, multiple=0.5, colleague_ties=0.6)
    shared = (data.affiliations[0].T @ data.affiliations[0]).toarray() > 0
    data = with_ties(data, 1, coin_flips(0.05 + 0.8 * shared, rng))
    return data, without_blocks(data)


def silent_hosts(rng):
    """Where a host does not respond, most of its members do not either."""
    data = paper_design(rng, delta=1 / 3, directed=True)
    hosts = rng.random(60) < 0.4
    members = rng.random(180) < 0.8 * (data.affiliations[0] @ hosts)
    data = replace(data, networks=tuple(map(silence, data.networks, (members, hosts))))
    return data, without_blocks(data)


@pytest.mark.parametrize("design", [alike_colleagues, blocks_by_size, interlocks, silent_hosts])
def test_what_the_affiliations_explain_is_not_dependence(design):
    rng = np.random.default_rng(0)
    p_values = np.array([outcome(*design(rng), seed).p_value for seed in range(80)])
    assert stats.binomtest(int((p_values <= 0.05).sum()), 80, 0.05, "greater").pvalue > 0.001
    assert stats.kstest(p_values, "uniform", alternative="greater").pvalue > 0.001


def test_hosts_that_share_members_do_not_look_alike_to_the_test():
    data = affinet.simulate_multilevel(
        [3000, 1000], [np.zeros((2, 2)), [[0]]], [[[0.5], [0.5]]], [1],
        affiliation="uniform", multiple=0.6, host_concentration=1,
    )  # fmt: skip
    rng, links = np.random.default_rng(0), data.affiliations[0]
    below, _, _ = _sides(data.networks, true_probabilities(data), links, rng)
    links = links[:, links.sum(axis=0) > 0]
    h, k = sparse.triu(links.T @ links, 1).coords
    adjusted, raw = below.traits[:, 0], below.traits[:, 2] - below.traits[:, 3]
    noise = len(h) ** -0.5
    assert np.corrcoef(raw[h], raw[k])[0, 1] > 3 * noise
    assert abs(np.corrcoef(adjusted[h], adjusted[k])[0, 1]) < noise


def test_weak_dependence_between_blocks_is_detected():
    tests = [outcome(paper_design(seed, delta=0.5)) for seed in range(30)]
    assert np.mean([test.p_value <= 0.05 and test.statistic == "blocks" for test in tests]) > 0.75


def test_without_blocks_the_ties_of_tied_hosts_show_dependence():
    data = paper_design(0, epsilon=0, affiliation="uniform")
    links = data.affiliations[0]
    tied = (links @ data.networks[1].ties @ links.T).toarray()
    data = with_ties(data, 0, coin_flips(0.1 + 0.1 * tied, np.random.default_rng(0)))
    test = outcome(data, without_blocks(data))
    assert test[:2] == (0.001, "tied_hosts")
    assert test.effect == pytest.approx(0.2 / (0.1 + 0.1 * tied.mean()), abs=0.12)
    assert test.effect_by_chance == pytest.approx(1, abs=0.02)


def test_without_blocks_busy_members_of_busy_hosts_show_dependence():
    data, rng = paper_design(0), np.random.default_rng(0)
    busy = rng.uniform(0.2, 0.8, 60)
    for level, each in enumerate([data.affiliations[0] @ busy, busy]):
        data = with_ties(data, level, coin_flips(np.outer(each, each), rng))
    test = outcome(data, without_blocks(data))
    assert test[:2] == (0.001, "activity")
    assert test.effect > 0.6


def test_values_count_by_their_ranks():
    data, rng = paper_design(0), np.random.default_rng(0)
    links = data.affiliations[0]
    tied = (links @ data.networks[1].ties @ links.T).toarray()
    values = rng.normal(size=tied.shape) + 0.3 * tied
    tests = []
    for scaled in values, np.exp(9 * values):
        data = with_ties(data, 0, scaled * (1 - np.eye(180)), directed=True, family="weighted")
        tests.append(outcome(data, without_blocks(data)))
    assert tests[0] == tests[1]
    assert tests[0][:2] == (0.001, "tied_hosts")


def test_the_same_nodes_in_two_waves_depend_through_ties_that_last():
    rng = np.random.default_rng(0)
    first, fresh = (coin_flips(np.full((80, 80), 0.1), rng) for _ in range(2))
    second = np.where(coin_flips(np.full((80, 80), 0.3), rng), first, fresh)
    fit = affinet.fit_multilevel([first, second], [np.eye(80)])
    assert (fit.n_blocks, fit.prefers_multilevel, fit.interdependent) == ((1, 1), False, True)
    assert "members of tied hosts have 3." in repr(fit)


def test_a_fit_prints_one_conclusion_and_keeps_it_when_saved(tmp_path):
    data = paper_design(0)
    fit = affinet.fit_multilevel(data.networks, data.affiliations)
    table = pd.crosstab(fit.levels[0].blocks.values, data.affiliations[0] @ data.blocks[1])
    assert fit.pairs["effect"][0] == pytest.approx(stats.contingency.association(table), abs=0.05)
    assert "The levels are interdependent (permutation p = 0.001). Strongest sign: " in repr(fit)
    fit.save(tmp_path / "fit.zip")
    pd.testing.assert_frame_equal(affinet.load(tmp_path / "fit.zip").pairs, fit.pairs)

    clustered = replace(fit.levels[0], host_concentration=3.0), fit.levels[1]
    assert "their correlation is 0.25" in repr(replace(fit, levels=clustered))


def test_the_verdict_is_the_tests_whatever_the_criterion_prefers():
    fits = []
    for seed in range(10):
        data = paper_design(seed, delta=1 / 3, affiliation="lognormal", host_concentration=0.2)
        fits.append(affinet.fit_multilevel(data.networks, data.affiliations, criterion="icl"))
    overruled = [fit for fit in fits if fit.prefers_multilevel and not fit.interdependent]
    assert len(overruled) >= 7
    assert "no evidence of dependence" in repr(overruled[0])
    assert "independent" not in repr(overruled[0])


def test_what_cannot_be_tested_has_no_p_value(tmp_path):
    data = paper_design(0)
    three_hosts = np.eye(60)[np.arange(180) % 3]
    affinet.fit_multilevel(data.networks, [three_hosts]).save(tmp_path / "fit.zip")
    fit = affinet.load(tmp_path / "fit.zip")
    assert np.isnan(fit.p_value)
    assert not fit.interdependent
    assert "could not be tested" in repr(fit)


def test_many_blocks_are_grouped_for_the_test():
    data = affinet.simulate_sbm(400, planted(0.9, 0.02, 20), [0.05] * 20)
    (level,) = affinet.fit_sbm(data.networks[0], 20, start=data.blocks[0]).levels
    coarse = coarse_probabilities(level)
    np.testing.assert_allclose(coarse.sum(axis=1), 1)
    assert (coarse.argmax(axis=1) == level.blocks_at(16)).all()


def test_departments_depend_on_the_emails_that_define_their_ties(shared):
    folder = shared / "data" / "networks" / "email_eu_core"
    people = pd.read_csv(folder / "nodes.csv")
    networks = [
        affinet.Network(pd.read_csv(folder / name), directed=directed, nodes=nodes.unique())
        for name, directed, nodes in [
            ("edges.csv.gz", True, people["id"]),
            ("department_edges.csv", False, people["label"]),
        ]
    ]
    assert affinet.fit_multilevel(networks, [people], n_blocks=[4, None]).p_value <= 0.01
