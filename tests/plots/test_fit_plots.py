import dataclasses

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text
from scipy import sparse

import affinet
from affinet import plots
from affinet.plots import sorted_matrix, theme

AWKWARD = ["$5 or $6", r"$\broken{$", "_hidden", "Zoë", "a\\b"]


@pytest.fixture(scope="module")
def clusters():
    chances = [[0.9] * 5 + [0.1] * 5, [0.1] * 3 + [0.9] * 7]
    data = affinet.simulate_manet(40, [0.1, 0.35, 0.35, 0.2], attendance=chances)
    frame = pd.DataFrame(data.attendance, columns=[*AWKWARD, *"abcde"])
    return affinet.fit_manet(frame, range(1, 3), iterations=3000, burn_in=500)


@pytest.fixture(scope="module")
def levels():
    rates, mixing = [[0.6, 0.3], [0.001, 0.5]], [[0.9, 0.1], [0.1, 0.9]]
    data = affinet.simulate_multilevel([60, 30], [rates] * 2, [mixing], [0.5, 0.5], directed=True)
    return affinet.fit_multilevel(data.networks, data.affiliations)


def dark(axes):
    return np.asarray(axes.images[0].get_array()).mean(axis=2) < 0.5


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def test_the_attendance_plot_puts_each_cell_under_its_labels(clusters):
    axes = plots.plot_attendance(clusters).axes[1]
    labels = [text.get_text().replace(r"\$", "$") for text in axes.texts]
    actors, events = list(map(int, labels[:40])), labels[40:]
    data = pd.DataFrame(clusters.data.values, columns=clusters.data.events)
    np.testing.assert_array_equal(dark(axes), data.loc[actors, events])
    assert clusters.heirs[actors].is_monotonic_increasing


def test_the_graph_has_a_line_for_each_attendance(clusters):
    lines = plots.plot_graph(clusters).axes[0].collections[0]
    assert len(lines.get_segments()) == clusters.data.values.sum()


def test_profiles_show_the_summarys_intervals(clusters):
    bars = plots.plot_profiles(clusters).axes[0].collections
    drawn = np.concatenate([np.array(bar.get_segments())[:, :, 0] for bar in bars])
    np.testing.assert_allclose(drawn, clusters.summary().loc["attendance"][["lower", "upper"]])


@pytest.mark.parametrize("name", ["attendance", "clusters", "graph", "profiles", "traces", "dic"])
def test_every_figure_says_when_chains_have_not_converged(clusters, name):
    draw, warning = getattr(plots, f"plot_{name}"), "The chains have not converged"
    cut_short = dataclasses.replace(
        clusters, draws={key: draws[:, :9] for key, draws in clusters.draws.items()}
    )
    assert warning in texts(draw(cut_short))
    assert warning not in texts(draw(clusters))


def test_sorted_matrices_hold_each_pair_of_blocks_ties(levels):
    people, affiliation, _ = plots.plot_matrices(levels).axes
    members = [np.eye(2)[level.blocks] for level in levels.levels]
    ordered = [np.eye(2)[np.sort(level.blocks)] for level in levels.levels]
    for axes, data, upper in (
        (people, levels.levels[0].network.ties, 0),
        (affiliation, levels.affiliations[0], 1),
    ):
        drawn = ordered[0].T @ dark(axes) @ ordered[upper]
        np.testing.assert_array_equal(drawn, members[0].T @ data @ members[upper])


def test_a_large_matrix_is_pooled_into_block_means():
    groups = np.random.default_rng(0).permutation(np.arange(100_000) % 2)
    side = sorted_matrix.Side(pd.RangeIndex(100_000), groups, np.zeros(100_000))
    rows, columns = (np.flatnonzero(groups == group) for group in (1, 0))
    ties = sparse.csr_array((np.ones(50_000), (rows, columns)), shape=(100_000, 100_000))
    means = sorted_matrix.pooled(ties, side, side)
    assert means.shape == (300, 300)
    assert means[150:, :150].mean() == pytest.approx(1 / 50_000, rel=0.01)
    assert means[150:, :150].sum() == pytest.approx(means.sum())


def test_the_block_graph_points_from_sender_to_receiver(levels):
    axes, rates = plots.plot_blocks(levels).axes[0], levels.levels[0].connectivity_matrix
    (arrow,) = (patch for patch in axes.patches if isinstance(patch, FancyArrowPatch))
    sender = int(rates[1, 0] > rates[0, 1])
    assert (arrow.patchA, arrow.patchB) == (axes.patches[sender], axes.patches[1 - sender])


def test_the_criterions_curves_peak_at_the_two_fits(levels):
    for axes, n_blocks in zip(plots.plot_icl(levels).axes, levels.n_blocks, strict=True):
        apart, _, joint, ring = axes.lines
        assert max(apart.get_ydata()) == pytest.approx(levels.independent.evidence)
        assert max(joint.get_ydata()) == pytest.approx(levels.evidence)
        assert list(ring.get_xdata()) == [n_blocks]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "fit",
    [
        lambda: affinet.fit_sbm(np.zeros((1, 1))),
        lambda: affinet.fit_multilevel(
            [np.zeros((4, 4)), np.ones((4, 4)), np.eye(4)], [np.eye(4)] * 2
        ),
        lambda: affinet.fit_manet([[0]], 1, chains=1, iterations=2, burn_in=1),
        lambda: affinet.fit_manet(
            np.where(np.eye(700, 60), np.nan, 1), 5, iterations=20, burn_in=10
        ),
    ],
)
def test_degenerate_fits_can_be_drawn(fit, tmp_path):
    assert len(plots.save_figures(fit(), tmp_path)) >= 6


def test_awkward_labels_save_as_text_and_as_the_same_bytes(clusters, tmp_path):
    before = mpl.rcParams["font.size"]
    first, second = (
        plots.save_figure(plots.plot_profiles(clusters), tmp_path / name) for name in "ab"
    )
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.pdf", "a.png", "b.pdf", "b.png"]
    assert mpl.rcParams["font.size"] == before != theme.STYLE["font.size"]


def test_a_notebook_can_show_a_figure(levels):
    assert plots.plot_icl(levels)._repr_png_().startswith(b"\x89PNG")


def test_a_users_methods_get_colours_of_their_own():
    colours = theme.method_colours(["multilevel", "independent_sbm", "mine", "yours", "theirs"])
    assert len(set(colours.values())) == 5
    assert colours["multilevel"] == theme.METHOD_COLOURS["multilevel"]
