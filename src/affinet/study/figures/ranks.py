"""Simulation-based calibration: how far the truth's ranks are from uniform."""

import itertools

import numpy as np
from matplotlib.figure import Figure

from affinet.plots.theme import PALE, themed
from affinet.study.figures.view import View, add_legend, any_of, panel_grid, rows_at

# The 95% point of Kolmogorov's distribution.
KOLMOGOROV = 1.358


@themed
def draw(view: View) -> Figure:
    ranks = view.required(view.read("replicates", any_of(view.measures)), "results")
    facets = view.facets
    figure, panels = panel_grid(len(facets), len(view.measures), sharex=True, sharey=True)
    grid = np.linspace(0, 1, 101)
    places = itertools.product(facets, view.measures)
    for panel, (facet, measure) in zip(panels.flat, places, strict=True):
        fewest = view.design.replicates
        for method in view.methods:
            values = np.sort(rows_at(ranks, facet, measure=measure, method=method)["value"])
            if len(values):
                fewest = min(fewest, len(values))
                excess = np.searchsorted(values, grid, "right") / len(values) - grid
                panel.plot(grid, excess, color=view.colour(method), label=view.text(method))
        margin = KOLMOGOROV / np.sqrt(fewest)
        panel.axhspan(-margin, margin, color=PALE, linewidth=0, zorder=0)
    for panel, measure in zip(panels[0], view.measures, strict=True):
        panel.set_title(view.text(measure))
    for panel, facet in zip(panels[:, 0], facets, strict=True):
        panel.set_ylabel(f"{view.title(facet)}\nECDF − uniform".strip())
    for panel in panels[-1]:
        panel.set(xlabel="Rank of the truth", xticks=[0, 0.5, 1])
    add_legend(figure)
    return figure
