"""Zip plots (Morris, White and Crowther, 2019): every replicate's interval, ranked by its miss."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import GREY, INK, PALETTE, themed
from affinet.study.figures.view import View, add_legend, any_of, panel_grid, rows_at
from affinet.study.performance import COVERAGE, interval
from affinet.study.scores import COVERED, ERROR
from affinet.study.scoring import LOWER, SE, UPPER

# More intervals than this cannot be told apart, so evenly spaced ones stand for them.
MOST_DRAWN = 500


@themed
def draw(view: View) -> Figure:
    pattern = any_of([ERROR, COVERED, SE, LOWER, UPPER]) + any_of(view.measures)
    values = view.read("replicates", pattern)
    coverage = view.performance(*(COVERAGE + parameter for parameter in view.measures))
    strips = list(itertools.product(view.facets, view.measures))
    figure, panels = panel_grid(len(strips), len(view.methods), sharex="row", sharey=True)
    drawn = []
    for row, (facet, parameter) in zip(panels, strips, strict=True):
        for panel, method in zip(row, view.methods, strict=True):
            drawn.append(_intervals(rows_at(values, facet, method=method), parameter))
            _draw_zip(panel, drawn[-1])
            share = rows_at(coverage, facet, method=method, measure=COVERAGE + parameter)
            for lower, upper in share[["mc_lower", "mc_upper"]].dropna().to_numpy():
                text = "95% interval of the coverage"
                panel.axhspan(lower, upper, color=PALETTE[4], alpha=0.3, lw=0, label=text)
            panel.set_xlabel(f"{view.text(parameter)}: interval − truth")
        row[0].set_ylabel(f"{view.title(facet)}\nCentile of the miss".strip())
    for panel, method in zip(panels[0], view.methods, strict=True):
        panel.set_title(view.text(method))
    view.required(pd.concat(drawn), "intervals")
    add_legend(figure)
    return figure


def _intervals(rows: pd.DataFrame, parameter: str) -> pd.DataFrame:
    """Those that cover first, by the error as a share of the way to the end on the truth's side."""
    found = []
    for cells in rows.pivot(index="replicate", columns="measure", values="value").to_dict(
        "records"
    ):
        measures = {name: value for name, value in cells.items() if not np.isnan(value)}
        if ERROR + parameter in measures and (ends := interval(measures, parameter)):
            error = measures[ERROR + parameter]
            reach = abs(error - ends[error < 0])
            found.append((*ends, not ends[0] <= 0 <= ends[1], abs(error) / reach if reach else 0))
    frame = pd.DataFrame(found, columns=["lower", "upper", "misses", "distance"])
    return frame.sort_values(["misses", "distance"], ignore_index=True)


def _draw_zip(panel: Axes, intervals: pd.DataFrame) -> None:
    count = len(intervals)
    shown = intervals.assign(centile=(np.arange(count) + 0.5) / max(count, 1))
    shown = shown.iloc[np.linspace(0, count - 1, min(count, MOST_DRAWN)).round().astype(int)]
    # An interval that is open at one end runs off the panel.
    ends = shown[["lower", "upper"]].to_numpy(float)
    reach = 1.05 * np.abs(ends[np.abs(ends) < np.finfo(float).max / 2]).max(initial=0)
    width = float(np.clip(70 / max(len(shown), 1), 0.25, 1.2))
    for misses, colour, text in (False, GREY, "Covers"), (True, PALETTE[1], "Misses"):
        part = (shown["misses"] == misses).to_numpy()
        lower, upper = ends[part].clip(-reach, reach).T
        panel.hlines(shown["centile"][part], lower, upper, colors=colour, lw=width)
        panel.plot([], [], color=colour, label=text)
    panel.axvline(0, color=INK, linewidth=0.6)
    panel.axhline(0.95, color=INK, linestyle=":", linewidth=0.9)
    panel.set(ylim=(0, 1.02), yticks=[0.05, 0.5, 0.95])
