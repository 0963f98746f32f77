"""Degenerate input gives a sound fit or a clear error."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affinet
from affinet import Priors
from tests.manet.designs import random_design

SHORT = {"iterations": 120, "burn_in": 60, "chains": 2}
RNG = np.random.default_rng(0)
PLAIN = RNG.integers(2, size=(20, 6))
SIGN = np.arange(20) % 2
AGE = RNG.normal(size=20)

CASES = {
    "nobody attends": {"attendance": np.zeros((5, 4))},
    "everybody attends": {"attendance": np.ones((5, 4))},
    "an event nobody attends": {"attendance": PLAIN * [0, 1, 1, 1, 1, 1]},
    "one actor": {"attendance": [[1, 0, 1]]},
    "one actor with covariates": {"attendance": [[1, 0, 1]], "actors": [[2.5]]},
    "one event": {"attendance": PLAIN[:, :1], "events": [[1.0]]},
    "nothing observed": {"attendance": np.full((3, 2), np.nan)},
    "one cluster, no overlap": {"n_clusters": 1, "overlap": False},
    "ten clusters": {"n_clusters": 10},
    "ten clusters, no overlap": {"n_clusters": 10, "overlap": False, "actors": SIGN},
    "constant covariate": {"actors": np.full(20, 3.0)},
    "collinear": {"actors": np.c_[AGE, 2 * AGE, SIGN, 1 - SIGN]},
    "collinear, flat prior": {"actors": np.c_[AGE, AGE], "priors": Priors(actor_variance=1e9)},
    "separating": {"attendance": np.outer(SIGN, np.ones(6)), "actors": SIGN, "combine": "max"},
    "separating, flat prior": {
        "attendance": np.outer(AGE > 0, np.ones(6)),
        "actors": AGE,
        "priors": Priors(1, (1, 1), 1e9, 1e9),
    },
    "sparse priors": {"n_clusters": 3, "priors": Priors(1e-6, (0.25, 0.25))},
    "rigid priors": {"priors": Priors(1e9, (1e9, 1e9))},
}


def assert_sound(fit):
    assert np.isfinite(fit.dic)
    assert all(np.isfinite(draws).all() for draws in fit.draws.values())
    np.testing.assert_allclose(fit.draws["weights"].sum(axis=2), 1)
    np.testing.assert_allclose(fit.mean_allocations.sum(axis=1), 1)
    assert fit.mean_allocations.min() >= 0
    assert not fit.mean_allocations[(fit.data.values == 1).any(axis=1), 0].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sampler", ["exact", "published"])
@pytest.mark.parametrize("case", CASES)
def test_degenerate_data_fit_and_print(case, sampler):
    fit = affinet.fit_manet(**{"attendance": PLAIN} | CASES[case], sampler=sampler, **SHORT)
    assert_sound(fit)
    assert "nan" not in repr(fit).lower()


@given(
    st.tuples(st.integers(1, 20), st.integers(1, 20)),
    st.integers(0, 2**32),
    st.fixed_dictionaries(
        {
            "n_clusters": st.integers(1, 4),
            "combine": st.sampled_from(["min", "max"]),
            "sampler": st.sampled_from(["exact", "published"]),
            "overlap": st.booleans(),
        }
    ),
    st.sets(st.sampled_from(["actors", "events"])),
)
def test_any_small_table_fits(shape, seed, options, sides):
    rng = np.random.default_rng(seed)
    attendance = rng.choice([0, 1, np.nan], shape, p=rng.dirichlet([0.5] * 3))
    sizes = dict(zip(["actors", "events"], shape, strict=True))
    covariates = {side: rng.integers(3, size=(sizes[side], 2)) for side in sorted(sides)}
    assert_sound(affinet.fit_manet(attendance, **covariates, **options, **SHORT))


@pytest.mark.parametrize("covariates", [{}, {"actors": np.arange(24) % 2}])
def test_five_thousand_events_do_not_underflow(covariates):
    data = random_design(0, 24, 5_000, 2)
    fit = affinet.fit_manet(data.attendance, **covariates, iterations=50, burn_in=25, chains=1)
    assert_sound(fit)
    assert affinet.ari(data.heirs, fit.heirs.to_numpy()) == 1


def test_a_separating_covariate_gets_a_large_finite_coefficient():
    attendance = np.outer(SIGN, np.ones(6))
    fit = affinet.fit_manet(attendance, 1, actors=SIGN, events=np.arange(6) % 2, overlap=False)
    assert fit.converged
    assert 3 < fit.draws["coefficients"][..., 0, 1].mean() < 8


def test_covariates_of_the_same_name_stay_apart():
    actors, events = pd.DataFrame({"age": AGE}), pd.DataFrame({"age": AGE[:6], "intercept": 0})
    fit = affinet.fit_manet(PLAIN, actors=actors, events=events, **SHORT)
    assert fit.coefficient_names == ("intercept", "actor age", "event age", "event intercept")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 11}, "at most 10, not 11"),
        ({"n_clusters": range(1, 10**12)}, "at most 10"),
        ({"n_clusters": 0}, "n_clusters must be a whole number"),
        ({"iterations": 5, "burn_in": 5}, "must be less than iterations"),
        ({"chains": 0}, "chains must be"),
        ({"thin": 0}, "thin must be"),
        ({"thin": 1, "iterations": 10**12}, "Raise thin"),
        ({"seed": -1}, "seed must be"),
        ({"combine": "sum"}, "'min' or 'max' or 'mean'"),
        ({"combine": "mean", "sampler": "published"}, "no combine='mean'"),
        ({"combine": "mean", "priors": {"attendance": (2, 2)}}, "not a Beta"),
        ({"sampler": "gibbs"}, "'exact' or 'published'"),
        ({"sampler": "published", "tempering": True}, "Only the exact sampler"),
        ({"priors": 1}, "affinet.Priors or a mapping"),
        ({"priors": {"weight": 1}}, "A prior's name must be 'weights' or"),
        ({"priors": Priors((1, 1))}, "takes one number, or 3"),
        ({"attendance": np.zeros((1, 30_001))}, "at most 30,000"),
        ({"n_clusters": 10, "chains": 100_000}, "fewer clusters or chains"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(affinet.InputError, match=message):
        affinet.fit_manet(**{"attendance": PLAIN} | options)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("weights", 0),
        ("weights", "flat"),
        ("attendance", 1),
        ("attendance", (0.2, 1)),
        ("attendance", (1, 0.2)),
        ("event_variance", np.inf),
    ],
)
def test_bad_priors_are_refused(field, value):
    with pytest.raises(affinet.InputError, match=f"prior's {field} must be"):
        Priors(**{field: value})
