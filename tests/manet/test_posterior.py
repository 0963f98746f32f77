"""The samplers against calculations that share no code with them."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import affinet
from affinet import Priors
from tests.manet import calibration, naive


def reference(name):
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text())


def sorted_attendance(fit):
    return np.sort(fit.draws["attendance"], axis=2).mean(axis=(0, 1))


@pytest.mark.parametrize("tempering", [False, True])
def test_exact_matches_enumeration(tempering):
    exact = reference("tiny-exact-posterior")
    fit = affinet.fit_manet(
        exact["attendance"], priors=Priors(), iterations=30_000, tempering=tempering
    )
    smaller, larger = sorted_attendance(fit)
    within = {"abs": 0.005}
    overlap = fit.heir_probabilities[3].tolist()
    assert overlap == pytest.approx(exact["overlap_probability_per_actor"], **within)
    assert smaller == pytest.approx(exact["smaller_attendance_probability_per_event"], **within)
    assert larger == pytest.approx(exact["larger_attendance_probability_per_event"], **within)
    assert fit.draws["weights"][..., 3].mean() == pytest.approx(exact["overlap_weight"], **within)


def test_published_has_its_known_bias():
    exact = reference("tiny-exact-posterior")
    fit = affinet.fit_manet(exact["attendance"], iterations=30_000, sampler="published")
    biased = exact["published_sampler_overlap_probability_per_actor"]
    assert fit.heir_probabilities[3].tolist() == pytest.approx(biased, abs=0.006)


def test_published_matches_r_on_southern_women():
    # R's single chain has a Monte Carlo error of its own, of about 0.01 in the overlaps.
    r = reference("southern-women-published-sampler")
    graph = nx.davis_southern_women_graph()
    attendance = nx.bipartite.biadjacency_matrix(graph, graph.graph["top"], graph.graph["bottom"])
    fit = affinet.fit_manet(attendance, sampler="published", iterations=40_000)
    smaller, larger = sorted_attendance(fit)
    overlap = fit.heir_probabilities[3].tolist()
    assert overlap == pytest.approx(r["overlap_probability_per_actor"], abs=0.03)
    assert smaller == pytest.approx(r["smaller_attendance_probability_per_event"], abs=0.01)
    assert larger == pytest.approx(r["larger_attendance_probability_per_event"], abs=0.01)


TINY = np.array([[1, 0, 1], [1, np.nan, 1], [0, 1, 1], [0, 1, 0], [0, 0, np.nan], [1, 1, 1.0]])
# One group is large enough to be pooled, and two events share a class.
BINARY = {"actors": np.array([[1, 0, 1, 1, 0, 1.0]]).T, "events": np.array([[1, 0, 1.0]]).T}
SCORES = np.array([[-1.5, 0.2, 0.9, -0.3, 1.1, 0.4], [0.3, 0.1, -1, 2, 0.5, 0.7]]).T
CONTINUOUS = {
    "actors": (SCORES - SCORES.mean(axis=0)) / SCORES.std(axis=0, ddof=1),
    "events": np.array([[0, -1, 1.0]]).T,
}
NARROW = Priors(intercept_variance=1.0, actor_variance=0.3, event_variance=0.6)
CASES = {
    "three clusters": {"n_clusters": 3},
    "max, with other priors": {"combine": "max", "priors": Priors((0.5, 2, 0.7), (0.5, 2))},
    "mixture": {"n_clusters": 3, "overlap": False},
    "covariates": BINARY,
    "covariates, three clusters": {"n_clusters": 3, "priors": NARROW, **BINARY},
    "covariates, tempered": {"tempering": True, "priors": NARROW, "iterations": 10_000, **BINARY},
    "continuous covariates, max": {"combine": "max", "priors": NARROW, **CONTINUOUS},
    "actors only": {"actors": BINARY["actors"], "priors": NARROW},
    "events only": {"events": CONTINUOUS["events"], "priors": NARROW},
    # Without overlap there is no s, and the published sampler is exact too.
    "published mixture": {"sampler": "published", "overlap": False, "priors": Priors(2, (3, 1))},
    "published mixture, covariates": {
        "sampler": "published",
        "overlap": False,
        "priors": NARROW,
        **CONTINUOUS,
    },
    "published mixture, actors only": {
        "sampler": "published",
        "overlap": False,
        "priors": NARROW,
        "actors": CONTINUOUS["actors"],
    },
}


def importance_sample(n_clusters, priors, overlap, combine, actors, events):
    """Draws from the prior, P(heir, attendance) at each, and their importance weights."""
    design, sds = None, None
    if actors is not None or events is not None:
        design = naive.design_matrix(*TINY.shape, actors, events)
        widths = [0 if table is None else table.shape[1] for table in (actors, events)]
        variances = priors.intercept_variance, priors.actor_variance, priors.event_variance
        sds = np.sqrt(np.repeat(variances, [design.shape[2] - sum(widths), *widths]))
    rng = np.random.default_rng(0)
    weights, values = naive.draw_from_prior(rng, 300_000, n_clusters, priors, 3, sds, overlap)
    joint = naive.joint(TINY, weights, values, design, combine)
    importance = joint.sum(axis=2).prod(axis=1)
    possible = importance > 0
    return (
        weights[possible],
        values[possible],
        joint[possible],
        importance[possible] / importance.sum(),
    )


@pytest.mark.parametrize("case", CASES)
def test_sampler_matches_importance_sampling(case):
    model = {"n_clusters": 2, "priors": Priors(), "overlap": True, "combine": "min"}
    model |= {"actors": None, "events": None}
    options = model | {"iterations": 30_000, "event_effects": False} | CASES[case]
    fit = affinet.fit_manet(TINY, **options)
    weights, values, joint, importance = importance_sample(
        **{name: options[name] for name in model}
    )

    def agree(ours, quantity):
        # Five standard errors: the reference's, and that of 10,000 effective draws of ours.
        mean = np.tensordot(importance, quantity, 1)
        squares = (quantity - mean) ** 2
        variance = np.tensordot(importance**2 + importance / 10_000, squares, 1)
        np.testing.assert_array_less(np.abs(ours - mean), 5 * np.sqrt(variance) + 1e-12)

    assert 1 / np.sum(importance**2) > 3_000
    likelihoods = joint.sum(axis=2)
    by_count = naive.by_parent_count
    our_weights, our_values = fit.draws.values()
    agree(by_count(fit.mean_allocations), by_count(joint) / likelihoods[:, :, None])
    agree(by_count(our_weights).mean(axis=(0, 1)), by_count(weights))
    agree(np.sort(our_values, axis=2).mean(axis=(0, 1)), np.sort(values, axis=1))
    agree((our_values**2).mean(axis=(0, 1, 2)), (values**2).mean(axis=1))
    dic = (
        -4 * importance @ np.log(likelihoods).sum(axis=1)
        + 2 * np.log(importance @ likelihoods).sum()
    )
    assert fit.dic == pytest.approx(dic, abs=0.25)


@pytest.mark.parametrize("covariates", ["none", "categorical"])
def test_exact_is_calibrated(covariates):
    assert calibration.p_value(calibration.ranks(covariates, 200, thin=6)) > 0.001


@pytest.mark.parametrize(
    ("covariates", "fault"),
    [("none", {"sampler": "published"}), ("categorical", {"priors": Priors(intercept_variance=1)})],
)
def test_calibration_can_fail(covariates, fault):
    assert calibration.p_value(calibration.ranks(covariates, 200, thin=6, **fault)) < 0.001
