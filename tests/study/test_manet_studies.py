import numpy as np
import pytest

import affinet
from affinet.manet import permute_heirs
from affinet.study.manet import estimands, generators, methods

PAPER = {
    "weights": [0.25] * 4,
    "mu": [0.1, -0.3],
    "beta": [-0.5, 0.9],
    "gamma1": [1.2, -0.8],
    "gamma2": [-0.8, 1.2],
}


def test_attendance_follows_the_published_design():
    data, truth = generators.probit(np.random.default_rng(0), **PAPER, n_actors=40_000)
    assert data["actors"].sum() == 20_000
    assert data["events"].tolist() == [[0, 0]] * 5 + [[1, 0]] * 5 + [[0, 1]] * 5
    attendance = data["attendance"][20_000:, 5:10]
    rates = [attendance[truth["heirs"][20_000:] == heir].mean() for heir in range(4)]
    # Φ(0.1 − 0.5 + 1.2) and Φ(−0.3 + 0.9 − 0.8).
    np.testing.assert_allclose(rates, [0, 0.7881, 0.4207, 0.4207], atol=0.01)


def test_calibration_draws_from_the_prior_that_fits_use():
    variances = {value for name, value in vars(affinet.Priors()).items() if "variance" in name}
    assert variances == {generators.PRIOR_VARIANCE}


def test_coefficients_are_aligned_before_they_are_scored():
    _, truth = generators.probit(np.random.default_rng(0), **PAPER)
    swapped = truth["coefficients"][::-1]
    estimates = {
        "heirs": permute_heirs([1, 0])[truth["heirs"]],
        "coefficients": swapped + 0.25,
        "coefficients_draws": swapped[None],
    }
    measures = estimands.coefficients(truth, estimates)
    assert [measures["error_beta_1"], measures["error_gamma1_0"]] == pytest.approx([0.25, 0.25])
    assert measures["beta_1"] == measures["true_beta_1"] == 0.9


@pytest.mark.parametrize(("shrink", "is_calibrated"), [(1, True), (0.7, False)])
def test_calibration_tells_the_posterior_from_a_narrower_one(shrink, is_calibrated):
    # Without data the posterior is the prior.
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        weights, attendance = rng.dirichlet(np.ones(4), 200), rng.random((200, 2, 6))
        truth = {"weights": weights[0], "attendance": attendance[0]}
        draws = {
            "weights_draws": weights[1:],
            "attendance_draws": 0.5 + shrink * (attendance[1:] - 0.5),
        }
        covered.append(estimands.calibration(truth, draws)["covered_lowest"])
    assert (abs(np.mean(covered) - 0.95) < 0.02) == is_calibrated


def test_a_fit_comes_close_to_the_oracle_and_to_the_coefficients():
    rng = np.random.default_rng(0)
    data, truth = generators.probit(rng, **PAPER, n_actors=600)
    fit = methods.manet(data, rng, covariates=True, iterations=1500, burn_in=500, draws=10)
    best = estimands.heirs(truth, methods.oracle(data, rng, truth))
    assert best["ari"] > 0.75
    assert estimands.heirs(truth, fit)["mer"] == pytest.approx(best["mer"], abs=0.02)
    measures = estimands.coefficients(truth, fit)
    assert max(abs(v) for name, v in measures.items() if name.startswith("error_")) < 0.3
    assert len(measures["mu_0"]) == 10


def test_heirs_counted_from_one_are_refused_and_not_misaligned():
    _, truth = generators.probit(np.random.default_rng(0), **PAPER)
    with pytest.raises(ValueError, match="heirs are whole numbers from 0 to 3"):
        estimands.coefficients(truth, truth | {"heirs": truth["heirs"] + 1})
