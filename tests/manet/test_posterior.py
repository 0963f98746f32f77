"""The samplers against calculations that share no code with them."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import affinet
from affinet import Priors
from affinet.manet.sampler.target import Target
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
LEARNT = Priors(1, "learnt", 1.0, 0.3, 0.6)
CASES = {
    "learnt Beta, max": {"priors": LEARNT, "combine": "max"},
    "learnt intercepts": {"priors": LEARNT, "actors": BINARY["actors"]},
    "event effects, pairs": {
        "priors": NARROW,
        "event_effects": True,
        "pairs": [(1, 0)],
        "combine": "max",
        **CONTINUOUS,
    },
    "mean": {"n_clusters": 3, "priors": LEARNT, "combine": "mean"},
    "mean, pairs": {"priors": NARROW, "combine": "mean", "pairs": [(0, 0)], **BINARY},
    "three clusters": {"n_clusters": 3},
    "max, with other priors": {"combine": "max", "priors": Priors((0.5, 2, 0.7), (0.5, 2))},
    "mixture": {"n_clusters": 3, "overlap": False},
    "covariates": BINARY,
    "covariates, three clusters": {"n_clusters": 3, "priors": NARROW, **BINARY},
    "event effects, tempered": {
        "tempering": True,
        "iterations": 3_000,
        "priors": NARROW,
        "event_effects": True,
        **BINARY,
    },
    "actors only": {"actors": BINARY["actors"], "priors": NARROW},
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


def importance_sample(model):
    """Draws from the prior, P(heir, attendance) at each, and their importance weights."""
    draws = naive.draw_from_prior(np.random.default_rng(0), 200_000, TINY.shape[1], model)
    joint = naive.joint(TINY, draws, naive.design_of(model, *TINY.shape), model["combine"])
    importance = joint.sum(axis=2).prod(axis=1)
    possible = importance > 0
    draws = {name: values[possible] for name, values in draws.items()}
    return draws, joint[possible], importance[possible] / importance.sum()


@pytest.mark.parametrize("case", CASES)
def test_sampler_matches_importance_sampling(case, monkeypatch):
    model = naive.PAPERS | {"iterations": 20_000, "tempering": False} | CASES[case]
    if model["n_clusters"] == 3 and model["overlap"]:
        monkeypatch.setattr(Target, "alternations", 2)  # A table this small would get none.
    fit = affinet.fit_manet(TINY, **naive.arguments(model))
    draws, joint, importance = importance_sample(model)

    def agree(ours, quantity):
        # Five standard errors: the reference's, and that of 10,000 effective draws of ours.
        mean = np.tensordot(importance, quantity, 1)
        squares = (quantity - mean) ** 2
        variance = np.tensordot(importance**2 + importance / 10_000, squares, 1)
        np.testing.assert_array_less(np.abs(ours - mean), 5 * np.sqrt(variance) + 1e-12)

    assert 1 / np.sum(importance**2) > 2_000
    likelihoods = joint.sum(axis=2)
    by_count = naive.by_parent_count
    assert list(fit.draws) == list(draws)
    agree(by_count(fit.mean_allocations), by_count(joint) / likelihoods[:, :, None])
    agree(by_count(fit.draws["weights"]).mean(axis=(0, 1)), by_count(draws.pop("weights")))
    for name, values in draws.items():
        ours = fit.draws[name]
        if name in ("event_sd", "attendance_prior"):
            agree(np.log(ours).mean(axis=(0, 1)), np.log(values))
        else:
            agree(np.sort(ours, axis=2).mean(axis=(0, 1)), np.sort(values, axis=1))
            agree((ours**2).mean(axis=(0, 1, 2)), (values**2).mean(axis=1))
    dic = (
        -4 * importance @ np.log(likelihoods).sum(axis=1)
        + 2 * np.log(importance @ likelihoods).sum()
    )
    assert fit.dic == pytest.approx(dic, abs=0.25)


QUICK = calibration.one_chain(thin=6) | {"tempering": False}


@pytest.mark.parametrize("model", ["learnt", "event-effects"])
def test_exact_is_calibrated(model):
    assert calibration.p_value(calibration.ranks(model, 200, **QUICK)) > 0.001


def test_calibration_can_fail():
    assert (
        calibration.p_value(calibration.ranks("plain", 200, **QUICK, sampler="published")) < 0.001
    )
