"""What a manet fit's clusters, and their combinations, stand for."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.manet.heirs import heir_names
from affinet.manet.profiles import traits
from affinet.plots import theme
from affinet.plots.posterior import warn_if_unconverged
from affinet.plots.sorted_matrix import UNOBSERVED
from affinet.plots.theme import colour, literal, new_figure, themed

if TYPE_CHECKING:
    from affinet.manet import ManetFit

_MOST_EVENTS = 24
_MOST_HEIRS = 12


@themed
def plot_clusters(fit: "ManetFit") -> Figure:
    """The events that set each cluster apart: its chances there, and what the largest heirs did."""
    means = fit._profiles.means
    telling = traits(fit._profiles, min(6, _MOST_EVENTS // fit.n_clusters))
    events = list(dict.fromkeys(trait.event for trait in telling))
    events = events or np.argsort(-means.mean(axis=0), kind="stable")[: _MOST_EVENTS // 2].tolist()
    sizes = fit.heirs.value_counts().head(_MOST_HEIRS)
    outcomes = np.ma.masked_less(fit.data.values[:, events], 0)
    shares = np.ma.array(
        [outcomes[(fit.heirs == heir).to_numpy()].mean(axis=0) for heir in sizes.index]
    )

    columns = [fit.n_clusters, len(sizes)]
    figure = new_figure(2.6 + 0.3 * max(sum(columns), 6), 1.5 + 0.17 * max(len(events), 4))
    parents, heirs = figure.subplots(1, 2, width_ratios=columns, sharey=True)
    _draw_percentages(parents, means[:, events].T)
    _draw_percentages(heirs, shares.T)
    for parent, _, event in telling:
        row = events.index(event)
        xs, ys = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) * [[0.46], [0.42]]
        parents.fill(parent + xs, row + ys, fill=False, color=colour(parent), linewidth=1.5)

    parents.set_yticks(range(len(events)), [literal(fit.data.events[event]) for event in events])
    parents.set_xticks(range(fit.n_clusters))
    for parent, label in enumerate(parents.get_xticklabels()):
        label.set(color=colour(parent), weight="bold")
    names = heir_names(fit.n_clusters)
    labels = [f"{names[heir]} ({size:,})" for heir, size in sizes.items()]
    heirs.set_xticks(range(len(sizes)), labels, rotation=45, ha="right", rotation_mode="anchor")
    parents.set_title("Clusters:\nchance, %", fontsize=8)
    heirs.set_title("Actors by their clusters:\nshare attending, %", fontsize=8)
    note = "A frame marks what sets a cluster apart" if telling else "The most attended events"
    figure.supxlabel(note, fontsize=7)
    warn_if_unconverged(figure, fit)
    return figure


def _draw_percentages(axes: Axes, shares: np.ndarray) -> None:
    shades = colormaps["Greys"].with_extremes(bad=UNOBSERVED)
    axes.imshow(shares, shades, vmin=0, vmax=1.15, aspect="auto", interpolation="nearest")
    for (row, column), share in np.ma.ndenumerate(shares):
        ink = "white" if share > 0.62 else theme.INK
        axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", size=6, color=ink)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
