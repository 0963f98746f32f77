import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import affinet
from affinet.manet import heir_parents, heir_posterior, permute_heirs
from tests.manet import naive
from tests.manet.designs import PAPER_COEFFICIENTS, paper_design

ATTENDANCE = np.array([[0.9, 0.2, 0.5], [0.1, 0.7, 0.4]])
WEIGHTS = np.array([0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize("combine", ["min", "max"])
def test_heirs_attend_with_their_parents_combined_chances(combine):
    data = affinet.simulate_manet(100_000, WEIGHTS, attendance=ATTENDANCE, combine=combine)
    rates = pd.DataFrame(data.attendance).groupby(data.heirs).mean()
    np.testing.assert_allclose(np.bincount(data.heirs) / 100_000, WEIGHTS, atol=0.007)
    np.testing.assert_allclose(
        rates[1:], [*ATTENDANCE, getattr(ATTENDANCE, combine)(0)], atol=0.015
    )
    assert not data.attendance[data.heirs == 0].any()


def test_covariates_act_through_the_probit_link():
    data = paper_design(0, 100_000, missing=0.2)
    design = naive.design_matrix(2, 15, [[0], [1]], data.events)
    expected = special.ndtr(design @ PAPER_COEFFICIENTS.T).min(axis=2)
    both = data.heirs == 3
    rates = pd.DataFrame(data.attendance[both]).groupby(data.actors[both, 0]).mean()
    np.testing.assert_allclose(rates, expected, atol=0.02)
    assert np.isnan(data.attendance).mean() == pytest.approx(0.2, abs=0.002)


def test_actor_covariates_alone_give_each_event_an_intercept():
    actors = pd.DataFrame({"role": ["a", "b", "c"] * 2})
    coefficients = [[-9, 9, 9, -9, 0, -30]]
    data = affinet.simulate_manet(6, [0, 1], coefficients=coefficients, actors=actors)
    assert data.attendance[:3].tolist() == [[0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("combine", ["min", "max"])
def test_heir_posterior_is_bayes_rule(combine):
    data = paper_design(0, 30, missing=0.2, combine=combine)
    design = naive.design_matrix(30, 15, data.actors, data.events)
    draw = {"weights": WEIGHTS[None], "coefficients": PAPER_COEFFICIENTS[None]}
    joint = naive.joint(data.attendance, draw, design, combine)[0]
    parameters = {"coefficients": PAPER_COEFFICIENTS, "actors": data.actors, "events": data.events}
    posterior = heir_posterior(data.attendance, WEIGHTS, **parameters, combine=combine)
    np.testing.assert_allclose(posterior, joint / joint.sum(axis=1, keepdims=True), atol=1e-12)


@given(st.integers(1, 6).flatmap(lambda k: st.permutations(range(k))))
def test_permuted_heirs_hold_the_renamed_parents(order):
    parents = heir_parents(len(order))
    np.testing.assert_array_equal(parents[permute_heirs(order)][:, order], parents)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": [0.5, 0.5]}, "4 heirs, but there are 2 weights"),
        ({"weights": [0.5] * 4}, "sum to 1"),
        ({"attendance": ATTENDANCE * 2}, "between 0 and 1"),
        ({"attendance": [0.5, 0.5]}, "a row for each"),
        ({"attendance": [[0.5, np.nan]] * 2}, "finite numbers"),
        ({"attendance": None}, "Give attendance, or coefficients"),
        ({"coefficients": ATTENDANCE}, "no coefficients"),
        ({"attendance": None, "coefficients": ATTENDANCE, "events": [[0], [1]]}, "needs 2 columns"),
        ({"combine": "sum"}, "combine must be"),
        ({"missing": 1}, "missing must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_parameters_are_refused(change, message):
    with pytest.raises(affinet.InputError, match=message):
        affinet.simulate_manet(5, **{"weights": WEIGHTS, "attendance": ATTENDANCE} | change)


def test_impossible_data_have_no_heir_posterior():
    with pytest.raises(affinet.InputError, match="actor 1 is impossible"):
        heir_posterior([[0], [1]], [1, 0], attendance=[[0.5]])


@pytest.mark.parametrize("predictor", [9.0, -9.0, 50.0, -50.0])
def test_no_outcome_is_impossible_under_a_probit(predictor):
    # Each parent finds one of the two outcomes equally unlikely.
    model = {"coefficients": [[predictor, 0], [-predictor, 0]], "events": [[0], [1]]}
    posterior = heir_posterior([[1, 0]], [0.2, 0.2, 0.6, 0], **model)
    np.testing.assert_allclose(posterior, [[0, 0.25, 0.75, 0]])
