"""Posterior densities pooled over replicates: a panel per parameter, a colour per cluster."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import INK, colour, themed
from affinet.study.figures.view import LINES, View, add_legend, panel_grid, rows_at


@themed
def draw(view: View) -> Figure:
    draws, facets = view.read("draws", r"(?:true_)?{}_\d+"), view.facets
    columns = 2 if len(view.measures) % 2 == 0 else len(view.measures)
    figure, panels = panel_grid(len(facets) * len(view.measures) // columns, columns)
    places = itertools.product(facets, view.measures)
    for panel, (facet, parameter) in zip(panels.flat, places, strict=True):
        _draw_clusters(panel, view, rows_at(draws, facet), parameter)
        panel.set(xlabel=view.text(parameter), title=view.title(facet), ylim=(0, None))
    for panel in panels[:, 0]:
        panel.set_ylabel("Posterior density")
    for method, line in zip(view.methods, itertools.cycle(LINES)):
        panels[-1, -1].plot([], [], color=INK, linestyle=line, label=view.text(method))
    add_legend(figure)
    return figure


def _draw_clusters(panel: Axes, view: View, draws: pd.DataFrame, parameter: str) -> None:
    series = {key: rows.to_numpy() for key, rows in draws.groupby(["measure", "method"])["value"]}
    for cluster in itertools.count():
        name, shade = f"{parameter}_{cluster}", colour(cluster)
        methods = [method for method in view.methods if (name, method) in series]
        if not methods:
            break
        for method, line in zip(view.methods, itertools.cycle(LINES)):
            if method in methods:
                panel.plot(*_density(series[name, method]), color=shade, linestyle=line, lw=1.1)
        # Truths that differ between replicates have no single line.
        if len(true := np.unique(series[f"true_{name}", methods[0]])) == 1:
            panel.axvline(true[0], color=shade, linewidth=0.7)
        panel.plot([], [], color=shade, label=f"Cluster {cluster}")


def _density(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate with Silverman's bandwidth, over all but the farthest draws."""
    low, first, third, high = np.quantile(values, [0.001, 0.25, 0.75, 0.999])
    bandwidth = 0.9 * min(values.std(), (third - first) / 1.34) * len(values) ** -0.2 or 1e-3
    counts, edges = np.histogram(values, 300, (low - 3 * bandwidth, high + 3 * bandwidth))
    grid = (edges[1:] + edges[:-1]) / 2
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / bandwidth) ** 2)
    return grid, kernel @ (counts / kernel.sum(axis=0)) / (len(values) * (edges[1] - edges[0]))
