"""Descriptions, predictions, checks and rival modes, on fits whose draws are known."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import affinet
from affinet.data.attendance import as_attendance
from affinet.manet import heir_posterior, permute_heirs
from affinet.manet.rivals import RivalMode

FITS = Path(__file__).parents[1] / "saved_fits" / "format-1"
CHANCES = np.array([[0.9] * 6 + [0.2] * 6, [0.1] * 3 + [0.8] * 9])
WEIGHTS = np.array([0.05, 0.4, 0.35, 0.2])


def fit_at(observed, weights=WEIGHTS, actors=None, events=None, settings=(), **parents):
    """A fit whose every draw is these parameters."""
    template, settings = affinet.load(FITS / "manet.zip"), dict(settings)
    draws = {"weights": weights, **parents}
    return dataclasses.replace(
        template,
        data=as_attendance(observed, actors, events),
        draws={
            name: np.tile(value, (1, 2, *[1] * np.ndim(value))) for name, value in draws.items()
        },
        mean_allocations=heir_posterior(
            observed, weights, actors=actors, events=events, **parents, **settings
        ),
        settings=template.settings | settings,
        combine=settings.get("combine", "min"),
        coefficient_names=tuple(map(str, range(np.shape(parents.get("coefficients", [[]]))[1]))),
    )


def simulated(n_actors=60, **options):
    return affinet.simulate_manet(n_actors, WEIGHTS, attendance=CHANCES, **options).attendance


@pytest.mark.parametrize("combine", ["min", "max", "mean"])
def test_predictions_follow_bayes_rule_with_interactions_and_event_effects(combine):
    rng = np.random.default_rng(0)
    x, w = rng.integers(2, size=30), np.arange(8) % 2
    coefficients, effects = rng.normal(size=(2, 4)), rng.normal(size=(2, 8))
    model = {"actors": {"x": x}, "events": {"w": w}, "coefficients": coefficients}
    model["event_effects"], settings = effects, {"combine": combine, "formula": "x * w"}
    observed = affinet.simulate_manet(30, WEIGHTS, **model, **settings, missing=0.2).attendance
    fit = fit_at(observed, settings=settings, **model)

    columns = np.stack(np.broadcast_arrays(1, x[:, None], w, x[:, None] * w))
    probits = np.einsum("kp,pij->kij", coefficients, columns) + effects[:, None]
    both = ndtr(getattr(np, combine)(probits, axis=0))
    chances = np.stack([0 * both, *ndtr(probits), both])
    cells = np.select([observed == 1, observed == 0], [chances, 1 - chances], 1)
    joint = WEIGHTS[:, None] * cells.prod(axis=2)
    expected = np.einsum("hi,hij->ij", joint / joint.sum(axis=0), chances)
    np.testing.assert_allclose(fit.predict(), expected, atol=1e-3)
    imputed = fit.imputed()
    assert len(imputed) == np.isnan(observed).sum()
    at = imputed["actor"], imputed["event"]
    np.testing.assert_allclose(imputed["probability"], expected[at], atol=1e-3)
    members = fit.mean_allocations[:, [1, 3]].sum(axis=1)
    np.testing.assert_allclose(fit.profiles[0], members @ chances[1] / members.sum(), atol=0.02)


def test_the_check_passes_the_true_model_and_fails_a_single_cluster():
    datasets = [simulated(200, missing=0.2, seed=seed) for seed in range(1, 9)]
    # Each passes with a chance of at least 1 - 4/61.
    assert sum(fit_at(each, attendance=CHANCES).check(60).passed for each in datasets) >= 6
    observed = datasets[0]
    lumped = fit_at(observed, np.array([0.0, 1]), attendance=np.nanmean(observed, axis=0)[None])
    misfits = lumped.check(60).misfits
    assert {"Actors' totals", "Co-attendance of events"} <= set(misfits)
    assert "Events' totals" not in misfits


def test_the_checked_statistics_are_those_of_the_observed_cells():
    observed = simulated(20, missing=0.2)
    frame, comparisons = (
        pd.DataFrame(observed),
        fit_at(observed, attendance=CHANCES).check(20).comparisons,
    )
    filled, both_seen = frame.fillna(0), frame.notna().astype(int).T @ frame.notna().astype(int)
    expected = {
        "Actors' totals": frame.sum(axis=1),
        "Events' totals": frame.sum(),
        "Co-attendance of events": (frame.cov() * (both_seen - 1)).to_numpy()[
            np.triu_indices(12, 1)
        ],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(np.sort(comparisons[name].observed), np.sort(values), atol=1e-5)
    shared = (filled @ filled.T).to_numpy()[np.triu_indices(20, 1)]
    assert comparisons["Co-attendance of actors"].observed[-1] == shared.max()


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1)])
def test_a_lone_actor_or_event_can_be_checked(shape):
    fit = fit_at(np.ones(shape), attendance=np.full((2, shape[1]), 0.9))
    assert fit.check(20).table["p_value"].between(0, 1).all()
    assert fit.distinctive_events().empty
    assert fit.imputed().empty


def test_two_wings_of_a_party_are_told_apart_and_an_empty_cluster_is_not_described():
    wings = [[0.95] * 6 + [0.7, 0.2], [0.95] * 6 + [0.2, 0.7], [0.05] * 8, [0.5] * 8]
    weights = np.bincount([1, 2, 4], minlength=16) / 3
    observed = affinet.simulate_manet(60, weights, attendance=wings).attendance
    traits = fit_at(observed, weights, attendance=wings).distinctive_events(2).groupby("cluster")
    assert traits["event"].agg(set).to_dict() == {0: {0, 6}, 1: {0, 7}, 2: {0, 1}}
    assert traits["attends"].agg(set).tolist() == [{"more"}, {"more"}, {"less"}]


def test_a_cluster_that_joins_others_is_described_by_what_it_rules_out():
    chances = [[0.9, 0.1, 0.9, 0.1], [0.1, 0.9, 0.9, 0.1], [0.9, 0.9, 0.1, 0.9]]
    weights = np.bincount([1, 1, 2, 2, 5, 6], minlength=8) / 6
    observed = affinet.simulate_manet(60, weights, attendance=chances).attendance
    traits = fit_at(observed, weights, attendance=chances).distinctive_events(1)
    assert traits.iloc[2][["attends", "event"]].tolist() == ["less", 2]


def test_a_rival_mode_is_matched_described_and_saved(tmp_path):
    fit = fit_at(simulated(), attendance=CHANCES)
    allocations, chances = fit.mean_allocations.copy(), CHANCES.copy()
    movers = np.flatnonzero(fit.heirs == 1)[:2]
    allocations[movers], chances[1, 7] = [0, 0, 0, 1], 0.3
    swap = permute_heirs([1, 0])
    means = {"weights": WEIGHTS[swap], "attendance": chances[::-1]}
    rival = RivalMode(2, -1.5, 700.0, allocations[:, swap], means)
    dataclasses.replace(fit, rivals=(rival,)).save(tmp_path / "fit.zip")
    loaded = affinet.load(tmp_path / "fit.zip")

    mode = loaded.modes.loc[1]
    assert mode[["chains", "log_likelihood_gap", "actors_moved"]].tolist() == [2, -1.5, 2]
    assert mode["moves"] == f"2 from 0 to 0+1 (such as {movers[0]})"
    assert mode["changes"].startswith("7 in cluster 1 from 0.80 to 0.30")
    assert mode["moves"] in repr(loaded)
    np.testing.assert_array_equal(loaded.rivals[0].means["weights"], WEIGHTS)
    table = loaded.tables()["memberships"]
    assert table.index[table["clusters"] != table["clusters_in_mode_1"]].tolist() == list(movers)
