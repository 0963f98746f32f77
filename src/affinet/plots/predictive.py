"""The data beside datasets simulated from a fit."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from affinet.plots import theme
from affinet.plots.theme import literal, new_figure, themed

if TYPE_CHECKING:
    from affinet.predictive import Check, Comparison

_SIMULATED, _MISFIT = theme.PALETTE[5], theme.PALETTE[1]
_MOST_BINS = 25
# A line through more points would hide the band.
_MOST_JOINED = 100


@themed
def plot_check(check: "Check") -> Figure:
    """A panel for each statistic of ``fit.check()``. Those that the model misses are marked."""
    count, misfits = len(check.comparisons), check.misfits
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = new_figure(max(theme.COLUMN_WIDTH, theme.PAGE_WIDTH * columns / 3), 0.3 + 1.9 * rows)
    grid = figure.add_gridspec(rows, columns)
    for place, (name, comparison) in enumerate(check.comparisons.items()):
        axes = figure.add_subplot(grid[place])
        (_draw_curve if comparison.is_curve else _draw_number)(axes, comparison)
        missed = name in misfits
        title = f"{literal(name, 40)}\n{'missed, ' if missed else ''}p = {comparison.p_value:.2g}"
        axes.set_title(title, fontsize=8, color=_MISFIT if missed else theme.INK)
        axes.set(xlabel=comparison.x_label, ylabel=comparison.y_label)
    keys = [
        Line2D([], [], color=theme.INK, label="Data"),
        Patch(color=_SIMULATED, alpha=0.6, linewidth=0, label="Simulated (a band holds 95%)"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
    return figure


def _draw_curve(axes: Axes, comparison: "Comparison") -> None:
    x = np.arange(1, len(comparison.observed) + 1) if comparison.x is None else comparison.x
    if len(x) == 1:
        axes.vlines(x, *comparison.band, color=_SIMULATED, alpha=0.6, linewidth=8)
    axes.fill_between(x, *comparison.band, color=_SIMULATED, alpha=0.6, linewidth=0)
    if len(x) > _MOST_JOINED:
        axes.plot(x, comparison.observed, ".", c=theme.INK, ms=2, mew=0)
    else:
        axes.plot(x, comparison.observed, "o-" if len(x) <= 30 else "-", c=theme.INK, lw=1, ms=2)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=np.asarray(x).dtype.kind in "iu"))
    if comparison.log_x:
        axes.set_xscale("log")
    if comparison.log:
        axes.set_yscale("symlog", linthresh=1)
        axes.set_ylim(bottom=0)


def _draw_number(axes: Axes, comparison: "Comparison") -> None:
    values = comparison.simulated
    bins = np.histogram_bin_edges(values, _MOST_BINS)
    if np.all(values == np.round(values)):
        # Equal bins of whole numbers must each hold as many of them.
        width = math.ceil((np.ptp(values) + 1) / _MOST_BINS)
        bins = np.arange(values.min() - 0.5, values.max() + width, width)
    axes.hist(values, bins.tolist(), color=_SIMULATED, alpha=0.6)
    axes.axvline(comparison.observed, color=theme.INK)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)
