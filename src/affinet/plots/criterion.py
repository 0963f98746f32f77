"""The models that a block model's search explored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from affinet.blockmodel.block_fit import CRITERIA
from affinet.plots import theme
from affinet.plots.block_keys import keys_of
from affinet.plots.theme import new_figure, themed

if TYPE_CHECKING:
    from affinet.blockmodel.block_fit import BlockFit


@themed
def plot_icl(fit: "BlockFit", names: Sequence[str] | None = None) -> Figure:
    """The fit's criterion over each level's block count, with the other levels' at their best."""
    n_levels, explored = len(fit.levels), fit.explored.dropna(subset=fit.criterion)
    columns = [f"blocks_{level}" for level in range(n_levels)]
    is_alone = explored["model"] == "independent"
    alone, joint = explored[is_alone], explored[~is_alone]
    best_alone = [alone.groupby(column)[fit.criterion].max() for column in columns]
    total = sum(scores.max() for scores in best_alone)

    figure = new_figure(
        max(theme.PAGE_WIDTH, 1.5 * n_levels) if n_levels > 1 else theme.COLUMN_WIDTH, 2.6
    )
    panels = figure.subplots(1, n_levels, sharey=True, squeeze=False)[0]
    for axes, column, scores, key in zip(
        panels, columns, best_alone, keys_of(fit, names), strict=True
    ):
        if len(alone):
            apart = scores + total - scores.max()
            _profile(axes, apart, "independent_sbm", "Independent levels", "s")
        if len(joint):
            together = joint.groupby(column)[fit.criterion].max()
            _profile(axes, together, "multilevel", "Multilevel", "o")
        axes.set_xlabel(f"Blocks: {key.title}" if n_levels > 1 else "Blocks")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.9g}"))
        axes.grid(axis="y")
    panels[0].set_ylabel(f"{CRITERIA[fit.criterion]} (larger is better)")
    if len(alone) and len(joint):
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _profile(axes: Axes, scores: Any, method: str, label: str, marker: str) -> None:
    shade = theme.METHOD_COLOURS[method]
    axes.plot(scores.index.to_numpy(int), scores, marker=marker, color=shade, label=label)
    axes.plot(scores.idxmax(), scores.max(), "o", markersize=9, fillstyle="none", color=shade)
