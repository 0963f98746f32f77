"""A block model's data, sorted by block, and the models that its search explored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from affinet.checks import per_level
from affinet.plots import sorted_matrix as matrix
from affinet.plots import theme
from affinet.plots.theme import literal, new_figure, themed

if TYPE_CHECKING:
    from affinet.blockmodel.level import Level
    from affinet.blockmodel.result import ChainFit


def level_names(fit: "ChainFit", names: Sequence[str] | None) -> list[str]:
    """The caller's names for the levels, lowest first, or else their numbers."""
    if names:
        return [literal(name) for name in per_level("names", names, len(fit.levels))]
    return (
        [f"Level {level}" for level in range(len(fit.levels))] if fit.affiliations else ["Network"]
    )


@themed
def plot_matrices(fit: "ChainFit", names: Sequence[str] | None = None) -> Figure:
    """Each level's adjacency matrix sorted by block, with the affiliations between them."""
    sides = [
        matrix.Side(level.network.nodes, level.blocks.to_numpy(), _rank(level))
        for level in fit.levels
    ]
    sizes = np.array([len(side.labels) for side in sides])
    shares = np.maximum(sizes / sizes.max(), 0.55)
    width = np.clip(2.2 * len(sides), theme.PAGE_WIDTH, 25) if fit.affiliations else 4.5
    figure = new_figure(width, width)
    grid = figure.add_gridspec(len(sides), len(sides), width_ratios=shares, height_ratios=shares)
    titles = level_names(fit, names)
    any_unobserved = False
    for number, (level, side) in enumerate(zip(fit.levels, sides, strict=True)):
        axes, unobserved = figure.add_subplot(grid[number, number]), _unobserved(level, side)
        any_unobserved |= bool(unobserved.any())
        means = matrix.pooled(level.network.ties, side, side)
        darkest = matrix.draw_matrix(axes, means, unobserved, side, side)
        direction = "ties from row to column" if level.network.directed else "undirected"
        axes.set_title(titles[number])
        caption = f"{len(side.labels):,} nodes, {direction}"
        if level.network.family == "poisson":
            caption += f"\nWhite to black: counts of 0 to {darkest:.2g}"
        elif len(means) < len(side.labels):
            caption += f"\nWhite to black: densities of 0 to {darkest:.2g}"
        axes.set_xlabel(caption, fontsize=7)
        matrix.mark_blocks(axes, side, "left")
        matrix.mark_blocks(axes, side, "top")
        if not fit.affiliations:
            matrix.name_nodes(axes, side, "right", 36)
        if number < len(fit.affiliations):
            axes, upper = figure.add_subplot(grid[number, number + 1]), sides[number + 1]
            means = matrix.pooled(fit.affiliations[number], side, upper)
            matrix.draw_matrix(axes, means, None, side, upper)
            axes.set_title("Affiliation")
            matrix.mark_blocks(axes, upper, "top")
    if any_unobserved:
        key = Patch(facecolor=matrix.UNOBSERVED, label="Unobserved")
        figure.legend(handles=[key], loc="lower left" if fit.affiliations else "outside lower left")
    return figure


@themed
def plot_icl(fit: "ChainFit", names: Sequence[str] | None = None) -> Figure:
    """The fit's criterion over each level's block count, with the other levels' at their best."""
    n_levels, explored = len(fit.levels), fit.explored
    columns = [f"blocks_{level}" for level in range(n_levels)]
    alone = explored[explored["model"] == "independent"]
    joint = explored[explored["model"] == "multilevel"]
    best_alone = [alone.groupby(column)[fit.criterion].max() for column in columns]
    total = sum(scores.max() for scores in best_alone)

    figure = new_figure(
        max(theme.PAGE_WIDTH, 1.5 * n_levels) if n_levels > 1 else theme.COLUMN_WIDTH, 2.6
    )
    panels = figure.subplots(1, n_levels, sharey=True, squeeze=False)[0]
    for axes, column, scores, name in zip(
        panels, columns, best_alone, level_names(fit, names), strict=True
    ):
        _profile(axes, scores + total - scores.max(), "independent_sbm", "Independent levels", "s")
        if len(joint):
            _profile(
                axes, joint.groupby(column)[fit.criterion].max(), "multilevel", "Multilevel", "o"
            )
        axes.set_xlabel(f"Blocks: {name}" if n_levels > 1 else "Blocks")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.9g}"))
        axes.grid(axis="y")
    panels[0].set_ylabel(f"{fit.criterion.upper()} (larger is better)")
    if n_levels > 1:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _profile(axes: Axes, scores: Any, method: str, label: str, marker: str) -> None:
    shade = theme.METHOD_COLOURS[method]
    axes.plot(scores.index.to_numpy(int), scores, marker=marker, color=shade, label=label)
    axes.plot(scores.idxmax(), scores.max(), "o", markersize=9, fillstyle="none", color=shade)


def _rank(level: "Level") -> np.ndarray:
    """Within a block, the best connected come first. Pooled pixels are clearer unsorted."""
    ties = level.network.ties
    if ties.shape[0] > 2 * matrix.MOST_PIXELS:
        return ~level.network.responded
    return -(ties.sum(axis=0) + ties.sum(axis=1))


def _unobserved(level: "Level", side: matrix.Side) -> np.ndarray:
    network = level.network
    silent = np.bincount(side.pixels, ~network.responded) / side.pixel_sizes
    partners = np.ones_like(silent) if network.directed else silent
    return matrix.pooled(network.unobserved, side, side) + np.outer(silent, partners)
