"""Recovery, reproducibility and the result's interface."""

import dataclasses
import signal
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

import affinet
from affinet.manet import choice, heir_posterior, permute_heirs
from affinet.manet.diagnostics import diagnose
from affinet.manet.sampler import crew, stage
from affinet.metrics import parent_order
from affinet.plots import plot_dic
from tests.manet.designs import PAPER_COEFFICIENTS, fit_simulated, paper_design, random_design

SHORT = {"iterations": 600, "burn_in": 200, "chains": 2}


@pytest.fixture(scope="module")
def data():
    return paper_design(0)


@pytest.fixture(scope="module")
def fit(data):
    actors = pd.DataFrame({"role": np.where(data.actors[:, 0], "<b>lead</b>", "<a>")})
    events = pd.DataFrame({"kind": np.repeat(["gig", "talk", "trip"], 5)})
    return affinet.fit_manet(data.attendance, actors=actors, events=events, iterations=10_000)


def assert_same(first, second):
    for name, draws in first.draws.items():
        np.testing.assert_array_equal(draws, second.draws[name])
    np.testing.assert_array_equal(first.mean_allocations, second.mean_allocations)
    assert first.dic == second.dic


def assert_covers(fit, heirs, name, truth):
    """Each parameter is within five posterior sds of the truth, once the labels are aligned."""
    order = parent_order(heirs, fit.heirs.to_numpy(), fit.n_clusters)
    draws = fit.draws[name][:, :, order]
    np.testing.assert_array_less(abs(draws.mean(axis=(0, 1)) - truth), 5 * draws.std(axis=(0, 1)))
    assert draws.std(axis=(0, 1)).max() < 0.12


@pytest.mark.parametrize(
    ("sampler", "continuous", "model"),
    [
        ("exact", False, {}),
        ("exact", True, {"combine": "max", "missing": 0.2}),
        ("published", False, {"combine": "max"}),
    ],
)
def test_coefficients_are_recovered(sampler, continuous, model):
    data = paper_design(1, 1_000, continuous, **model)
    fit = fit_simulated(data, sampler=sampler, combine=model.get("combine", "min"), **SHORT)
    assert_covers(fit, data.heirs, "coefficients", PAPER_COEFFICIENTS)


@pytest.mark.parametrize(
    ("weights", "combine", "missing"),
    [
        ([1 / 8] * 8, "min", 0.3),
        ([1 / 8] * 8, "max", 0),
        ([0, 0.2, 0.3, 0, 0.5, 0, 0, 0], "min", 0),
    ],
)
def test_attendance_probabilities_are_recovered(weights, combine, missing):
    truth = np.random.default_rng(0).uniform(0.05, 0.95, (3, 40))
    model = {"attendance": truth, "combine": combine}
    data = affinet.simulate_manet(1_500, weights, **model, missing=missing)
    fit = affinet.fit_manet(data.attendance, 3, combine=combine, overlap=weights[0] > 0, **SHORT)
    assert_covers(fit, data.heirs, "attendance", truth)
    assert (fit.draws["weights"].max(axis=(0, 1)) > 0).tolist() == [w > 0 for w in weights]


def test_pilots_reach_the_best_mode_of_a_sharp_posterior():
    # About three in four random starts end in a mode that is thousands below the best.
    data = random_design(1, 10_000, 100, 3, "categorical")
    dics = [
        fit_simulated(data, 3, iterations=30, burn_in=0, chains=1, seed=seed).dic
        for seed in range(3)
    ]
    assert np.ptp(dics) < 50


def test_six_clusters_share_their_labels_across_chains():
    truth, weights = np.random.default_rng(0).uniform(0.05, 0.95, (6, 100)), np.full(64, 1 / 64)
    data = affinet.simulate_manet(600, weights, attendance=truth, seed=1)
    oracle = heir_posterior(data.attendance, weights, attendance=truth).argmax(axis=1)
    fit = fit_simulated(data, 6, iterations=200, burn_in=100, chains=2)
    means = fit.draws["attendance"].mean(axis=1)
    assert (
        affinet.mer(data.heirs, fit.heirs.to_numpy(), 6) < affinet.mer(data.heirs, oracle, 6) + 0.1
    )
    assert np.abs(means[0] - means[1]).mean() < 0.03


def test_draws_and_heir_probabilities_are_relabelled_together():
    # So few actors leave the chain free to switch labels, in cycles of three too.
    attendance = np.repeat(np.eye(3), 2, axis=1)[[0, 0, 0, 1, 1, 2]]
    fit = affinet.fit_manet(attendance, 3, iterations=300, burn_in=0, chains=1, tempering=False)
    draws = zip(fit.draws["weights"][0], fit.draws["attendance"][0], strict=True)
    each = np.array([heir_posterior(attendance, w, attendance=chances) for w, chances in draws])
    np.testing.assert_allclose(each.mean(axis=0), fit.mean_allocations, atol=1e-9)
    cycled = fit.mean_allocations[:, permute_heirs([1, 2, 0])]
    assert np.abs(cycled - fit.mean_allocations).max() > 0.2


def test_dic_chooses_the_clusters_and_leaves_each_fit_as_it_would_be_alone():
    data = random_design(0, 400, 30, 2)
    chosen = fit_simulated(data, [1, 2], **SHORT)
    assert chosen.n_clusters == chosen.dic_by_clusters.idxmin() == 2
    assert_same(chosen, fit_simulated(data, 2, **SHORT))
    assert "DIC chose K = 2" in repr(chosen)


@pytest.mark.parametrize("options", [{}, {"tempering": True}, {"sampler": "published"}])
def test_threads_change_nothing(data, options):
    options = SHORT | {"chains": 3} | options
    alone = fit_simulated(data, threads=1, **options)
    assert_same(alone, fit_simulated(data, threads=2, **options))
    assert alone.dic != fit_simulated(data, seed=1, **options).dic


def test_pausing_for_progress_changes_nothing(data, monkeypatch):
    unbroken = fit_simulated(data, **SHORT)
    monkeypatch.setattr(crew, "_ROUND_SECONDS", 2e-5)
    assert_same(unbroken, fit_simulated(data, **SHORT))


def test_settings_reproduce_a_fit_from_a_generator(data):
    first = fit_simulated(data, seed=np.random.default_rng(5), priors=affinet.Priors(2), **SHORT)
    assert_same(first, affinet.fit_manet(first.data, **first.settings))


@pytest.mark.parametrize("seed", range(8))
def test_clusters_are_numbered_from_the_largest_in_every_table(seed):
    data = random_design(seed, 30, 8, 3)
    fit = fit_simulated(data, 3, iterations=60, burn_in=0, chains=1, tempering=False)
    assert fit.memberships.sum().is_monotonic_decreasing
    draws = zip(fit.draws["weights"][0], fit.draws["attendance"][0], strict=True)
    each = [heir_posterior(data.attendance, w, attendance=chances) for w, chances in draws]
    np.testing.assert_allclose(np.mean(each, axis=0), fit.mean_allocations, atol=1e-9)


def test_thinning_keeps_every_nth_draw_and_all_of_the_sums(data):
    full, thinned = (fit_simulated(data, thin=thin, **SHORT) for thin in (1, 7))
    np.testing.assert_array_equal(thinned.draws["weights"], full.draws["weights"][:, ::7])
    np.testing.assert_array_equal(thinned.mean_allocations, full.mean_allocations)


def test_memory_does_not_grow_with_iterations(monkeypatch):
    monkeypatch.setattr(stage, "_STORED_NUMBERS", 10_000)
    monkeypatch.setattr(stage, "_STORED_FOR_R_HAT", 10_000)
    data, peaks = random_design(0, 1_000, 10, 2), []
    for iterations in (10, 500, 10_000):
        tracemalloc.start()
        fit = fit_simulated(data, iterations=iterations, burn_in=0, chains=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert fit.settings["thin"] > 1
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("tempering", [False, True])
def test_progress_rises_to_its_total(data, tempering):
    calls = []
    fit_simulated(
        data, [1, 2], progress=lambda *call: calls.append(call), tempering=tempering, **SHORT
    )
    done, totals = zip(*calls, strict=True)
    assert list(done) == sorted(done)
    assert totals[-1] == done[-1]
    assert all(done < total for done, total in calls[:-1])


def test_ctrl_c_stops_a_fit_that_would_take_hours(data):
    fit_simulated(data, **SHORT)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit_simulated(data, iterations=10**10, threads=2)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_tables_follow_the_heir_order(fit):
    assert fit.coefficient_names == ("intercept", "role[<b>lead</b>]", "kind[talk]", "kind[trip]")
    assert fit.draws["weights"].shape == (4, 6_000, 4)
    assert fit.draws["coefficients"].shape == (4, 6_000, 2, 4)
    np.testing.assert_allclose(fit.heir_probabilities.sum(axis=1), 1)
    assert (fit.memberships @ [1, 2]).tolist() == fit.heir_probabilities.idxmax(axis=1).tolist()
    assert (fit.heir_probabilities[0][fit.data.values.any(axis=1)] == 0).all()
    assert not fit.settings["tempering"]


def test_the_summary_describes_the_draws_that_arviz_gets(fit):
    draws = fit.to_arviz().posterior["coefficients"].sel(cluster=1, coefficient="kind[talk]")
    assert draws.dims == ("chain", "draw")
    draws = draws.to_numpy()
    expected = [draws.mean(), draws.std(), *np.quantile(draws, [0.05, 0.95])]
    expected += [float(array_stats.rhat(draws)), float(array_stats.ess(draws))]
    row = fit.summary(0.9).loc["coefficients", "1", "kind[talk]"]
    assert row[["mean", "sd", "lower", "upper", "r_hat", "ess_bulk"]].tolist() == pytest.approx(
        expected
    )


def test_a_fit_prints_its_verdict_and_escapes_labels(fit):
    assert "manet+cov: 100 actors, 15 events, 2 clusters" in repr(fit)
    assert "Converged" in repr(fit)
    assert "&lt;b&gt;lead" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()


@pytest.mark.parametrize(("iterations", "chains"), [(1, 1), (5, 4), (41, 1), (40, 4)])
def test_short_chains_say_that_they_have_not_converged(data, iterations, chains):
    fit = fit_simulated(data, iterations=iterations, burn_in=0, chains=chains)
    assert not fit.converged
    assert "Not converged" in repr(fit)
    assert "Not converged" in fit._repr_html_()
    assert "Not converged" in fit.to_arviz().attrs["warning"]


def test_a_saved_fit_loads_unchanged(fit, tmp_path):
    fit.save(tmp_path / "fit.zip")
    loaded = affinet.load(tmp_path / "fit.zip")
    assert_same(fit, loaded)
    assert loaded.settings == fit.settings
    assert repr(loaded) == repr(fit)


@pytest.mark.parametrize("burn_in", [1, 5, 12, 20])
def test_a_short_burn_in_keeps_the_tuning_of_the_pilots(burn_in):
    rng = np.random.default_rng(1)
    model = {"actors": rng.integers(2, size=150), "coefficients": rng.normal(size=(2, 61))}
    data = affinet.simulate_manet(150, [0.05, 0.2, 0.2, 0.55], **model)
    fit = fit_simulated(data, iterations=200, burn_in=burn_in, chains=2, tempering=False)
    assert (np.diff(fit.draws["coefficients"][..., 0, 0]) != 0).mean() > 0.4


def test_the_error_of_dic_is_its_spread_over_seeds():
    data = random_design(0, 60, 10, 2)
    fits = [
        fit_simulated(data, **SHORT | {"chains": 4}, tempering=False, seed=s) for s in range(40)
    ]
    tables = pd.concat(fit.dic_table for fit in fits)
    assert np.sqrt((tables["dic_error"] ** 2).mean()) == pytest.approx(tables["dic"].std(), rel=0.3)


@pytest.mark.parametrize(
    ("errors", "converged", "shown"),
    [
        ({2: 0.1, 3: 0.5}, True, "DIC chose K = 2."),
        ({2: 0.1, 3: 2.0}, False, "K = 2 over K = 3 is within Monte Carlo error"),
        ({2: 2.0, 3: 0.1}, False, "K = 2 over K = 3 is within Monte Carlo error"),
        ({}, True, "This choice is unchecked"),
    ],
)
def test_a_choice_within_monte_carlo_error_has_not_converged(fit, errors, converged, shown):
    rows = {(k, "min"): [dic, errors.get(k, np.nan), 0] for k, dic in {2: 100, 3: 104}.items()}
    table = pd.DataFrame(rows, ["dic", "dic_error", "dic_gap_se"]).T.rename_axis(choice.INDEX)
    chosen = dataclasses.replace(
        fit, candidates=table, settings=fit.settings | {"criterion": "dic"}
    )
    assert chosen.converged == converged
    assert shown in repr(chosen)
    assert len(plot_dic(chosen).axes[0].containers) == bool(errors)


@pytest.mark.parametrize("chains", [1, 4])
def test_thinning_leaves_enough_draws_for_many_r_hats(monkeypatch, chains):
    monkeypatch.setattr(stage, "_STORED_NUMBERS", 10_000)
    data = affinet.simulate_manet(30, [0, 0.5, 0.5, 0], attendance=[[0.2] * 200, [0.7] * 200])
    fit = fit_simulated(data, overlap=False, chains=chains, iterations=10_000)
    assert fit.settings["thin"] > 1
    assert fit.converged


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"tempering": False}, "Run more iterations, try tempering=True"),
        ({"tempering": True}, "Run more iterations, or fit fewer clusters."),
        ({"sampler": "published"}, "Run more iterations, or fit fewer clusters."),
        ({"n_clusters": 1}, "Run more iterations."),
        ({"thin": 4}, "Only 40 draws were kept: set thin below 4"),
    ],
)
def test_the_warning_suggests_what_can_help(data, options, remedy):
    assert remedy in fit_simulated(data, iterations=40, burn_in=0, **options).warning


@pytest.mark.parametrize("shape", [(4, 100), (3, 51), (1, 200)])
def test_diagnostics_equal_arviz_on_tied_draws(shape):
    spreads = np.linspace(1, 5, np.prod(shape)).reshape(shape)
    chains = np.random.default_rng(0).normal(0, spreads).round()
    compared = chains if len(chains) > 1 else chains.reshape(2, -1)
    expected = [array_stats.rhat(compared), array_stats.ess(chains)]
    np.testing.assert_allclose(diagnose(chains[..., None]).iloc[0], expected)
