import numpy as np
import pytest

from affinet.study.multilevel import LEVELS, estimands
from affinet.study.multilevel.generators import TwoLevels, two_levels
from affinet.study.multilevel.methods import multilevel
from affinet.study.multilevel.trade_fair import published_fit
from affinet.study.replicate import Generator

PAPER = {"density": 0.1, "epsilon": 2, "delta": 0.8}


@pytest.mark.parametrize(
    ("topology", "pattern"),
    [
        ("assortative", [[3, 1, 1], [1, 3, 1], [1, 1, 3]]),
        ("disassortative", [[1, 3, 3], [3, 1, 3], [3, 3, 1]]),
        ("core_periphery", [[3, 3, 1], [3, 1, 1], [1, 1, 1]]),
    ],
)
@pytest.mark.parametrize("level", [0, 1])
def test_topologies_are_the_published_ones(topology, pattern, level):
    connectivity = TwoLevels(**PAPER, topology=topology, level=LEVELS[level]).connectivity
    np.testing.assert_allclose(connectivity[level], 0.1 * np.array(pattern))
    np.testing.assert_allclose(connectivity[1 - level], 0.1 + 0.4 * np.eye(3))


def test_mixing_has_delta_on_its_diagonal_and_sums_to_one():
    np.testing.assert_allclose(TwoLevels(**PAPER).mixing, 0.1 + 0.7 * np.eye(3))


def test_hidden_dyads_leave_no_trace_in_the_data():
    data, truth = two_levels(np.random.default_rng(0), **PAPER, unobserved=0.3)
    ties, dyads = data["individuals"].toarray(), data["hidden_individuals"]
    np.testing.assert_array_equal(np.nonzero(np.triu(np.isnan(ties))), dyads)
    assert dyads.shape[1] / (180 * 179 / 2) == pytest.approx(0.3, abs=0.02)
    assert truth["hidden_ties"].mean() == pytest.approx(np.nanmean(ties), abs=0.02)


def renamed(truth, lower, upper):
    """The truth as a perfect fit would report it, with its own names for the blocks."""
    back = np.argsort(lower), np.argsort(upper)
    estimates = {"mixing": truth["mixing"][np.ix_(*back)]}
    for level, names, order in zip(LEVELS, (lower, upper), back, strict=True):
        estimates[f"blocks_{level}"] = np.array(names)[truth[f"blocks_{level}"]]
        estimates[f"connectivity_{level}"] = truth[f"connectivity_{level}"][np.ix_(order, order)]
    return estimates


def test_parameters_are_aligned_before_they_are_scored():
    _, truth = two_levels(np.random.default_rng(0), **PAPER, topology="core_periphery")
    estimates = renamed(truth, [1, 2, 0], [0, 2, 1])
    estimates |= {"mixing_lower": estimates["mixing"] - 0.01, "mixing_upper": np.full((3, 3), 0.5)}
    measures = estimands.block_parameters(truth, estimates)
    assert [value for name, value in measures.items() if name.startswith("error_")] == [0] * 21
    assert (measures["covered_gamma_0_1"], measures["covered_gamma_1_1"]) == (True, False)


def test_parameters_are_scored_only_where_the_count_is_right():
    _, truth = two_levels(np.random.default_rng(0), **PAPER)
    one_block = {"blocks_individuals": np.zeros(180, int), "connectivity_individuals": np.eye(1)}
    measures = estimands.block_parameters(truth, truth | one_block)
    assert measures.pop("right_counts") == 0
    assert {name[:-4] for name in measures} == {"error_alpha_organizations"}


@pytest.mark.parametrize("variant", [{}, {"directed": True, "family": "poisson", "multiple": 0.2}])
def test_a_fit_recovers_an_easy_design(variant):
    easy = PAPER | {"epsilon": 5, "unobserved": 0.2} | variant
    data, truth = Generator("affinet.study.multilevel.generators.two_levels", easy).draw(1, {})
    found = multilevel(data, np.random.default_rng(1), p_value=True, bootstrap=40)["multilevel"]
    estimates = {name: np.asarray(value) for name, value in found.items()}
    every = [estimands.blocks, estimands.block_parameters, estimands.independence]
    measures = {}
    for estimand in *every, estimands.hidden_ties:
        measures |= estimand(truth, estimates)
    assert measures["ari_individuals"] == measures["interdependent"] == measures["rejected"] == 1
    assert measures["auc"] > 0.7
    assert abs(measures["error_alpha_individuals_0_0"]) < 0.05
    assert np.mean([v for name, v in measures.items() if name.startswith("covered_")]) > 0.6


def test_wrong_counts_are_scored_as_a_share_without_mixing():
    _, truth = two_levels(np.random.default_rng(0), **PAPER)
    one_block = {"blocks_individuals": np.zeros(180, int), "connectivity_individuals": np.eye(1)}
    assert estimands.block_parameters(truth, one_block) == {"right_counts": False}


def test_a_directed_design_scores_both_triangles():
    _, truth = two_levels(np.random.default_rng(0), **PAPER, directed=True)
    estimates = renamed(truth, [0, 1, 2], [0, 1, 2])
    estimates["connectivity_individuals"][2, 0] += 0.25
    measures = estimands.block_parameters(truth, estimates)
    assert measures["error_alpha_individuals_2_0"] == pytest.approx(0.25)
    assert measures["error_alpha_individuals_0_2"] == 0


def errors(truth, estimates):
    measures = estimands.block_parameters(truth, estimates)
    return [value for name, value in measures.items() if name.startswith("error_")]


@pytest.mark.parametrize("labels", [[1, 2, 3], [1.0, 2.0, 3.0], [-5, 2, 10], ["a", "b", "c"]])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 0, 2]])
def test_any_labels_go_with_the_rows_in_sorted_order(labels, order):
    _, truth = two_levels(np.random.default_rng(0), **PAPER, topology="core_periphery")
    estimates = renamed(truth, order, order[::-1])
    for key in "blocks_individuals", "blocks_organizations":
        estimates[key] = np.array(labels)[estimates[key]]
        truth[key] = truth[key] + 1
    assert errors(truth, estimates) == [0] * 21


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("empty", [0, 1, 2])
def test_an_empty_block_is_placed_or_left_unscored_but_never_guessed(start, empty):
    alpha = np.diag([0.1, 0.2, 0.3])
    truth = {"blocks_a": np.repeat([0, 1, 2], 5), "connectivity_a": alpha}
    merged = np.where(truth["blocks_a"] == empty, (empty + 1) % 3, truth["blocks_a"])
    merged[np.flatnonzero(truth["blocks_a"] == empty)[:2]] = (empty + 2) % 3
    estimates = {"blocks_a": merged + start, "connectivity_a": alpha}
    is_open = set(estimates["blocks_a"]) == {1, 2}
    assert errors(truth, estimates) == ([] if is_open else [0] * 6)
    assert errors(truth, estimates | {"labels_a": np.arange(3) + start}) == [0] * 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"blocks_individuals": np.arange(180) % 4}, "has 4 labels, but .* has 3 rows"),
        ({"labels_individuals": np.array([1, 2, 3])}, "hold every label in blocks_individuals"),
        ({"mixing": np.ones((4, 4))}, r"mixing must have shape \(3, 3\)"),
    ],
)
def test_parameters_that_do_not_match_the_labels_are_refused(change, message):
    _, truth = two_levels(np.random.default_rng(0), **PAPER)
    with pytest.raises(ValueError, match=message):
        estimands.block_parameters(truth, truth | change)


def test_the_trade_fair_has_the_published_shape_and_parameters():
    rng = np.random.default_rng(0)
    members, ties, dyads = np.zeros((4, 3)), np.zeros((4, 4)), np.zeros((4, 4))
    for _ in range(100):
        data, truth = published_fit(rng)
        lower, upper = (
            np.eye(4)[truth["blocks_individuals"]],
            np.eye(3)[truth["blocks_organizations"]],
        )
        members += lower.T @ data["affiliation"] @ upper
        ties += lower.T @ data["individuals"] @ lower
        dyads += lower.T @ (1 - np.eye(128)) @ lower
    assert data["affiliation"].shape == (128, 109)
    assert (data["organizations"] != data["organizations"].T).nnz == 0
    np.testing.assert_allclose(
        (members / members.sum(axis=0))[:, 0], [0.09, 0.19, 0.1, 0.62], atol=0.02
    )
    np.testing.assert_allclose((ties / dyads)[[0, 2], [2, 0]], [0.19, 0.28], atol=0.01)
    answer = truth | {"interdependent": True}
    assert estimands.whole_answer(truth, answer) == {"whole_answer": True}
    for change in {"interdependent": False}, {"connectivity_individuals": np.eye(3)}:
        assert estimands.whole_answer(truth, answer | change) == {"whole_answer": False}
