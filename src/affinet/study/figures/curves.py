"""Each method's mean along one factor, in a panel for each measure and each other factor."""

import itertools
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import GREY, literal, themed
from affinet.study.design import Point
from affinet.study.exhibit import TIME
from affinet.study.figures.view import (
    LINES,
    View,
    add_legend,
    grid_of_facets,
    label_seconds,
    ring_failures,
    rows_at,
)


@themed
def draw(view: View) -> Figure:
    summary, facets, x = (
        view.required(view.performance(), "results"),
        view.facets,
        view.settings["x"],
    )
    groups = [view.measures] if view.settings["overlay"] else [[m] for m in view.measures]
    figure, panels = grid_of_facets(view, len(groups), sharex=True)
    columns = panels.shape[1]
    places = itertools.product(groups, facets)
    for index, (panel, (measures, facet)) in enumerate(zip(panels.flat, places, strict=True)):
        if first := index % len(facets):
            panel.sharey(panels.flat[index - first])
        for measure, line in zip(measures, itertools.cycle(LINES)):
            _draw_methods(panel, view, rows_at(summary, facet, measure=measure), measure, line)
            _draw_published(panel, view, facet, measure)
        if index % columns == 0 or len(facets) == 1:
            panel.set_ylabel(view.text(view.settings.get("y_label", measures[0])))
        else:
            panel.tick_params(labelleft=False)
        if measures is groups[0] or len(facets) > columns:
            panel.set_title(view.title(facet))
        if measures == [TIME]:
            panel.set_yscale("log")
        _draw_guides(panel, view)
    for panel in panels[-1]:
        panel.set_xlabel(view.text(x))
    for panel in panels.flat:
        if panel.get_yscale() == "log":
            label_seconds(panel.yaxis)
    add_legend(figure)
    return figure


def _draw_methods(panel: Axes, view: View, rows: pd.DataFrame, measure: str, line: str) -> None:
    positions = _positions(view)
    for rank, method in enumerate(view.methods):
        curve = rows[rows["method"] == method].set_index(view.settings["x"])
        if curve.empty:
            continue
        curve = curve.reindex(positions.index)
        mean, band = curve["estimate"], curve[["mc_lower", "mc_upper"]]
        band = band.clip(*view.settings.get("y_range", ()))
        names = [method] if len(view.methods) > 1 else []
        names += [measure] if view.settings["overlay"] else []
        # The first method is on top, and thinner, so that one that equals it still shows.
        style: dict[str, Any] = {"color": view.colour(method), "zorder": 3 - rank / 100}
        panel.fill_between(positions, *band.to_numpy().T, alpha=0.18, lw=0, **style)
        panel.plot(
            positions,
            mean,
            linestyle=line,
            linewidth=1.6 if rank else 1.1,
            marker="o" if len(positions) < 8 else None,
            label=", ".join(map(view.text, names)),
            **style,
        )
        ring_failures(panel, curve, positions, mean, style["color"])


def _draw_published(panel: Axes, view: View, facet: Point, measure: str) -> None:
    """A series that the config compares with several methods takes the first one's colour."""
    x, positions = view.settings["x"], _positions(view)
    drawn = set()
    for method in view.methods:
        series = tuple(
            (positions[number.at[x]], number.value)
            for number in view.published
            if (number.method, number.measure, number.baseline) == (method, measure, "")
            and number.at.get(x) in positions
            and number.at.items() <= (facet | {x: number.at[x]}).items()
        )
        if series and series not in drawn:
            drawn.add(series)
            text = f"{literal(view.labels(method), 60)}, published"
            panel.plot(*zip(*series, strict=True), "x", color=view.colour(method), label=text, ms=4)


def _draw_guides(panel: Axes, view: View) -> None:
    positions = _positions(view)
    if view.settings["log_x"]:
        panel.set_xscale("log")
        panel.minorticks_off()
    if view.settings["log_x"] or not _is_numeric(view):
        panel.set_xticks(positions, [literal(view.labels.level(x)) for x in positions.index])
    elif (positions % 1 == 0).all():
        panel.locator_params(axis="x", integer=True)
    for key, draw_line in ("x_line", panel.axvline), ("y_line", panel.axhline):
        if key in view.settings:
            draw_line(view.settings[key], color=GREY, linestyle=":", linewidth=0.9)
    if "y_range" in view.settings:
        low, high = view.settings["y_range"]
        panel.set_ylim(low - (high - low) / 25, high + (high - low) / 25)
    panel.grid(axis="y")
    panel.set_axisbelow(True)


def _positions(view: View) -> pd.Series:
    """Where each level of the horizontal factor goes, from left to right."""
    x = view.settings["x"]
    levels = view.levels[x]
    places = map(view.design.factors[x].get, levels) if _is_numeric(view) else range(len(levels))
    return pd.Series(list(places), levels, float).sort_values()


def _is_numeric(view: View) -> bool:
    return all(type(v) in (int, float) for v in view.design.factors[view.settings["x"]].values())
