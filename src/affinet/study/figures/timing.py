"""What each method's accuracy costs in CPU time."""

import itertools
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import literal, themed
from affinet.study.exhibit import TIME
from affinet.study.figures import distribution
from affinet.study.figures.view import (
    SHORTEST,
    View,
    add_legend,
    grid_of_facets,
    label_seconds,
    margins,
    ring_failures,
    rows_at,
)

MARKERS = "osD^vP"


@themed
def draw(view: View) -> Figure:
    """With no measure to set against them, it shows how the times vary."""
    if view.measures in ([], [TIME]):
        return distribution.draw(replace(view, settings=view.settings | {"measures": [TIME]}))
    results, facets = view.required(view.performance(), "results"), view.facets
    times = view.performance(TIME)
    figure, panels = grid_of_facets(view, len(view.measures), sharex=True)
    places = itertools.product(view.measures, facets)
    for index, (panel, (measure, facet)) in enumerate(zip(panels.flat, places, strict=True)):
        if first := index % len(facets):
            panel.sharey(panels.flat[index - first])
        _draw_methods(panel, view, rows_at(results, facet, measure=measure), rows_at(times, facet))
        panel.set(xscale="log", title=view.title(facet))
        panel.grid()
        if index % panels.shape[1] == 0 or len(facets) == 1:
            panel.set_ylabel(view.text(view.settings.get("y_label", measure)))
        if "y_range" in view.settings:
            low, high = view.settings["y_range"]
            panel.set_ylim(low - (high - low) / 25, high + (high - low) / 25)
    for panel in panels[-1]:
        panel.set_xlabel(view.text(TIME))
        label_seconds(panel.xaxis)
    add_legend(figure)
    return figure


def _draw_methods(panel: Axes, view: View, results: pd.DataFrame, times: pd.DataFrame) -> None:
    """A line joins a method's points along the factor ``x``, and its ends name their levels."""
    keys = [*view.design.factors, "method"]
    for method, marker in zip(view.methods, itertools.cycle(MARKERS)):
        if len(rows := results[results["method"] == method]):
            spent = rows[keys].merge(times)
            x, y = spent["estimate"].clip(SHORTEST).to_numpy(), rows["estimate"].to_numpy()
            colour = view.colour(method)
            panel.errorbar(x, y, margins(rows), margins(spent), "none", ecolor=colour, lw=0.6)
            panel.plot(x, y, marker=marker, ms=3, lw=0.8, color=colour, label=view.text(method))
            ring_failures(panel, rows, x, y, colour)
            if "x" in view.settings:
                for end in sorted({0, len(rows) - 1}):
                    text = literal(
                        view.labels.point(rows.iloc[end][[view.settings["x"]]].to_dict())
                    )
                    offset: dict[str, Any] = {"xytext": (4, 2), "textcoords": "offset points"}
                    panel.annotate(text, (x[end], y[end]), fontsize=6, color=colour, **offset)
