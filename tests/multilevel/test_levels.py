"""A level's hierarchy, memberships, dispersion and stability."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import affinet
from affinet.blockmodel import dendrogram, node_blocks, stability
from tests.multilevel.by_hand import dyads_of, expected_ties, random_fit
from tests.multilevel.cases import planted, seeds


@given(seeds)
def test_each_cut_is_what_its_merges_connect_and_is_unbroken_in_the_order(seed):
    level = random_fit(seed, n_blocks=9).levels[0]
    assert sorted(level.order) == list(range(9))
    assert level.blocks_at(9).equals(level.blocks)
    for n in range(1, 10):
        graph = nx.empty_graph(9)
        graph.add_edges_from(level.merges[: 9 - n].tolist())
        parts = sorted(nx.connected_components(graph), key=min)
        group = np.array([[block in part for part in parts].index(True) for block in range(9)])
        assert level.blocks_at(n).tolist() == group[level.blocks].tolist()
        assert np.count_nonzero(np.diff(group[level.order])) == n - 1


def test_a_cut_outside_the_hierarchy_is_refused():
    fit = random_fit(0, "directed", n_blocks=3)
    with pytest.raises(affinet.InputError, match="at most the 3 fitted"):
        fit.blocks_at(4)
    with pytest.raises(affinet.InputError, match="at least 1"):
        fit.blocks_at(0)


def test_a_fit_without_merges_joins_the_blocks_that_are_alike():
    family = np.array([0, 1, 1, 0, 2, 2])
    connectivity = 0.01 + 0.2 * (family[:, None] == family) + 0.1 * np.eye(6)
    merges = dendrogram.by_likeness(connectivity, np.full(6, 1 / 6))
    assert dendrogram.cut(merges, 3).tolist() == family.tolist()


def test_probabilities_too_large_to_hold_densely_stay_sparse(monkeypatch):
    tau = random_fit(0, n_blocks=5).levels[0].probabilities
    monkeypatch.setattr(node_blocks, "MOST_DENSE_CELLS", 10)
    level = random_fit(0, n_blocks=5).levels[0]
    assert level.probabilities.sparse.density < 0.6
    assert level.probabilities.sparse.to_dense().equals(tau)
    assert level.blocks.tolist() == tau.idxmax(axis=1).tolist()
    assert level.certainty.tolist() == tau.max(axis=1).tolist()


@pytest.mark.parametrize("directed", [True, False])
def test_overdispersion_is_pearsons_and_is_reported(directed):
    (network,) = affinet.simulate_sbm(
        60, planted(2, 0.5, 2), [0.5, 0.5], family="poisson", directed=directed, unobserved=0.2
    ).networks
    fit = affinet.fit_sbm(network, 2, "icl")
    once, seen = dyads_of(fit)
    counts, means = network.ties.toarray()[once & seen], expected_ties(fit)[once & seen]
    assert fit.overdispersion == pytest.approx(np.mean((counts - means) ** 2 / means), rel=1e-4)
    assert "OVERDISPERSED" not in repr(fit)
    inflated = affinet.fit_sbm(network.ties * 5, 2, "icl", family="poisson")
    assert "OVERDISPERSED" in repr(inflated)


@given(seeds)
def test_overlap_is_the_jaccard_index_of_a_nodes_two_blocks(seed):
    first, second = np.random.default_rng(seed).integers(4, size=(2, 12))
    here, there = first[:, None] == first, second[:, None] == second
    expected = (here & there).sum(axis=1) / (here | there).sum(axis=1)
    np.testing.assert_allclose(stability.overlap(first, second), expected)


def test_clear_blocks_are_stable_and_arcs_of_a_ring_are_not(monkeypatch):
    clear = affinet.fit_sbm(nx.ring_of_cliques(3, 8))
    assert clear.stability().index.equals(clear.blocks.index)
    assert (clear.stability() == 1).all()
    assert "Stability 1.00" in repr(clear)
    ring = affinet.fit_sbm(nx.watts_strogatz_graph(60, 10, 0), 4)
    monkeypatch.setattr(stability, "QUICK_SIZE", 100)
    assert "call stability()" in repr(ring)
    agreement = ring.stability(8).mean()
    assert agreement < 0.9
    assert f"Stability {agreement:.2f}" in repr(ring)


def test_many_blocks_print_in_a_few_short_lines():
    lines = repr(random_fit(0, "directed", "weighted", True, n_blocks=150, size=300)).splitlines()
    assert len(lines) < 20
    assert max(map(len, lines)) < 110
