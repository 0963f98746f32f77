"""The methods side by side, and below them their paired differences."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import GREY, INK, themed
from affinet.study.design import Point
from affinet.study.figures.view import (
    LEGEND_HEIGHT,
    View,
    add_legend,
    margins,
    panel_grid,
    ring_failures,
    rows_at,
)


@themed
def draw(view: View) -> Figure:
    tables = [view.required(view.performance(), "results"), view.performance(paired=True)]
    strips = [(table, facet) for facet in view.facets for table in tables if len(table)]
    figure, panels = panel_grid(max(len(strips), 1), len(view.measures), sharey="row")
    figure.set_figheight(figure.get_figheight() + LEGEND_HEIGHT)
    for row, (table, facet) in zip(panels, strips, strict=False):
        pairs = list(dict.fromkeys(zip(table["method"], table["baseline"], strict=True)))
        names = ["\n− ".join(map(view.text, filter(None, pair))) for pair in pairs]
        row[0].set_yticks(range(len(pairs)), names)
        row[0].set_ylim(len(pairs) - 0.5, -0.5)
        for panel, measure in zip(row, view.measures, strict=True):
            for position, (method, baseline) in enumerate(pairs):
                rows = rows_at(table, facet, measure=measure, method=method, baseline=baseline)
                _draw_interval(panel, view, position, rows, facet)
            is_paired = table is tables[1]
            if is_paired:
                panel.axvline(0, color=GREY, linestyle=":", linewidth=0.9)
            panel.set_xlabel(("Paired difference in " if is_paired else "") + view.text(measure))
            panel.set_title(view.title(facet))
            panel.tick_params(axis="y", length=0)
            panel.locator_params(axis="x", nbins=5)
            panel.grid(axis="x")
    add_legend(figure)
    return figure


def _draw_interval(panel: Axes, view: View, y: int, rows: pd.DataFrame, facet: Point) -> None:
    for ours in rows.to_dict("records"):
        colour = view.colour(ours["method"])
        panel.errorbar(ours["estimate"], y, xerr=margins(rows), fmt="o", color=colour, zorder=3)
        ring_failures(panel, rows, rows["estimate"], [y], colour)
        for number in view.published:
            same = number[:3] == (ours["method"], ours["baseline"], ours["measure"])
            if same and number.at == facet:
                panel.plot(number.value, y, "x", color=INK, ms=5, label="Published", zorder=4)
