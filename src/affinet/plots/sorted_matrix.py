"""A matrix drawn with its rows and columns sorted into groups, at any size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from scipy import sparse

from affinet.data.matrices import entry_rows
from affinet.plots.theme import GREY, INK, colour, literal

# Beyond this, neighbouring nodes share a pixel, which shows their mean.
MOST_PIXELS = 300
MOST_LABELS = 45

UNOBSERVED = "#f6e3b4"
SHADES = LinearSegmentedColormap.from_list("ties", ["white", INK])


@dataclass(frozen=True)
class Side:
    """The rows or the columns: each one's label, its group, and its rank within the group."""

    labels: pd.Index
    groups: np.ndarray
    rank: np.ndarray

    @cached_property
    def order(self) -> np.ndarray:
        return np.lexsort((self.rank, self.groups))

    @cached_property
    def pixels(self) -> np.ndarray:
        """The pixel that each row falls in."""
        size = len(self.labels)
        # Pooling a few nodes unevenly would draw stripes, so a larger side pools many.
        count = size if size <= 2 * MOST_PIXELS else min(MOST_PIXELS, size // 8)
        pixels = np.empty(size, dtype=np.int32)
        pixels[self.order] = np.arange(size) * count // size
        return pixels

    @cached_property
    def pixel_sizes(self) -> np.ndarray:
        return np.bincount(self.pixels)

    @cached_property
    def spans(self) -> dict[int, tuple[int, int]]:
        """Where each occupied group starts and ends."""
        sizes = np.bincount(self.groups)
        ends = sizes.cumsum()
        return {
            int(group): (ends[group] - sizes[group], ends[group]) for group in sizes.nonzero()[0]
        }

    def middles(self) -> dict[int, float]:
        """The middle of each group that is wide enough to name."""
        return {
            group: (start + end) / 2
            for group, (start, end) in self.spans.items()
            if end - start >= len(self.labels) / 45
        }


def pooled(matrix: sparse.csr_array, rows: Side, columns: Side) -> np.ndarray:
    """The mean value in each pixel."""
    cells = np.outer(rows.pixel_sizes, columns.pixel_sizes)
    pixel = rows.pixels[entry_rows(matrix)] * cells.shape[1] + columns.pixels[matrix.indices]
    return np.bincount(pixel, matrix.data, cells.size).reshape(cells.shape) / cells


def draw_matrix(
    axes: Axes, means: np.ndarray, unobserved: np.ndarray | None, rows: Side, columns: Side
) -> float:
    """Shade the pixels and rule off the groups. Returns the value that is drawn darkest."""
    darkest = float(np.quantile(means[means > 0], 0.99)) if means.any() else 1.0
    image = SHADES(means / darkest)[..., :3]
    if unobserved is not None:
        image *= 1 - np.minimum(unobserved, 1)[..., None] * (1 - np.array(to_rgb(UNOBSERVED)))
    height, width = len(rows.labels), len(columns.labels)
    axes.imshow(image, extent=(0, width, height, 0), aspect="auto", interpolation="none")
    rule: dict[str, Any] = {"color": GREY, "linewidth": 0.5}
    axes.hlines([start for start, _ in rows.spans.values()][1:], 0, width, **rule)
    axes.vlines([start for start, _ in columns.spans.values()][1:], 0, height, **rule)
    axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(height, 0))
    axes.spines[:].set(visible=True, color=GREY)
    return darkest


def mark_blocks(axes: Axes, side: Side, edge: str) -> None:
    """A coloured strip along the ``"left"`` or ``"top"`` edge, named where there is room."""
    left = edge == "left"
    frame = axes.get_yaxis_transform() if left else axes.get_xaxis_transform()
    for group, span in side.spans.items():
        line = ([0, 0], span) if left else (span, [1, 1])
        axes.plot(
            *line,
            transform=frame,
            color=colour(group),
            linewidth=7,
            solid_capstyle="butt",
            clip_on=False,
            zorder=-1,
        )
    middles = side.middles()
    axis: Any = axes.yaxis if left else axes.xaxis
    axis.set_ticks(list(middles.values()), list(map(str, middles)))
    axis.set_ticks_position("left" if left else "top")
    axis.set_tick_params(length=0, pad=5.5)


def name_nodes(axes: Axes, side: Side, edge: str, most: int = MOST_LABELS) -> None:
    """Write the labels along the ``"right"`` or ``"bottom"`` edge, if they are few enough."""
    if len(side.labels) > most:
        return
    upright = edge == "right"
    frame = axes.get_yaxis_transform() if upright else axes.get_xaxis_transform()
    for position, label in enumerate(side.labels[side.order]):
        axes.annotate(
            literal(label, 20),
            (1, position + 0.5) if upright else (position + 0.5, 0),
            xytext=(3, 0) if upright else (0, -3),
            xycoords=frame,
            textcoords="offset points",
            ha="left" if upright else "center",
            va="center" if upright else "top",
            rotation=0 if upright else 90,
            fontsize=6.5,
        )
