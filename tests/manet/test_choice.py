from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import affinet
from affinet.manet import choice
from affinet.plots import plot_dic

SHORT = {"iterations": 500, "burn_in": 100, "chains": 2, "tempering": False}


def moments(logs):
    """From chains × draws × actors to what a sampler reports."""
    return np.array([logs.mean(1), logs.var(1), logsumexp(logs, 1) - np.log(logs.shape[1])])


def table_of(scores, gap_se, error=0.0):
    index = pd.MultiIndex.from_product([range(1, len(scores) + 1), ["min"]], names=choice.INDEX)
    return pd.DataFrame({"dic": scores, "dic_error": error, "dic_gap_se": gap_se}, index)


def test_scores_equal_their_definitions_on_all_draws():
    logs = np.random.default_rng(0).normal([[[[-9]]], [[[-8]]]], 1, (2, 3, 50, 20))
    table = choice.compare({(k + 1, "min"): moments(each) for k, each in enumerate(logs)})
    pooled = logs.reshape(2, 150, 20)
    lppd = np.log(np.exp(pooled).mean(axis=1))
    terms = {"dic": -4 * pooled.mean(axis=1) + 2 * lppd, "waic": -2 * (lppd - pooled.var(axis=1))}
    for score, own in terms.items():
        np.testing.assert_allclose(table[score], own.sum(axis=1))
        gap_se = np.sqrt(20 * np.var(own[0] - own[1], ddof=1))
        np.testing.assert_allclose(table[f"{score}_gap_se"], [gap_se, 0])


@pytest.mark.parametrize(
    ("scores", "gap_se", "plain", "careful"),
    [
        ([130, 105, 100], [9, 6, 0], 3, 2),
        ([130, 105, 100], [9, 4.5, 0], 3, 3),
        ([101, 100, 102], [0.1, 0, 0.1], 2, 1),
        ([110, 100], [np.nan, np.nan], 2, 2),
    ],
)
def test_more_clusters_must_lead_by_a_standard_error(scores, gap_se, plain, careful):
    table = table_of(scores, gap_se)
    assert [choice.chosen(table, each)[0] for each in ("dic", "dic_1se")] == [plain, careful]


def test_monte_carlo_error_counts_only_where_it_outweighs_the_standard_error():
    assert "K = 2 over K = 1 is" in choice.choice_warning(table_of([102, 100], [6, 0], 1), "dic")
    assert not choice.choice_warning(table_of([102, 100], [6, 0], 1), "dic_1se")
    assert "K = 1 over K = 2" in choice.choice_warning(table_of([102, 100], [6, 0], 5), "dic_1se")
    assert not choice.choice_warning(table_of([190, 100], [6, 0], 5), "dic_1se")


def test_the_posterior_is_the_winners_even_if_it_was_let_go():
    wide = np.array([3.0, -3] * 2)
    terms = {1: np.full(4, 9.0), 2: np.full(4, 4.5), 3: np.full(4, 3.0), 4: 2.9 + wide}
    sampled = []

    def sample(k, rule):
        sampled.append(k)
        return SimpleNamespace(k=k, actor_scores=moments(-terms[k][None, None] / 2))

    posterior, _, _ = choice.choose(sample, [(k, "min") for k in terms], "dic_1se")
    assert (posterior.k, sampled) == (2, [1, 2, 3, 4, 2])


def test_rules_are_compared_like_a_range_of_k(tmp_path):
    chances = [[0.9] * 6 + [0.1] * 6, [0.1] * 6 + [0.9] * 6]
    data = affinet.simulate_manet(90, [0, 0.35, 0.35, 0.3], attendance=chances, combine="max")
    both = affinet.fit_manet(data.attendance, [1, 2], combine=["min", "max"], **SHORT)
    alone = affinet.fit_manet(data.attendance, 2, combine="max", **SHORT)
    both.save(tmp_path / "fit.zip")
    fit = affinet.load(tmp_path / "fit.zip")

    assert fit.candidates.index.tolist() == [(1, "min"), (2, "min"), (2, "max")]
    assert (fit.combine, fit.dic, fit.edge_of_range) == ("max", alone.dic, "largest")
    np.testing.assert_array_equal(fit.simulate().attendance, alone.simulate().attendance)
    assert fit.dic_by_clusters.index.tolist() == [1, 2]
    assert fit.tables()["candidates"]["chosen"].tolist() == [False, False, True]
    assert "chose K = 2 with max" in repr(fit)
    assert "K = 2 is the largest that was tried" in repr(fit)
    assert plot_dic(fit).axes[0].lines[-2].get_ydata().tolist() == [fit.dic]


@pytest.mark.parametrize(("k", "edge"), [(1, None), (2, None), (3, "largest")])
def test_one_cluster_is_no_edge(k, edge):
    table = table_of([1, 2, 3], 0)
    assert choice.edge_of_range(table, k) == edge
    assert choice.edge_of_range(table[1:], 2) == "smallest"
