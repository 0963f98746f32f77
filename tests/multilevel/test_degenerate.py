import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import affinet
from tests.multilevel.cases import anything, paper_design, seeds


def assert_sound(fit):
    assert np.isfinite([fit.icl, fit.bic, fit.independent.icl, *fit.bounds]).all()
    assert 0 < fit.p_value <= 1 or "could not be tested" in repr(fit) or not fit.affiliations
    assert "nan" not in repr(fit).lower()
    assert fit.identifiability()["value"].notna().all()
    for level in fit.levels + fit.independent.levels:
        np.testing.assert_allclose(level.probabilities.sum(axis=1), 1)
        assert np.isfinite(level.connectivity.to_numpy()).all()
        for table in level.imputed(), level.missing_links(3), level.spurious_links(3):
            assert np.isfinite(table["expected"]).all()
        if level.mixing is not None:
            np.testing.assert_allclose(level.mixing.sum(), 1)


def star(size):
    ties = np.zeros((size, size))
    ties[0, 1:] = ties[1:, 0] = 1
    return ties


NETWORKS = {
    "no ties": (np.zeros((12, 12)), 1),
    "complete": (1 - np.eye(12), 1),
    "nothing observed": (np.full((12, 12), np.nan), 1),
    "one node": (np.zeros((1, 1)), 1),
    "two nodes": (1 - np.eye(2), 1),
    "a one-node block": (star(30), 2),
    "a one-way star": (np.triu(star(30)), 2),
}


@pytest.mark.parametrize("lower", NETWORKS)
@pytest.mark.parametrize("upper", NETWORKS)
def test_extreme_networks_get_sound_fits(lower, upper):
    (members, member_blocks), (hosts, host_blocks) = NETWORKS[lower], NETWORKS[upper]
    affiliation = np.eye(len(hosts))[np.arange(len(members)) % len(hosts)]
    fit = affinet.fit_multilevel([members, hosts], [affiliation])
    assert_sound(fit)
    assert fit.independent.n_blocks == (member_blocks, host_blocks)
    if min(member_blocks, host_blocks) == 1:
        assert not fit.prefers_multilevel
        assert np.isnan(fit.p_value)


@pytest.mark.parametrize("name", ["no ties", "complete", "nothing observed"])
def test_more_blocks_than_the_data_hold(name):
    fit = affinet.fit_multilevel([NETWORKS[name][0]] * 2, [np.eye(12)], n_blocks=[3, 12])
    assert fit.n_blocks == (3, 12)
    assert_sound(fit)
    assert np.isfinite(fit.intervals(9, 0.8)[["lower", "upper"]].to_numpy()).all()


def test_with_nobody_affiliated_nothing_is_tested():
    for seed in range(10):
        data = paper_design(seed, unaffiliated=1.0)
        fit = affinet.fit_multilevel(data.networks, data.affiliations)
        assert_sound(fit)
        assert (fit.interdependent, fit.prefers_multilevel) == (False, False)
        assert np.isnan(fit.p_value)


@given(seeds)
def test_tiny_chains_get_sound_fits(seed):
    data = anything(seed, sizes=(1, 7))
    assert_sound(
        affinet.fit_multilevel(data.networks, data.affiliations, criterion=["icl", "bic"][seed % 2])
    )


def test_huge_counts_do_not_overflow():
    data = affinet.simulate_sbm(40, [[3e6, 1e6], [1e6, 2e6]], [0.5, 0.5], family="poisson")
    np.testing.assert_allclose(
        affinet.fit_sbm(data.networks[0]).connectivity, [[3e6, 1e6], [1e6, 2e6]], rtol=0.001
    )


@pytest.mark.parametrize("silent_rows_unobserved", [False, True])
def test_the_orchestra_fits(shared, silent_rows_unobserved):
    names = "nodes", "individual_edges", "organisation_edges", "affiliation"
    nodes, advice, deals, affiliation = (
        pd.read_csv(shared / "data" / "orchestra" / f"{name}.csv") for name in names
    )
    people, hosts = (ids for _, ids in nodes.groupby("level")["id"])
    silent = people[~people.isin(advice["from"])] if silent_rows_unobserved else []
    networks = [
        affinet.Network(advice, directed=True, nodes=people, non_respondents=silent),
        affinet.Network(deals, directed=True, nodes=hosts),
    ]
    fit = affinet.fit_multilevel(networks, [affiliation])
    assert_sound(fit)
    assert fit.converged
    assert len(fit.levels[0].imputed()) == len(silent) * 160
