"""Tables of blocks as shaded grids, with each level's hierarchy beside them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from scipy.cluster.hierarchy import DisjointSet

from affinet.plots.block_keys import Key
from affinet.plots.sorted_matrix import NEGATIVE, SHADES
from affinet.plots.theme import GREY, INK

# In inches: the height that the smallest label needs.
LINE = 0.075
MOST_LINES = 160
# Rates below this share of the largest are drawn white.
_FAINTEST = 1e-4
_WIDE, _MOST_WRITTEN = 30, 8
_SIGNED = LinearSegmentedColormap.from_list("signs", [NEGATIVE, "white", INK])


def side_length(n_blocks: int) -> float:
    """Inches enough to name every block, up to a poster's size."""
    return max(3.2, LINE * min(n_blocks, MOST_LINES))


def draw_between(axes: Axes, cells: np.ndarray, rows: Key, columns: Key, label: str) -> None:
    """Rates or values. Wide ranges are shaded by their logarithms, and signs in two colours."""
    largest = abs(cells).max() if abs(cells).max() > 1e-9 else 1.0
    smallest = max(np.quantile(cells, 0.1), _FAINTEST * largest)
    norm = Normalize(-largest if cells.min() < 0 else 0, largest)
    if cells.min() >= 0 and largest > _WIDE * smallest and max(cells.shape) > _MOST_WRITTEN:
        norm = LogNorm(smallest, largest, clip=True)
    draw_grid(axes, cells, rows, columns, label, norm)
    draw_hierarchy(axes.inset_axes((1.005, 0, 0.1, 1)), rows, upright=True)
    if columns is not rows:
        draw_hierarchy(axes.inset_axes((0, 1.005, 1, 0.1)), columns, upright=False)


def draw_grid(
    axes: Axes, cells: np.ndarray, rows: Key, columns: Key, label: str, norm: Normalize
) -> None:
    ordered = cells[np.ix_(rows.level.order, columns.level.order)]
    shades = (_SIGNED if cells.min() < 0 else SHADES).with_extremes(bad="white")
    image = axes.imshow(ordered, shades, norm, aspect="auto", interpolation="none")
    if max(cells.shape) <= _MOST_WRITTEN:
        for (row, column), value in np.ndenumerate(ordered):
            ink = "white" if abs(value) > 0.55 * abs(cells).max() else INK
            text = f"{value:.2g}" if abs(value) < 10 or abs(value) > 1e5 else f"{value:,.0f}"
            axes.text(column, row, text, color=ink, ha="center", va="center", fontsize=6)
    axes.spines[:].set(visible=True, color=GREY)
    name_blocks(axes.yaxis, rows)
    name_blocks(axes.xaxis, columns)
    axes.figure.colorbar(
        image, ax=axes, location="bottom", shrink=0.5, aspect=35, label=label, pad=0.02
    )


def name_blocks(axis: Any, key: Key) -> None:
    """Every block, or of too many, the named ones or else every so many."""
    order = key.level.order
    places = np.arange(0, len(order), -(-len(order) // MOST_LINES))
    if len(order) > MOST_LINES and 0 < len(key.given) <= MOST_LINES:
        places = key.places[list(key.given)]
    is_crowded = len(order) > 24
    turned = axis.axis_name == "x" and (is_crowded or bool(key.given))
    axis.set_ticks(places, [key.name(block) for block in order[places]], rotation=90 * turned)
    axis.set_tick_params(length=0, pad=2, labelsize=5 if is_crowded else 7)


def draw_hierarchy(axes: Axes, key: Key, upright: bool) -> None:
    """A merge stands at the logarithm of the groups left, which gives the last ones room."""
    count = key.level.n_blocks
    groups, tips = DisjointSet(range(count)), {b: (key.places[b], 0.0) for b in range(count)}
    forks, shades = [], []
    for done, (first, second) in enumerate(key.level.hierarchy.tolist(), 1):
        one, other = tips[groups[first]], tips[groups[second]]
        height = np.log(count / (count - done))
        forks.append(np.array([one, (one[0], height), (other[0], height), other]))
        is_family = key.families[first] == key.families[second]
        shades.append(
            key.colours[key.families == key.families[first]].min(0) if is_family else GREY
        )
        groups.merge(first, second)
        tips[groups[first]] = (one[0] + other[0]) / 2, height
    lines = [fork[:, ::-1] if upright else fork for fork in forks]
    axes.add_collection(LineCollection(lines, colors=shades, linewidths=0.7))
    along, across = (-0.5, count - 0.5), (0, 1.03 * np.log(max(count, 2)))
    axes.set(xlim=across, ylim=along[::-1]) if upright else axes.set(xlim=along, ylim=across)
    axes.set_axis_off()
