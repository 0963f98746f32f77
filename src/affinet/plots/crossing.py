"""A level's blocks against an attribute of its nodes."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from affinet.checks import whole_number
from affinet.errors import InputError
from affinet.plots import block_grid, theme
from affinet.plots.block_keys import Key, keys_of
from affinet.plots.sorted_matrix import SHADES
from affinet.plots.theme import literal, new_figure, themed

if TYPE_CHECKING:
    from affinet.blockmodel.block_fit import BlockFit

_MOST_COLUMNS = 50


@themed
def plot_attribute(
    fit: "BlockFit", attribute: Any, level: int = 0, *, block_names: Any = None
) -> Figure:
    """Each block's make-up by an attribute of one level's nodes, as `Level.cross` takes it."""
    if whole_number("level", level, 0) >= len(fit.levels):
        raise InputError(f"level can be at most {len(fit.levels) - 1}, not {level}.")
    key = keys_of(fit, None, block_names)[level]
    counts = _with_rare_pooled(key.level.cross(attribute), _MOST_COLUMNS).iloc[key.level.order]
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    height = max(0.22 * min(len(counts), 24), block_grid.side_length(len(counts)) - 2) + 1
    height += 2 * (len(counts) > 60)
    figure = new_figure(theme.PAGE_WIDTH, height)
    axes, sizes = figure.subplots(1, 2, width_ratios=[6, 1])
    (_draw_bars if shares.shape[1] <= len(theme.PALETTE) else _draw_grid)(axes, shares)
    axes.set_ylabel("Block")
    block_grid.name_blocks(axes.yaxis, key)
    _draw_sizes(sizes, key)
    for each in axes, sizes:
        each.set_ylim(len(counts) - 0.5, -0.5)
    return figure


def _with_rare_pooled(counts: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most so many columns."""
    if counts.shape[1] <= most:
        return counts
    is_common = counts.sum().rank(method="first", ascending=False).to_numpy() < most
    others = counts.loc[:, ~is_common].sum(axis=1).rename(f"{(~is_common).sum():,} others")
    return pd.concat([counts.loc[:, is_common], others], axis=1).rename_axis(
        columns=counts.columns.name
    )


def legend_of(figure: Figure, categories: pd.Index, shades: Any, below: bool = False) -> None:
    keys = [Patch(color=shade) for shade in shades]
    title = None if categories.name is None else literal(categories.name)
    place: Any = f"outside right {'lower' if below else 'upper'}"
    figure.legend(keys, list(map(literal, categories)), title=title, loc=place)


def _draw_bars(axes: Axes, shares: pd.DataFrame) -> None:
    ends, shades = shares.to_numpy().cumsum(axis=1), theme.PALETTE[: shares.shape[1]]
    edges = np.arange(len(shares) + 1) - 0.5
    for end, start, shade in zip(ends.T, (ends - shares.to_numpy()).T, shades, strict=True):
        axes.stairs(end, edges, baseline=start, orientation="horizontal", fill=True, color=shade)
    if len(shares) <= block_grid.MOST_LINES:
        axes.hlines(edges, 0, 1, color="white", linewidth=min(3, 40 / len(shares)))
    axes.set(xlim=(0, 1), xlabel="Share of the block's nodes")
    legend_of(axes.get_figure(), shares.columns, shades)  # type: ignore[arg-type]


def _draw_grid(axes: Axes, shares: pd.DataFrame) -> None:
    """Categories are in the order of the blocks that they fill most, which draws a diagonal."""
    shares = shares.iloc[:, np.argsort(shares.to_numpy().argmax(axis=0), kind="stable")]
    image = axes.imshow(shares, SHADES, vmin=0, vmax=1, aspect="auto", interpolation="none")
    names = [literal(category, 20) for category in shares.columns]
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=6)
    axes.set_xlabel(literal(shares.columns.name or ""))
    axes.spines[:].set(visible=True, color=theme.GREY)
    axes.figure.colorbar(
        image, ax=axes, location="top", shrink=0.5, pad=0.01, label="Share of the block's nodes"
    )


def _draw_sizes(axes: Axes, key: Key) -> None:
    axes.barh(key.places, key.level.sizes, color=theme.GREY, linewidth=0)
    axes.set(yticks=[], xlabel="Nodes")
    axes.locator_params(axis="x", nbins=2, integer=True)
