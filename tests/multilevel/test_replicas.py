"""Networks drawn from a fit, and the check that compares them with the data."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import affinet
from affinet.blockmodel import drawing
from affinet.blockmodel.propensities import Propensities
from affinet.blockmodel.replicas import simulate_like
from affinet.blockmodel.ties import draw_ties
from affinet.blockmodel.values import ValueScale, normal_scores
from tests.multilevel.by_hand import dyads_of, expected_ties, random_fit
from tests.multilevel.cases import planted


@pytest.mark.parametrize(
    ("shape", "family", "corrected"),
    [
        ("undirected", "bernoulli", True),
        ("undirected", "poisson", True),
        ("directed", "bernoulli", False),
        ("directed", "weighted", True),
        ("two-mode", "bernoulli", True),
    ],
)
def test_each_dyad_is_drawn_at_its_own_mean(shape, family, corrected, monkeypatch):
    monkeypatch.setattr(drawing, "_EVENTS_PER_ROUND", 2000)
    fit = random_fit(1, shape, family, corrected, n_blocks=4, size=120)
    once, seen = dyads_of(fit)
    monkeypatch.setattr(Propensities, "draw", lambda law, rng: law._fitted)
    means, draws = [], []
    for seed in range(12):
        new = fit.simulate(seed, keep_blocks=True)
        two_mode = shape == "two-mode"
        complete = (new.complete if two_mode else new.complete[0]).toarray()
        observed = (new.network if two_mode else new.networks[0]).ties.toarray()
        np.testing.assert_array_equal(observed, complete * seen)
        assert two_mode or not complete.diagonal().any()
        assert shape != "undirected" or (complete == complete.T).all()
        hard = (np.eye(fit.levels[end].n_blocks)[new.blocks[end]] for end in (0, -1))
        means.append(expected_ties(fit, *hard)[once])
        draws.append(complete[once] != 0 if family == "weighted" else complete[once])
    means, draws = np.concatenate(means), np.concatenate(draws)
    variances = means if family == "poisson" else means * (1 - means)
    band = np.digitize(means, [0.02, 0.1, 0.3, 0.45, 0.5, 0.7, 0.95])
    errors = np.bincount(band, draws - means)
    assert np.all(abs(errors) <= 4 * np.sqrt(np.bincount(band, variances)))


@pytest.mark.parametrize("shape", ["undirected", "directed"])
def test_huge_counts_are_drawn_without_an_event_for_each(shape):
    (level,) = random_fit(3, shape, "poisson", False, n_blocks=2, size=60).levels
    rates = np.array([[1e12, 0.3], [0.3, 5]])
    new = simulate_like([replace(level, connectivity_matrix=rates)], (), np.random.default_rng(0))
    means = rates[np.ix_(new.blocks[0], new.blocks[0])]
    scores = ((new.complete[0].toarray() - means) / np.sqrt(means))[~np.eye(60, dtype=bool)]
    assert scores.mean() == pytest.approx(0, abs=0.08)
    assert scores.std() == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("keep_blocks", [True, False])
def test_each_block_keeps_the_spread_of_its_degrees(keep_blocks):
    """Ties drawn at the fitted propensities would have the degrees' noise twice."""
    rng, blocks = np.random.default_rng(0), np.arange(2000) % 2
    theta = np.where(blocks == 0, 1, rng.lognormal(-0.32, 0.8, 2000))
    ties = draw_ties(blocks, planted(0.008, 0.001, 2), False, "bernoulli", rng, (theta, theta))
    fit = affinet.fit_sbm(ties, 2, "icl", start=blocks, degree_correction=True)
    new = fit.simulate(keep_blocks=keep_blocks)
    assert (affinet.ari(new.blocks[0], fit.blocks) > 0.8) == keep_blocks
    degrees, drawn = np.diff(ties.indptr), np.diff(new.complete[0].indptr)
    for block in 0, 1:
        spread = degrees[fit.blocks == block].std()
        assert drawn[new.blocks[0] == block].std() == pytest.approx(spread, rel=0.12)


@pytest.mark.parametrize("concentration", [0.5, 4, np.inf])
def test_colleagues_share_a_block_as_often_as_dirichlet_shares_imply(concentration):
    (lower,) = random_fit(0, "directed", "bernoulli", False, n_blocks=3, size=240).levels
    (upper,) = random_fit(0, "directed", "bernoulli", False, n_blocks=1, size=40).levels
    shares = np.array([0.5, 0.3, 0.2])
    lower = replace(
        lower,
        connectivity_matrix=np.zeros((3, 3)),
        mixing_matrix=shares[:, None],
        host_concentration=concentration,
    )
    links, rng = sparse.csr_array(np.tile(np.eye(40), (6, 1))), np.random.default_rng(0)
    blocks = np.array([simulate_like([lower, upper], (links,), rng).blocks[0] for _ in range(60)])
    counts = np.eye(3)[blocks.reshape(60, 6, 40)].sum(axis=1).reshape(-1, 3)
    alike = (counts * (counts - 1)).sum(axis=1) / 30
    chance = shares @ shares
    expected = chance + (1 - chance) / (1 + concentration)
    assert alike.mean() == pytest.approx(expected, abs=4 * stats.sem(alike))
    np.testing.assert_allclose(counts.mean(axis=0) / 6, shares, atol=0.035)


def test_normal_scores_are_the_means_of_their_quantile_intervals():
    edges = stats.norm.ppf([0, 0.125, 0.75, 1])
    low, middle, high = stats.truncnorm.mean(edges[:-1], edges[1:])
    scores = normal_scores(np.array([3, -2.5, 3, 1e9, 3, 3, 1e9, 3]))
    np.testing.assert_allclose(scores, [middle, low, middle, high, middle, middle, high, middle])
    assert normal_scores(np.full(4, 7.0)).tolist() == [0] * 4


def test_rare_values_and_pure_signs_come_back_from_their_scores():
    rng, values = np.random.default_rng(0), np.repeat([-1.0, 1.0], [100, 900])
    scores = normal_scores(values)
    mixed = ValueScale(values, np.zeros(1000), scores.std())
    drawn = mixed.values_at(rng.normal(0, mixed.spread, 20_000))
    assert (drawn < 0).mean() == pytest.approx(0.1, abs=0.01)
    pure = ValueScale(values, scores, 0.0)
    np.testing.assert_array_equal(pure.values_at(rng.normal(scores, pure.spread)), values)


def test_the_check_measures_what_networkx_does():
    fit = random_fit(2, "directed", "weighted")
    observed = {name: each.observed for name, each in fit.check(20).comparisons.items()}
    graph = nx.DiGraph(fit.network.ties)
    assert observed["Clustering"] == pytest.approx(nx.average_clustering(graph.to_undirected()))
    assert observed["Reciprocity"] == pytest.approx(nx.reciprocity(graph))
    degrees = np.array([degree for _, degree in graph.in_degree])
    assert observed["Spread of in-degrees"] == pytest.approx(degrees.std())
    assert observed["In-degrees"][:2].tolist() == [(degrees >= 1).sum(), (degrees >= 2).sum()]

    fit = random_fit(2, "two-mode", "bernoulli")
    graph = nx.bipartite.from_biadjacency_matrix(fit.network.ties)
    assert fit.check(20).comparisons["Clustering"].observed == pytest.approx(
        nx.bipartite.robins_alexander_clustering(graph)
    )


def test_the_check_passes_the_model_and_names_what_other_networks_add():
    (network,) = affinet.simulate_sbm(80, planted(0.3, 0.05, 2), [0.5, 0.5], directed=True).networks
    assert affinet.fit_sbm(network).check(100).passed
    check = affinet.fit_sbm(nx.watts_strogatz_graph(100, 6, 0.1, seed=0), 1, "icl").check(50)
    assert {"Clustering", "Degrees"} <= set(check.misfits)
    observed, expected = check.table.loc["Clustering", ["observed", "expected"]]
    assert f"Clustering is {observed:.3g} in the data and {expected:.3g} under" in repr(check)
    mutual = affinet.fit_sbm(network.ties + network.ties.T > 0, directed=True)
    assert "Reciprocity" in mutual.check(20).misfits
