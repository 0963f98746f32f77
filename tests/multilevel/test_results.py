import numpy as np
import pytest

import affinet
from tests.multilevel.calibration import coverage
from tests.multilevel.cases import paper_design, planted, silence


def test_bootstrap_intervals_cover_the_truth_and_no_more_than_they_should():
    assert 0.68 < coverage(25, 60, 0.8, multiple=0.3, unobserved=0.1).mean(axis=None) < 0.9


def test_non_respondents_widen_the_intervals():
    (network,) = affinet.simulate_sbm(120, planted(0.6, 0.1, 2), [0.5, 0.5], directed=True).networks
    tables = [
        affinet.fit_sbm(n).intervals(100) for n in (network, silence(network, np.arange(120) >= 30))
    ]
    full, quarter = ((table["upper"] - table["lower"]).mean() for table in tables)
    assert quarter / full == pytest.approx(2, abs=0.4)


def test_an_estimate_of_zero_gets_an_interval_of_some_width():
    (network,) = affinet.simulate_sbm(40, planted(0.8, 0, 2), [0.5, 0.5]).networks
    between = affinet.fit_sbm(network).intervals(100).query("row != column")
    assert (between["lower"] == 0).all()
    assert between["upper"].between(0.001, 0.02).all()


def test_identifiability_informs_without_blocking():
    cliques = np.kron(np.eye(3), np.ones((6, 6))) - np.eye(18)
    fit = affinet.fit_multilevel([cliques, cliques], [np.eye(18)[np.arange(18) // 6 * 6]])
    table = fit.identifiability()
    assert fit.n_blocks == (3, 3)
    assert table["met"].tolist() == [False, True, False, True, False]
    assert table[["value", "needed"]].iloc[-1].tolist() == [3, 6]
    uneven = affinet.simulate_sbm(60, [[0.8, 0.1], [0.1, 0.3]], [0.5, 0.5])
    assert affinet.fit_sbm(uneven.networks[0]).identifiability()["met"].all()


def test_a_fit_prints_its_verdict_and_blocks():
    data = paper_design(0)
    fit = affinet.fit_multilevel(data.networks, data.affiliations)
    for text in repr(fit), fit._repr_html_():
        assert "The levels are interdependent (permutation p = 0.001)" in text
        assert "60 nodes, undirected, Bernoulli; 3 blocks" in text
