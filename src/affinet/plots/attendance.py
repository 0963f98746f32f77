"""A manet fit's data, arranged by cluster."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.path import Path
from scipy import sparse

from affinet.manet.heirs import heir_names, heir_parents
from affinet.manet.profiles import traits
from affinet.plots import sorted_matrix as matrix
from affinet.plots import theme
from affinet.plots.posterior import cluster_legend, warn_if_unconverged
from affinet.plots.theme import colour, literal, new_figure, themed

if TYPE_CHECKING:
    from affinet.manet import ManetFit

# The graph pools more actors than this by heir, and shows the largest heirs.
_MOST_ACTORS = 80
_MOST_POOLS = 16
_MOST_EVENTS = 50
_MOST_EVENTS_OF_POOLS = 24


@themed
def plot_attendance(fit: "ManetFit") -> Figure:
    """The attendance matrix, with actors sorted by heir and events by who attends them."""
    data, heirs = fit.data, fit.heirs.to_numpy()
    attended = data.values == 1
    leading, reach = _event_profiles(fit, attended)
    many = len(heirs) > 2 * matrix.MOST_PIXELS
    actors = matrix.Side(
        data.actors, heirs, np.zeros(len(heirs)) if many else -attended.sum(axis=1)
    )
    events = matrix.Side(data.events, leading, -reach)

    width = np.clip(2.2 + 0.13 * len(data.events), 4.2, theme.PAGE_WIDTH)
    figure = new_figure(width, np.clip(1.3 + 0.12 * len(heirs), 2.6, 6.5))
    ratios = [0.13 * fit.n_clusters, width - 1.5]
    strips, axes = figure.subplots(1, 2, width_ratios=ratios, gridspec_kw={"wspace": 0})
    means = matrix.pooled(sparse.csr_array(attended), actors, events)
    unobserved = matrix.pooled(sparse.csr_array(data.values < 0), actors, events)
    darkest = matrix.draw_matrix(axes, means, unobserved, actors, events)
    matrix.name_nodes(axes, actors, "right")
    matrix.name_nodes(axes, events, "bottom", 50)
    axes.set_title(f"{len(heirs):,} actors × {len(data.events):,} events")
    if means.shape != attended.shape:
        figure.supxlabel(f"White to black: 0 to {darkest:.0%} attend", fontsize=7)
    if unobserved.any():
        key = Patch(facecolor=matrix.UNOBSERVED, label="Unobserved")
        figure.legend(handles=[key], loc="outside lower right")
    _draw_memberships(strips, actors, fit.n_clusters)
    cluster_legend(figure, fit)
    warn_if_unconverged(figure, fit)
    return figure


@themed
def plot_graph(fit: "ManetFit") -> Figure:
    """The two-mode graph. An actor in several clusters is divided among their colours."""
    data, heirs = fit.data, fit.heirs.to_numpy()
    attended = data.values == 1
    held = heir_parents(fit.n_clusters)
    if pooled := len(heirs) > _MOST_ACTORS:
        sizes = np.bincount(heirs)
        kinds = np.argsort(-sizes, kind="stable")[: min(_MOST_POOLS, np.count_nonzero(sizes))]
        shares = np.array([attended[heirs == heir].mean(axis=0) for heir in kinds])
        names = heir_names(fit.n_clusters)
        labels = [f"{names[heir]} ({sizes[heir]:,})" for heir in kinds]
        areas = 40 + 260 * sizes[kinds] / sizes.max()
    else:
        kinds, shares, labels = heirs, attended.astype(float), list(map(literal, data.actors))
        areas = np.full(len(heirs), 42 if len(heirs) <= 45 else 26)
    events = _telling_events(fit, _MOST_EVENTS_OF_POOLS if pooled else _MOST_EVENTS)
    shares = shares[:, events]

    # Overlaps stand between their parents, and events across from those who attend them.
    centre = (held @ np.arange(fit.n_clusters) + 1e-3) / (held.sum(axis=1) + 1e-9)
    left = _spread(np.lexsort((-shares.sum(axis=1), kinds, centre[kinds])))
    right = _spread(np.argsort((left @ shares + 1e-9) / (shares.sum(axis=0) + 1e-9), kind="stable"))

    needed = max((0.26 if pooled else 0.15) * len(shares), 0.15 * len(events))
    figure = new_figure(5.0, np.clip(0.9 + needed, 3.0, 8.5))
    axes = figure.subplots()
    rows, columns = np.nonzero(shares > 0.05)
    lines = LineCollection(
        [[(0, left[row]), (1, right[column])] for row, column in zip(rows, columns, strict=True)],
        colors=[_tie_colour(held[heir]) for heir in kinds[rows]],
        linewidths=2.2 * shares[rows, columns] if pooled else 0.6,
        alpha=0.55,
        zorder=1,
    )
    axes.add_collection(lines)
    for heir in np.unique(kinds):
        _draw_pies(axes, left[kinds == heir], areas[kinds == heir], held[heir])
    axes.scatter(
        np.ones(len(events)), right, 22, theme.INK, marker="s", clip_on=False, linewidths=0
    )

    axes.set(xlim=(0, 1), ylim=(1, 0), xticks=[])
    axes.set_yticks(left, labels)
    axes.tick_params(length=0, pad=12 if pooled else 7, labelsize=7 if len(left) <= 45 else 6)
    axes.spines[:].set_visible(False)
    for height, label in zip(right, data.events[events], strict=True):
        axes.text(1.03, height, literal(label), va="center", fontsize=7)
    axes.set_title(
        "Actors by heir" if pooled else "Actors",
        loc="left",
        fontsize=8,
    )
    shown = "Events" if len(events) == len(data.events) else f"{len(events)} telling events"
    axes.set_title(shown, loc="right", fontsize=8)
    if pooled:
        figure.supxlabel("A line's width is the share attending", fontsize=7)
    cluster_legend(figure, fit)
    warn_if_unconverged(figure, fit)
    return figure


def _telling_events(fit: "ManetFit", count: int) -> np.ndarray:
    """Those that set clusters apart, and then the most attended."""
    telling = [trait.event for trait in traits(fit._profiles, count // fit.n_clusters)]
    largest = np.argsort(-(fit.data.values == 1).sum(axis=0), kind="stable")
    every = len(largest) <= count
    return largest if every else np.array(list(dict.fromkeys([*telling, *largest]))[:count])


def _event_profiles(fit: "ManetFit", attended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each event, the cluster whose members attend it most, and by how much they do."""
    members = fit.memberships.to_numpy().T
    shares = np.array([attended[inside].sum(axis=0) / max(inside.sum(), 1) for inside in members])
    leading = shares.argmax(axis=0)
    return leading, shares.max(axis=0) - shares.mean(axis=0)


def _draw_memberships(axes: Axes, actors: matrix.Side, n_clusters: int) -> None:
    """One strip for each cluster, coloured beside its members."""
    held, names, size = heir_parents(n_clusters), heir_names(n_clusters), len(actors.labels)
    for parent in range(n_clusters):
        spans = [
            (start, end - start)
            for heir, (start, end) in actors.spans.items()
            if held[heir, parent]
        ]
        starts, heights = np.array(spans).reshape(-1, 2).T
        axes.bar(np.full(len(spans), parent), heights, 0.8, starts, color=colour(parent))
    middles = actors.middles()
    axes.set_yticks(list(middles.values()), [names[heir] for heir in middles])
    axes.set(xlim=(-0.5, n_clusters - 0.5), ylim=(size, 0), xticks=[], ylabel="Clusters")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _spread(order: np.ndarray) -> np.ndarray:
    """Evenly spaced heights between 0 and 1, in the given order."""
    return (np.argsort(order) + 0.5) / len(order)


def _tie_colour(parents: np.ndarray) -> tuple[float, float, float]:
    return to_rgb(colour(int(parents.argmax())) if parents.sum() == 1 else theme.GREY)


def _draw_pies(axes: Axes, heights: np.ndarray, areas: np.ndarray, parents: np.ndarray) -> None:
    shades = [colour(parent) for parent in np.flatnonzero(parents).tolist()] or [theme.PALE]
    angles = np.linspace(90, 450, len(shades) + 1)
    for shade, start, end in zip(shades, angles[:-1], angles[1:], strict=True):
        # The corners are not drawn. They give every wedge the same scale.
        corners = Path([(-1.15, -1.15), (1.15, 1.15)], [Path.MOVETO] * 2)
        wedge = Path.make_compound_path(Path.wedge(start, end), corners)
        axes.scatter(
            np.zeros(len(heights)),
            heights,
            1.3 * areas,
            shade,
            marker=wedge,
            linewidths=0,
            clip_on=False,
            zorder=2,
        )
