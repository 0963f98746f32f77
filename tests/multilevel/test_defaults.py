"""The default fit, on data that the slides' model did not generate."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import affinet
from affinet.blockmodel.search import effort, sweeps
from affinet.study.multilevel.generators import two_levels
from tests.multilevel.cases import paper_design, planted, silence


def drawn(chances, rng, directed=False):
    ties = 1.0 * (rng.random(chances.shape) < chances)
    return ties - np.diag(ties.diagonal()) if directed else np.triu(ties, 1) + np.triu(ties, 1).T


def with_hubs(seed, size=400, n_blocks=1, degree=10, spread=0.8, directed=False):
    rng = np.random.default_rng(seed)
    blocks, (sends, receives) = np.arange(size) % n_blocks, rng.lognormal(0, spread, (2, size))
    chances = np.outer(sends, receives if directed else sends)
    chances *= 1 + 3 * n_blocks * (blocks[:, None] == blocks)
    return drawn(chances * degree * size / chances.sum(), rng, directed), blocks


def cliques(count, size):
    return sparse.block_diag([1 - np.eye(size)] * count, "csr"), np.repeat(range(count), size)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("spread", [0, 0.8])
def test_random_graphs_have_one_block_with_or_without_hubs(spread, directed):
    for seed in range(4):
        fit = affinet.fit_sbm(with_hubs(seed, spread=spread, directed=directed)[0])
        assert (fit.n_blocks, fit.levels[0].degree_corrected) == (1, spread > 0)


@pytest.mark.parametrize(
    "values",
    [
        lambda rng, size: 1 + rng.negative_binomial(0.2, 0.01, size),
        lambda rng, size: rng.standard_cauchy(size),
        lambda rng, size: rng.choice([-1, 1], size),
        lambda rng, size: np.full(size, 7),
    ],
)
def test_wild_weights_make_no_blocks(values):
    rng = np.random.default_rng(0)
    weights = np.triu(with_hubs(0, 200, spread=0)[0] * values(rng, (200, 200)))
    fit = affinet.fit_sbm(weights + weights.T)
    assert (fit.n_blocks, fit.network.family) == (1, "weighted")


@pytest.mark.parametrize("criterion", ["evidence", "icl"])
def test_blocks_that_differ_only_in_signs_are_found(criterion):
    rng, blocks = np.random.default_rng(0), np.arange(150) % 3
    signs = 2 * drawn(np.where(blocks[:, None] == blocks, 0.9, 0.2), rng) - 1
    fit = affinet.fit_sbm(signs * drawn(np.full((150, 150), 0.2), rng), criterion=criterion)
    assert affinet.ari(blocks, fit.blocks) > 0.95


@pytest.mark.parametrize(
    "design", [{}, {"directed": True}, {"size": 200, "degree": 36, "spread": 0.4}], ids=str
)
def test_hubs_share_blocks_with_their_neighbours(design):
    ties, blocks = with_hubs(0, **{"n_blocks": 3, "degree": 16, "spread": 0.6} | design)
    fit = affinet.fit_sbm(ties)
    assert (fit.n_blocks, fit.levels[0].degree_corrected) == (3, True)
    assert affinet.ari(blocks, fit.blocks) > 0.9
    assert affinet.fit_sbm(ties, criterion="icl", degree_correction=True).n_blocks == 3


def test_a_core_and_its_periphery_are_blocks_and_not_a_correction():
    data = affinet.simulate_sbm(300, [[0.4, 0.1], [0.1, 0.025]], [0.2, 0.8])
    fit = affinet.fit_sbm(data.networks[0])
    assert (fit.n_blocks, fit.levels[0].degree_corrected) == (2, False)


def test_the_slides_designs_take_no_correction():
    for seed, (density, epsilon) in enumerate([(0.01, 8), (0.05, 0), (0.1, 2), (0.1, 8)]):
        data = paper_design(seed, density, epsilon)
        fit = affinet.fit_multilevel(data.networks, data.affiliations)
        assert not any(level.degree_corrected for level in fit.levels)


@pytest.mark.parametrize(("count", "size"), [(30, 10), (150, 8)])
def test_separate_cliques_are_all_found(count, size):
    ties, blocks = cliques(count, size)
    fit = affinet.fit_sbm(ties)
    assert affinet.ari(blocks, fit.blocks) == 1
    assert fit.evidence == pytest.approx(affinet.partition_evidence([ties], [], [fit.blocks]))


@pytest.mark.parametrize("criterion", ["evidence", "icl"])
@pytest.mark.parametrize("n_blocks", [10, 70, range(35, 50)], ids=str)
def test_many_blocks_obey_a_given_count(n_blocks, criterion):
    ties, blocks = cliques(30, 10)
    fit = affinet.fit_sbm(ties, n_blocks, criterion)
    assert fit.n_blocks == np.min(n_blocks)
    cells = set(zip(blocks, fit.blocks, strict=True))
    assert len(cells) <= max(fit.n_blocks, 30) + 5


def test_the_hierarchy_keeps_relatives_together():
    rates = np.kron(planted(1, 0.03, 4), planted(0.7, 0.12, 8))
    data = affinet.simulate_sbm(960, rates, [1 / 32] * 32)
    level = affinet.fit_sbm(data.networks[0]).levels[0]
    assert affinet.ari(data.blocks[0], level.blocks) > 0.99
    assert affinet.ari(data.blocks[0] // 8, level.blocks_at(4)) == 1
    assert level.blocks_at(4)[level.blocks.sort_values().index].is_monotonic_increasing
    assert level.memberships.nnz <= 8 * 960


@pytest.mark.parametrize("directed", [False, True])
def test_gaps_make_no_blocks(directed):
    data = affinet.simulate_sbm(1200, planted(0.6, 0.01, 30), [1 / 30] * 30, directed=directed)
    silent = silence(data.networks[0], np.arange(1200) % 3 == 0)
    matrix = data.networks[0].ties.toarray()
    matrix[:400, :400] = np.nan
    for network in silent, matrix:
        assert affinet.ari(data.blocks[0], affinet.fit_sbm(network).blocks) > 0.98


def test_a_two_mode_network_has_blocks_on_both_sides():
    rng, rows, columns = np.random.default_rng(0), np.arange(600) % 30, np.arange(200) % 10
    rates = rng.choice([0.02, 0.6], (30, 10), p=[0.6, 0.4])
    fit = affinet.fit_bipartite(1.0 * (rng.random((600, 200)) < rates[rows][:, columns]))
    kinds = np.unique(rates, axis=0, return_inverse=True)[1]
    assert affinet.ari(kinds[rows], fit.rows.blocks) > 0.97
    assert affinet.ari(columns, fit.columns.blocks) == 1


def test_many_blocks_can_depend_on_their_hosts():
    alphas, gamma = [planted(0.6, 0.005, 30), planted(0.6, 0.05)], np.kron(np.eye(3), [[0.1]] * 10)
    for mixing, depends in (gamma, True), (np.full((30, 3), 1 / 30), False):
        data = affinet.simulate_multilevel([900, 150], alphas, [mixing], [1 / 3] * 3)
        fit = affinet.fit_multilevel(data.networks, data.affiliations)
        assert (fit.n_blocks, fit.prefers_multilevel) == ((30, 3), depends)


def test_faint_blocks_show_sooner_than_under_icl():
    found = []
    for seed in range(10):
        data = paper_design(seed, density=0.05, epsilon=2, delta=1 / 3)
        fits = (affinet.fit_sbm(data.networks[0], criterion=name) for name in ("evidence", "icl"))
        found.append([affinet.ari(data.blocks[0], fit.blocks) for fit in fits])
    evidence, icl = np.mean(found, axis=0)
    assert evidence > max(icl + 0.1, 0.65)


def test_colleagues_who_are_alike_are_measured_and_leave_the_hosts_blocks_alone():
    design = {"n_individuals": 300, "density": 0.05, "epsilon": 3, "delta": 1 / 3}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        data, truth = two_levels(rng, **design, affiliation="lognormal", colleague_correlation=0.5)
        networks = [data["individuals"], data["organizations"]]
        people, firms = affinet.fit_multilevel(networks, [data["affiliation"]]).levels
        assert 0.5 <= people.host_concentration <= 2
        assert affinet.ari(truth["blocks_organizations"], firms.blocks) > 0.9


@pytest.mark.parametrize("criterion", ["evidence", "icl"])
@pytest.mark.parametrize("readings", [1, 5, 30])
def test_a_search_that_runs_out_of_time_returns_its_best(monkeypatch, readings, criterion):
    """The clock moves on a second each time that it is read."""
    monkeypatch.setattr(effort, "_now", iter(range(10**6)).__next__)
    data = paper_design(0)
    fit = affinet.fit_multilevel(
        data.networks, data.affiliations, [range(2, 5), None], criterion, time_limit=readings
    )
    assert fit.timed_out
    assert "TIMED OUT" in repr(fit)
    assert 2 <= fit.n_blocks[0] < 5
    assert np.isfinite(getattr(fit, criterion))


def test_threads_do_not_change_a_search_in_batches(monkeypatch):
    monkeypatch.setattr(sweeps, "_WORTH_BATCHES", 0)
    monkeypatch.setattr("affinet.blockmodel.search.analysis._WORTH_THREADS", 0)
    ties, blocks = with_hubs(0, 1500, 30, degree=30, spread=0.5)
    one, three = (affinet.fit_sbm(ties, threads=threads).levels[0] for threads in (1, 3))
    assert affinet.ari(blocks, one.blocks) > 0.95
    np.testing.assert_array_equal(one.probabilities, three.probabilities)


def test_the_political_blogs_split_by_party(shared):
    folder = shared / "data" / "networks" / "polblogs"
    edges, nodes = pd.read_csv(folder / "edges.csv.gz"), pd.read_csv(folder / "nodes.csv")
    network = affinet.Network(edges.query("source != target"), directed=False)
    blocks = affinet.fit_sbm(network, 2, family="bernoulli").blocks
    assert affinet.ari(nodes.set_index("id")["label"][blocks.index], blocks) >= 0.78
