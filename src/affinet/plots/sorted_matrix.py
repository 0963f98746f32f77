"""A matrix drawn with its rows and columns sorted into groups, at any size."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from scipy import sparse

from affinet.data.matrices import entry_rows
from affinet.plots.theme import GREY, INK, PALETTE, literal

# Beyond this, neighbouring nodes share a pixel, which shows their mean.
MOST_PIXELS = 300
MOST_LABELS = 45

UNOBSERVED = "#f6e3b4"
NEGATIVE = PALETTE[1]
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

    def middles(self, wanted: Collection[int] = ()) -> dict[int, float]:
        """The middles of groups whose names would not collide: ``wanted``, then the widest."""
        chosen: dict[int, float] = {}
        sizes, room = np.bincount(self.groups), len(self.labels) / MOST_LABELS
        for group in sorted(self.spans, key=lambda group: (group not in wanted, -sizes[group])):
            middle = sum(self.spans[group]) / 2
            if all(abs(middle - other) >= room for other in chosen.values()):
                chosen[group] = middle
        return dict(sorted(chosen.items()))

    def borders(self) -> list[int]:
        """Where one group ends and another starts."""
        return [start for start, _ in self.spans.values()][1:]


def pooled(matrix: sparse.csr_array, rows: Side, columns: Side) -> np.ndarray:
    """The mean value in each pixel."""
    cells = np.outer(rows.pixel_sizes, columns.pixel_sizes)
    pixel = rows.pixels[entry_rows(matrix)] * cells.shape[1] + columns.pixels[matrix.indices]
    return np.bincount(pixel, matrix.data, cells.size).reshape(cells.shape) / cells


def draw_matrix(
    axes: Axes, means: np.ndarray, unobserved: np.ndarray | None, rows: Side, columns: Side
) -> float:
    """Shade the pixels and rule off the groups. Returns the value that is drawn darkest."""
    sizes = abs(means)
    darkest = float(np.quantile(sizes[sizes > 0], 0.99)) if means.any() else 1.0
    depths = np.minimum(sizes / darkest, 1)
    if means.shape != (len(rows.labels), len(columns.labels)):
        # Pooled densities are skewed: in proportion, only the hubs would show.
        depths = np.sqrt(depths)
    inks = np.where(means[..., None] < 0, to_rgb(NEGATIVE), to_rgb(INK))
    image = 1 - depths[..., None] * (1 - inks)
    if unobserved is not None:
        image *= 1 - np.minimum(unobserved, 1)[..., None] * (1 - np.array(to_rgb(UNOBSERVED)))
    height, width = len(rows.labels), len(columns.labels)
    axes.imshow(image, extent=(0, width, height, 0), aspect="auto", interpolation="none")
    # Many rules would hide the ties.
    count = max(len(rows.spans), len(columns.spans))
    rule: dict[str, Any] = {"color": GREY, "linewidth": 0.5 * min(1, 15 / count)}
    axes.hlines(rows.borders(), 0, width, **rule)
    axes.vlines(columns.borders(), 0, height, **rule)
    axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(height, 0))
    axes.spines[:].set(visible=True, color=GREY)
    return darkest


def name_nodes(axes: Axes, side: Side, edge: str, most: int = MOST_LABELS, gap: int = 3) -> None:
    """Write the labels along the ``"right"`` or ``"bottom"`` edge, if they are few enough."""
    if len(side.labels) > most:
        return
    upright = edge == "right"
    frame = axes.get_yaxis_transform() if upright else axes.get_xaxis_transform()
    for position, label in enumerate(side.labels[side.order]):
        axes.annotate(
            literal(label, 20),
            (1, position + 0.5) if upright else (position + 0.5, 0),
            xytext=(gap, 0) if upright else (0, -gap),
            xycoords=frame,
            textcoords="offset points",
            ha="left" if upright else "center",
            va="center" if upright else "top",
            rotation=0 if upright else 90,
            fontsize=6.5,
        )
