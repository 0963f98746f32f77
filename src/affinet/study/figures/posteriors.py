"""Posterior densities pooled over replicates: a panel per parameter, a colour per cluster."""

import itertools
import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import INK, colour, themed
from affinet.study.figures.view import LINES, View, add_legend, any_of, panel_grid, rows_at


@themed
def draw(view: View) -> Figure:
    names, facets = rf"{any_of(view.measures)}(?:_\d+)?", view.facets
    draws = view.required(view.read("draws", f"(?:true_)?{names}"), "draws")
    # A truth that is given as one number, and not as an array, is a measure.
    draws = pd.concat([draws, view.read("replicates", f"true_{names}")])
    columns = 2 if len(view.measures) % 2 == 0 else len(view.measures)
    figure, panels = panel_grid(len(facets) * len(view.measures) // columns, columns)
    places = itertools.product(facets, view.measures)
    for panel, (facet, parameter) in zip(panels.flat, places, strict=True):
        _draw_clusters(panel, view, rows_at(draws, facet), parameter)
        panel.set(xlabel=view.text(parameter), title=view.title(facet), ylim=(0, None))
    for panel in panels[:, 0]:
        panel.set_ylabel("Posterior density")
    for method, line in zip(view.methods, itertools.cycle(LINES)):
        if method in set(draws["method"]):
            panels[-1, -1].plot([], [], color=INK, linestyle=line, label=view.text(method))
    add_legend(figure)
    return figure


def _draw_clusters(panel: Axes, view: View, draws: pd.DataFrame, parameter: str) -> None:
    series = {key: rows.to_numpy() for key, rows in draws.groupby(["measure", "method"])["value"]}
    matches = filter(None, (re.fullmatch(rf"{parameter}(?:_(\d+))?", name) for name, _ in series))
    for name, cluster in sorted({(match[0], match[1] or "") for match in matches}):
        shade = colour(int(cluster)) if cluster else INK
        for method, line in zip(view.methods, itertools.cycle(LINES)):
            if (name, method) in series:
                panel.plot(*_density(series[name, method]), color=shade, linestyle=line, lw=1.1)
        # A truth that is not given, or that differs between replicates, has no single line.
        if len(true := draws.loc[draws["measure"] == f"true_{name}", "value"].unique()) == 1:
            panel.axvline(true[0], color=shade, linewidth=0.7)
        if cluster:
            panel.plot([], [], color=shade, label=f"Cluster {cluster}")


def _density(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate with Silverman's bandwidth, over all but the farthest draws."""
    low, first, third, high = np.quantile(values, [0.001, 0.25, 0.75, 0.999])
    bandwidth = 0.9 * min(values.std(), (third - first) / 1.34) * len(values) ** -0.2 or 1e-3
    counts, edges = np.histogram(values, 300, (low - 3 * bandwidth, high + 3 * bandwidth))
    grid = (edges[1:] + edges[:-1]) / 2
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / bandwidth) ** 2)
    return grid, kernel @ (counts / kernel.sum(axis=0)) / (len(values) * (edges[1] - edges[0]))
