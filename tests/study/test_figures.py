from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.stats import norm

from affinet.errors import InputError
from affinet.plots.theme import new_figure
from affinet.study.figures.view import View, add_note
from affinet.study.labels import Labels
from affinet.study.stages import plot
from tests.study.toy_results import FIGURE, ToyResults, failed, scored


def view(results, **settings):
    settings = FIGURE | {"methods": results.methods} | settings
    return View("f", settings, results.design, Labels({}), results.paths, results.methods, [])


def draw(results, **settings):
    return plot.KINDS[settings.get("kind", "curves")].draw(view(results, **settings))


@pytest.fixture(scope="module")
def flaky(tmp_path_factory):
    """At x = 1, b fails on 4 replicates of 12. Its errors are 0, 0.25, … and its SE is 1."""

    def outcomes(point, replicate):
        measures = {"error_m": replicate / 4, "se_m": 1.0, "rank_m": replicate / 12, "hit": True}
        draws = {"m": [0.0, replicate]}
        fails = point["x"] == "1" and replicate % 3 == 0
        return {
            "a": scored(0.01, draws, **measures),
            "b": failed() if fails else scored(1.0, draws, converged=replicate != 1, **measures),
        }

    return ToyResults(tmp_path_factory.mktemp("flaky"), outcomes, {"x": [1, 2]}, 12, [["a", "b"]])


@pytest.mark.parametrize(("where", "titles"), [({}, 4), ({"g": "NA"}, 2)])
def test_each_panel_draws_its_own_rows_in_order(tmp_path, where, titles):
    def outcomes(point, replicate):
        return {"m": scored(y=float(point["x"]) + int(point["f"]) + (-1) ** replicate)}

    results = ToyResults(tmp_path, outcomes, {"x": [2, 0.5, 1], "f": [10, 20], "g": ["NA", "b"]}, 2)
    figure = draw(results, x="x", measures=["y"], where=where)
    assert len({panel.get_title() for panel in figure.axes}) == titles
    for panel in figure.axes:
        f = int(panel.get_title()[4:6])
        assert panel.lines[0].get_xydata().tolist() == [[x, x + f] for x in (0.5, 1, 2)]
        assert panel.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(f + 3.96)


@pytest.mark.parametrize("name", ["mu", "mu_0", "mu_1"])
@pytest.mark.parametrize("truth", ["array", "number", None])
def test_a_pooled_posterior_is_the_density_of_its_draws(tmp_path, name, truth):
    draws = {name: norm.ppf(np.arange(0.5, 4000) / 4000, 3, 0.5).tolist()}
    draws |= {f"true_{name}": [3]} if truth == "array" else {}
    outcome = scored(draws=draws, y=0.0, **{f"true_{name}": 3.0} if truth == "number" else {})
    results = ToyResults(tmp_path, lambda *_: {"m": outcome}, replicates=1)
    (panel,) = draw(results, kind="posteriors", measures=["mu"]).axes
    x, density = panel.lines[0].get_data()
    np.testing.assert_allclose(density, norm.pdf(x, 3, 0.5), atol=0.02)
    assert ([3, 3] in [list(line.get_xdata()) for line in panel.lines]) == bool(truth)


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "curves", "x": "x", "measures": ["bias_m"]},
        {"kind": "methods", "measures": ["bias_m"], "methods": ["a"]},
        {"kind": "posteriors", "measures": ["m"]},
        {"kind": "ranks", "measures": ["rank_m"]},
        {"kind": "distribution", "x": "x", "measures": ["error_m", "failed"]},
        {"kind": "zip", "measures": ["m"]},
        {"kind": "time", "x": "x", "measures": ["bias_m"]},
        {"kind": "time"},
    ],
)
def test_every_kind_says_what_failed(flaky, settings, caplog):
    figure = draw(flaky, **settings)
    assert add_note(figure, view(flaky, **settings))
    assert figure.texts[-1].get_text().startswith("b †: of 24 fits, 4 failed, 2 did not converge.")
    assert "empty" not in caplog.text


def test_failures_can_be_drawn_and_ring_the_points_that_lack_them(flaky):
    shares, biases = draw(flaky, x="x", measures=["failed", "bias_m"]).axes
    np.testing.assert_allclose([line.get_ydata() for line in shares.lines], [[0, 0], [1 / 3, 0]])
    (ring,) = (line for line in biases.lines if line.get_gid() == "failed")
    assert ring.get_xydata().tolist() == [[1, 1.5]]


def test_the_band_of_a_share_is_open_but_ends_at_one(flaky):
    band = draw(flaky, x="x", measures=["hit"]).axes[0].collections[0].get_paths()[0].vertices
    assert (band[:, 1].min(), band[:, 1].max()) == (pytest.approx(0.7575, abs=1e-4), 1)


def test_a_zip_plot_stacks_the_intervals_that_miss_on_those_that_cover(flaky):
    (panel,) = draw(flaky, kind="zip", measures=["m"], methods=["a"], where={"x": 1}).axes
    covering, missing = (np.array(lines.get_segments()) for lines in panel.collections)
    np.testing.assert_allclose(covering[:, 0, 0], np.arange(8) / 4 - 1.96)
    np.testing.assert_allclose(
        missing[:, 0], [[k / 4 - 1.96, (k + 0.5) / 12] for k in range(8, 12)]
    )


def test_accuracy_stands_against_time(flaky):
    (panel,) = draw(flaky, kind="time", measures=["bias_m"], where={"x": 2}).axes
    points = {line.get_label(): line.get_xydata().tolist() for line in panel.lines}
    assert (points["a"], points["b †"]) == ([[0.01, 1.375]], [[1, 1.375]])


def own_figure(view, returns_figure):
    figure = new_figure(2, 1)
    figure.subplots().plot(view.performance("bias_*")["estimate"])
    return figure if returns_figure else None


def test_a_users_function_draws_a_figure_which_gains_the_note(flaky, tmp_path):
    def run(**settings):
        figure = FIGURE | {"function": f"{__name__}.own_figure"} | settings
        job = flaky.job | {"figures": {"own": figure}, "published": [], "labels": {}}
        plot.run(job, **flaky.paths, figures=tmp_path)
        return Image.open(tmp_path / "own.png").height

    options = {"returns_figure": True}
    assert run(methods=["a"], options=options) == 200 < run(methods=["b"], options=options)
    with pytest.raises(InputError, match="must return a matplotlib Figure, not NoneType"):
        run(methods=["a"], options={"returns_figure": False})


def test_a_factor_of_whole_numbers_has_whole_ticks(flaky):
    assert not any(draw(flaky, x="x", measures=["bias_m"]).axes[0].get_xticks() % 1)


def test_a_legend_of_long_labels_fits_the_figure(flaky):
    wordy = replace(
        view(flaky, x="x", measures=["hit"]), labels=Labels({"a": "a" * 35, "b": "b" * 35})
    )
    figure = plot.KINDS["curves"].draw(wordy)
    (legend,) = figure.legends
    assert legend.get_window_extent().width <= figure.bbox.width
