"""A block model's parameters: a small graph whose nodes are the blocks, or a grid."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from affinet.checks import whole_number
from affinet.errors import InputError
from affinet.plots import block_grid, theme
from affinet.plots.block_keys import Key, is_two_mode, keys_of, networks_of
from affinet.plots.theme import colour, new_figure, themed

if TYPE_CHECKING:
    from affinet.blockmodel.block_fit import BlockFit

# A graph of more blocks is a tangle, so they are drawn as a grid.
_MOST_DISCS = 10
# In points.
_WIDEST = 4.5
_TIE_COLOUR = "#555555"
# Connections weaker than this share of the level's strongest are left out.
_FAINTEST = 0.02
# More lines than this leave no room for their numbers.
_MOST_NUMBERED_LINES = 6


@themed
def plot_blocks(
    fit: "BlockFit", names: Sequence[str] | None = None, *, block_names: Any = None
) -> Figure:
    """The connectivity α between blocks, and the mixing γ between levels.

    Up to ten blocks are a graph, sized by their nodes. More are a grid, beside their hierarchy.
    """
    keys = keys_of(fit, names, block_names)
    if is_two_mode(fit):
        return _grid_figure(fit.tie_models[0].connectivity, keys[0], keys[1], "Connectivity α")
    most = max(key.level.n_blocks for key in keys)
    if len(keys) == 1 and most <= _MOST_DISCS:
        figure = new_figure(theme.COLUMN_WIDTH + 1.2 * bool(keys[0].given), 3.6)
        panels = [figure.subplots()]
    elif len(keys) == 2 and most <= _MOST_DISCS and not any(key.given for key in keys):
        figure = new_figure(theme.PAGE_WIDTH, 3.0)
        panels = figure.subplots(1, 3, width_ratios=[3, 2, 3])
    else:
        heights = [block_grid.side_length(key.level.n_blocks) + 0.9 for key in keys]
        ratios = [3, 2] if keys[1:] else [3]
        figure = new_figure(max(heights) * sum(ratios) / 3, sum(heights))
        grid = figure.add_gridspec(
            len(keys), len(ratios), width_ratios=ratios, height_ratios=heights
        )
        panels = [figure.add_subplot(grid[place]) for place in range(2 * len(keys) - 1)]
    for axes, key, model in zip(panels[::2], keys, fit.tie_models, strict=True):
        if key.level.n_blocks <= _MOST_DISCS:
            _draw_level(axes, key, model.connectivity, model.network.directed)
        else:
            label = "α, from row to column" if model.network.directed else "α"
            block_grid.draw_between(axes, model.connectivity, key, key, label)
        axes.set_title(f"{key.title}: connectivity α")
    for axes, lower, upper in zip(panels[1::2], keys, keys[1:], strict=False):
        _draw_mixing(axes, lower, upper)
    return figure


@themed
def plot_values(
    fit: "BlockFit", names: Sequence[str] | None = None, level: int = 0, *, block_names: Any = None
) -> Figure:
    """The median value of a weighted tie between each two blocks of one network."""
    keys, networks = keys_of(fit, names, block_names), networks_of(fit)
    if whole_number("level", level, 0) >= len(networks) or networks[level].values is None:
        raise InputError(f"The fit has no weighted ties on level {level}.")
    rows, columns = keys[level], keys[level + is_two_mode(fit)]
    return _grid_figure(networks[level].values.to_numpy(), rows, columns, "Median value of a tie")


def _grid_figure(cells: np.ndarray, rows: Key, columns: Key, label: str) -> Figure:
    height, width = map(block_grid.side_length, cells.shape)
    figure = new_figure(width + 1, height + 1.2)
    axes = figure.subplots()
    block_grid.draw_between(axes, cells, rows, columns, label)
    axes.set(ylabel=f"{rows.title}: block", xlabel=f"{columns.title}: block")
    return figure


def _draw_level(axes: Axes, key: Key, rates: np.ndarray, directed: bool) -> None:
    count = len(rates)
    angles = np.pi / 2 - 2 * np.pi * (key.places - 0.5 * (count % 2 == 0)) / count
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    centres = outward * (count > 1)
    sizes = key.level.sizes.to_numpy()
    largest = min(0.3, 2.4 / count)
    radii = largest * np.sqrt(np.maximum(sizes / sizes.max(), 0.2))
    strongest = rates.max() if rates.max() > 1e-9 else 1.0
    numbered = count * (count - 1) // (1 if directed else 2) <= _MOST_NUMBERED_LINES

    discs = [
        Circle(centre, radius, facecolor=colour(block), edgecolor="white", zorder=3)
        for block, (centre, radius) in enumerate(zip(centres, radii, strict=True))
    ]
    for block, disc in enumerate(discs):
        axes.add_patch(disc)
        axes.text(
            centres[block, 0],
            centres[block, 1],
            str(block),
            color="white",
            weight="bold",
            ha="center",
            va="center",
            fontsize=8,
        )
    shown = rates >= _FAINTEST * strongest
    for sender, receiver in np.argwhere(shown if directed else np.triu(shown)):
        rate = rates[sender, receiver]
        width = _WIDEST * rate / strongest * min(1, 8 / count)
        start, end = centres[sender], centres[receiver]
        if sender == receiver:
            loop = start + outward[sender] * (radii[sender] + 0.2 * largest)
            axes.add_patch(
                Circle(loop, 0.6 * largest, fill=False, color=_TIE_COLOUR, linewidth=width)
            )
            spot = loop + np.array([0, np.sign(outward[sender, 1] + 0.01) * (0.6 * largest + 0.16)])
        else:
            bend = 0.22 if directed else 0.0
            head = f"simple,tail_width={width},head_width={2 * width + 3},head_length={width + 5}"
            arrow = FancyArrowPatch(
                start,
                end,
                patchA=discs[sender],
                patchB=discs[receiver],
                connectionstyle=f"arc3,rad={bend}",
                arrowstyle=head if directed else "-",
                linewidth=0 if directed else width,
                color=_TIE_COLOUR,
                shrinkA=0,
                shrinkB=1 if directed else 0,
            )
            axes.add_patch(arrow)
            # Off the middle, so that the numbers on two crossing lines do not meet.
            along = (
                0.3 if count == 4 and abs(key.places[sender] - key.places[receiver]) == 2 else 0.5
            )
            side = np.array([end[1] - start[1], start[0] - end[0]])
            spot = start + along * (end - start) + 2 * along * (1 - along) * bend * side
        if numbered:
            backing = {"boxstyle": "round,pad=0.12", "facecolor": "white", "linewidth": 0}
            axes.text(
                spot[0],
                spot[1],
                f"{rate:.2g}",
                fontsize=6.5,
                ha="center",
                va="center",
                bbox=backing,
            )

    reach = np.abs(outward).max() * (1 + 1.8 * largest + (0.25 if numbered else 0.05))
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", anchor="N")
    axes.set_axis_off()
    line = Line2D([], [], color=_TIE_COLOUR, linewidth=_WIDEST * min(1, 8 / count))
    scale = f"α = {strongest:.2g}; none drawn below {_FAINTEST * strongest:.1g}"
    axes.legend([line], [scale], loc="upper center", bbox_to_anchor=(0.5, 0.02), fontsize=6.5)
    if key.given:
        axes.add_artist(axes.get_legend())  # type: ignore[arg-type]
        named = sorted(key.given)
        dots = [Line2D([], [], marker="o", ms=7, ls="", color=colour(block)) for block in named]
        labels = [f"{block}  {key.name(block)}" for block in named]
        axes.legend(dots, labels, loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)


def _draw_mixing(axes: Axes, lower: Key, hosts: Key) -> None:
    """Each upper block as a bar, divided among the blocks of its members, or else a grid."""
    mixing = lower.level.mixing_matrix  # type: ignore[attr-defined]
    axes.set(title="Mixing γ", xlabel=f"Block of {hosts.title}")
    if max(mixing.shape) > _MOST_DISCS:
        block_grid.draw_grid(axes, mixing, lower, hosts, "Share of the column", Normalize(0))
        axes.set_ylabel(f"Block of {lower.title}")
        return
    mixing = mixing[:, hosts.level.order]
    upper, tops = np.arange(mixing.shape[1]), mixing.cumsum(axis=0)
    for block, (shares, top) in enumerate(zip(mixing, tops, strict=True)):
        axes.bar(
            upper, shares, 0.8, top - shares, color=colour(block), edgecolor="white", linewidth=0.4
        )
        for column in upper[shares > 0.08]:
            middle = top[column] - shares[column] / 2
            axes.text(
                column, middle, str(block), color="white", fontsize=6.5, ha="center", va="center"
            )
    axes.set(ylim=(0, 1), ylabel=f"Share in each block of {lower.title}")
    block_grid.name_blocks(axes.xaxis, hosts)
