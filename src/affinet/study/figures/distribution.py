"""How each measure varies over the replicates, method beside method."""

import itertools

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import GREY, INK, literal, themed
from affinet.study.exhibit import TIME
from affinet.study.figures.view import (
    SHORTEST,
    View,
    add_legend,
    any_of,
    grid_of_facets,
    label_seconds,
    rows_at,
)
from affinet.study.performance import TROUBLES


@themed
def draw(view: View) -> Figure:
    values, facets = view.required(_values(view), "values by replicate"), view.facets
    figure, panels = grid_of_facets(view, len(view.measures))
    places = itertools.product(view.measures, facets)
    for index, (panel, (measure, facet)) in enumerate(zip(panels.flat, places, strict=True)):
        _draw_boxes(panel, view, rows_at(values, facet, measure=measure), measure)
        panel.set_title(view.title(facet))
        if first := index % len(facets):
            share = panel.sharey if "x" in view.settings else panel.sharex
            share(panels.flat[index - first])
        if index % panels.shape[1] and (len(facets) > 1 or "x" not in view.settings):
            panel.set_ylabel("")
            panel.tick_params(labelleft=False)
    for axis in (axis for panel in panels.flat for axis in (panel.xaxis, panel.yaxis)):
        if axis.get_scale() == "log":
            label_seconds(axis)
    add_legend(figure)
    return figure


def _values(view: View) -> pd.DataFrame:
    """replicates.csv lists a trouble only where it happened, and has no times."""
    values = view.read("replicates", any_of(view.measures))
    parts = [values[~values["measure"].isin(TROUBLES)]]
    keys = [*view.design.factors, "replicate", "method"]
    for measure in view.measures:
        if measure == TIME:
            fits = view.read("timings")
            parts.append(fits[keys].assign(measure=TIME, value=fits[TIME].clip(SHORTEST)))
        elif measure in TROUBLES:
            fits = view.read("timings")[keys].assign(measure=measure)
            parts.append(fits.merge(values, "left").fillna({"value": 0}))
    return pd.concat(parts, ignore_index=True).astype({"value": float})


def _draw_boxes(panel: Axes, view: View, rows: pd.DataFrame, measure: str) -> None:
    """Letter-value plots: boxes to the quartiles, then to the eighths, and so on into the tails.

    Along a factor they stand upright. Without one they lie beside the methods' names.
    """
    # It takes a second to import, which studies without this kind of figure need not spend.
    import seaborn

    x = view.settings.get("x")
    groups = view.levels[x] if x else view.methods
    values, names = (panel.yaxis, panel.xaxis) if x else (panel.xaxis, panel.yaxis)
    if len(rows):
        seaborn.boxenplot(
            rows,
            **({"x": x, "y": "value"} if x else {"x": "value", "y": "method"}),
            order=groups,
            hue="method",
            hue_order=view.methods,
            palette={method: view.colour(method) for method in view.methods},
            dodge=bool(x),
            gap=0.15,
            log_scale=measure == TIME,
            saturation=1,
            linewidth=0.3,
            linecolor=INK,
            line_kws={"linewidth": 1, "color": "white"},
            flier_kws={"s": 3, "linewidth": 0.4},
            legend=False,
            ax=panel,
        )
    texts = [literal(view.labels.level(group)) if x else view.text(group) for group in groups]
    names.set_ticks(range(len(groups)), texts)
    names.set_label_text(view.text(x) if x else "")
    values.set_label_text(view.text(view.settings.get("y_label", measure)))
    values.grid(True)
    panel.set_axisbelow(True)
    if "y_line" in view.settings:
        line = panel.axhline if x else panel.axvline
        line(view.settings["y_line"], color=GREY, linestyle=":", linewidth=0.9)
    for method in view.methods if x else ():
        panel.plot([], [], "s", color=view.colour(method), label=view.text(method))
