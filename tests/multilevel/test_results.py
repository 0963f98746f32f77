import re
from pathlib import Path

import numpy as np
import pytest

import affinet
from tests.multilevel import dense
from tests.multilevel.calibration import coverage
from tests.multilevel.cases import paper_design, planted, silence


def test_bootstrap_intervals_cover_the_truth_and_no_more_than_they_should():
    assert 0.68 < coverage(25, 19, 0.8, multiple=0.3, unobserved=0.1).mean(axis=None) < 0.9


@pytest.mark.parametrize("respondents", [120, 30])
def test_intervals_of_clear_blocks_are_as_wide_as_binomial_ones(respondents):
    (network,) = affinet.simulate_sbm(120, planted(0.6, 0.1, 2), [0.5, 0.5], directed=True).networks
    fit = affinet.fit_sbm(silence(network, np.arange(120) >= respondents))
    members, table = np.eye(2)[fit.blocks], fit.intervals(200)
    dyads = (members.T @ dense.observed(fit.network) @ members).ravel()
    binomial = 2 * 1.96 * np.sqrt(table["estimate"] * (1 - table["estimate"]) / dyads)
    # A little wider, as the number of respondents in a block varies between the refits.
    assert ((table["upper"] - table["lower"]) / binomial).between(0.85, 1.3).all()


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


def test_a_parameter_without_data_is_the_density_and_could_be_anything():
    data = affinet.simulate_sbm(100, planted(0.6, 0.1, 2), [0.5, 0.5], directed=True)
    network = silence(data.networks[0], data.blocks[0] == 1)
    fit = affinet.fit_sbm(network)
    silent = fit.blocks[~network.responded].mode()[0]
    np.testing.assert_allclose(
        fit.connectivity.loc[silent], network.ties.nnz / network.responded.sum() / 99
    )
    table = fit.intervals(50)
    assert ((table["upper"] - table["lower"] == 1) == (table["row"] == silent)).all()
    assert "no observed dyad" in repr(fit)

    data = paper_design(0, unaffiliated=1.0)
    table = affinet.fit_multilevel(data.networks, data.affiliations).intervals(9, 0.8)
    assert ((table["upper"] - table["lower"] == 1) == (table["parameter"] == "mixing")).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": 38}, "at least 39"),
        ({"confidence": "95%"}, "between 0 and 1"),
        ({"confidence": 1}, "below 1"),
    ],
)
def test_intervals_that_cannot_be_had_are_refused(options, message):
    with pytest.raises(affinet.InputError, match=message):
        affinet.fit_sbm(1 - np.eye(5)).intervals(**options)


def test_the_code_in_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs" / "multilevel.md").read_text("utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["fit"].n_blocks == (2, 2)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_intervals_of_many_blocks_cover_the_truth(family):
    rates = planted(0.6, 0.05, 14)
    data = affinet.simulate_sbm(350, rates, np.full(14, 1 / 14), directed=True, family=family)
    table = affinet.fit_sbm(data.networks[0], 14).intervals(confidence=0.8)
    covered = (table["lower"] <= rates.ravel()) & (rates.ravel() <= table["upper"])
    assert covered.mean() == pytest.approx(0.8, abs=0.08)
