"""A block model as a small graph whose nodes are the blocks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from affinet.plots import theme
from affinet.plots.levels import level_names
from affinet.plots.theme import colour, new_figure, themed

if TYPE_CHECKING:
    from affinet.blockmodel.level import Level
    from affinet.blockmodel.result import ChainFit

# In points.
_WIDEST = 4.5
_TIE_COLOUR = "#555555"
# Connections weaker than this share of the level's strongest are left out.
_FAINTEST = 0.02
# More lines than this leave no room for their numbers.
_MOST_NUMBERED_LINES = 6


@themed
def plot_blocks(fit: "ChainFit", names: Sequence[str] | None = None) -> Figure:
    """Blocks sized by their nodes and joined by α, with the mixing γ between levels."""
    titles, n_levels = level_names(fit, names), len(fit.levels)
    if n_levels == 1:
        figure = new_figure(theme.COLUMN_WIDTH, 3.6)
        panels = [figure.subplots()]
    elif n_levels == 2:
        figure = new_figure(theme.PAGE_WIDTH, 3.0)
        panels = figure.subplots(1, 3, width_ratios=[3, 2, 3])
    else:
        figure = new_figure(5.0, 2.7 * n_levels)
        *panels, spare = figure.subplots(n_levels, 2, width_ratios=[3, 2]).ravel()
        spare.remove()
    for axes, level, title in zip(panels[::2], fit.levels, titles, strict=True):
        _draw_level(axes, level)
        axes.set_title(f"{title}: connectivity α")
    for number, axes in enumerate(panels[1::2]):
        _draw_mixing(axes, fit.levels[number], titles[number : number + 2])
    return figure


def _draw_level(axes: Axes, level: "Level") -> None:
    count, rates, directed = level.n_blocks, level.connectivity_matrix, level.network.directed
    angles = np.pi / 2 - 2 * np.pi * (np.arange(count) - 0.5 * (count % 2 == 0)) / count
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    centres = outward * (count > 1)
    sizes = np.bincount(level.blocks, minlength=count)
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
            fontsize=8 if count < 12 else 5,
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
            along = 0.3 if count == 4 and abs(sender - receiver) == 2 else 0.5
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
    key = f"α = {strongest:.2g}; none drawn below {_FAINTEST * strongest:.1g}"
    axes.legend([line], [key], loc="upper center", bbox_to_anchor=(0.5, 0.02), fontsize=6.5)


def _draw_mixing(axes: Axes, level: "Level", titles: Sequence[str]) -> None:
    """Each upper block as a bar, divided among the blocks of its members."""
    if (mixing := level.mixing_matrix) is None:
        return
    upper, tops = np.arange(mixing.shape[1]), mixing.cumsum(axis=0)
    for block, (shares, top) in enumerate(zip(mixing, tops, strict=True)):
        axes.bar(
            upper, shares, 0.8, top - shares, color=colour(block), edgecolor="white", linewidth=0.4
        )
        for column in upper[shares > 0.08] if len(upper) <= 10 else ():
            middle = top[column] - shares[column] / 2
            axes.text(
                column, middle, str(block), color="white", fontsize=6.5, ha="center", va="center"
            )
    axes.set(title="Mixing γ", ylim=(0, 1), xticks=upper[:: -(-len(upper) // 8)])
    axes.set(xlabel=f"Block of {titles[1]}", ylabel=f"Share in each block of {titles[0]}")
