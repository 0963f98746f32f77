from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import affinet
from tests.multilevel import dense
from tests.multilevel.cases import anything, paper_design, reference_cases, seeds


@given(seeds)
def test_icl_of_a_partition_is_the_dense_formula(seed):
    data = anything(seed)
    for independent in False, True:
        arguments = data.networks, data.affiliations, data.blocks
        assert affinet.partition_icl(*arguments, independent=independent) == pytest.approx(
            dense.icl(*arguments, independent), abs=1e-6
        )


@given(seeds)
def test_a_fit_reports_the_criteria_of_its_own_blocks(seed):
    data = anything(seed)
    fit = affinet.fit_multilevel(data.networks, data.affiliations, criterion="icl", seed=seed)
    given_data = data.networks, data.affiliations
    taus = [level.memberships.toarray() for level in fit.levels]
    assert fit.icl == pytest.approx(dense.icl(*given_data, [level.blocks for level in fit.levels]))
    assert fit.bic == pytest.approx(
        dense.bound(*given_data, taus) - dense.penalty(*given_data, fit.n_blocks)
    )
    apart = [level.blocks for level in fit.independent.levels]
    assert fit.independent.icl == pytest.approx(dense.icl(*given_data, apart, independent=True))
    assert np.diff(fit.bounds).min() > -1e-7


@given(seeds)
def test_icl_ignores_the_order_of_nodes_and_the_names_of_blocks(seed):
    data, rng = (
        paper_design(seed, directed=[True, False], multiple=0.2, unaffiliated=0.1),
        np.random.default_rng(seed),
    )
    orders = [rng.permutation(len(blocks)) for blocks in data.blocks]
    networks = [n.ties[order][:, order] for n, order in zip(data.networks, orders, strict=True)]
    affiliation = data.affiliations[0][orders[0]][:, orders[1]]
    renamed = [
        rng.permutation(list("abc"))[z[order]] for z, order in zip(data.blocks, orders, strict=True)
    ]
    assert affinet.partition_icl(networks, [affiliation], renamed) == pytest.approx(
        affinet.partition_icl(data.networks, data.affiliations, data.blocks), abs=1e-7
    )


def test_labelled_blocks_are_matched_by_label():
    data = paper_design(0)
    backwards = [pd.Series(blocks)[::-1] for blocks in data.blocks]
    assert affinet.partition_icl(data.networks, data.affiliations, backwards) == pytest.approx(
        affinet.partition_icl(data.networks, data.affiliations, data.blocks)
    )


def test_icl_matches_and_the_search_keeps_up_with_mlvsbm():
    margins = margins_over_mlvsbm(Path(__file__).with_name("mlvsbm"))
    assert len(margins) == 4
    assert min(margins) > -1e-3


def test_so_it_does_on_all_reference_networks(shared):
    margins = margins_over_mlvsbm(shared / "reference" / "multilevel")
    assert len(margins) == 32
    assert min(margins) > -3
    assert np.mean(margins) > -1e-3


def margins_over_mlvsbm(folder):
    margins = []
    for result, *data, partitions in reference_cases(folder):
        together = affinet.partition_icl(*data, partitions["mlvsbm"])
        apart = affinet.partition_icl(*data, partitions["mlvsbm_independent"], independent=True)
        assert (together, apart) == pytest.approx((result.icl, result.icl_independent), abs=1e-3)
        margins.append(affinet.fit_multilevel(*data, criterion="icl").icl - result.icl)
    return margins
