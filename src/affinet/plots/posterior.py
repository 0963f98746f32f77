"""A manet fit's parameters, chains and choice of K."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from affinet.manet import choice
from affinet.manet.heirs import heir_names
from affinet.plots import theme
from affinet.plots.theme import colour, literal, new_figure, themed

if TYPE_CHECKING:
    from affinet.manet import ManetFit

_MOST_ROWS, _MOST_INTERVALS = 50, 120
_MOST_TRACES = 6
_MOST_TRACE_POINTS = 500


@themed
def plot_profiles(fit: "ManetFit") -> Figure:
    """Each cluster's attendance probabilities, or its coefficients, with 95% credible intervals."""
    draws, labels = _parameters(fit)
    means = draws.mean(axis=(0, 1))
    shown = np.arange(len(labels))
    most = min(_MOST_ROWS, _MOST_INTERVALS // fit.n_clusters)
    if len(labels) > most:
        telling = np.ptp(means, axis=0) if fit.n_clusters > 1 else np.abs(means[0])
        if "coefficients" in fit.draws:
            # Covariates come before the events' own intercepts.
            telling[[not label.startswith("intercept[") for label in labels]] += telling.max()
        shown = np.sort(np.argsort(-telling, kind="stable")[:most])
    lower, upper = np.quantile(draws[..., shown], [0.025, 0.975], axis=(0, 1))

    row_height = 0.08 + 0.055 * fit.n_clusters
    figure = new_figure(4.2, np.clip(0.9 + row_height * len(shown), 2.2, 9.0))
    axes = figure.subplots()
    rows = np.arange(len(shown))
    for cluster in range(fit.n_clusters):
        heights = rows + 0.7 * ((cluster + 0.5) / fit.n_clusters - 0.5)
        axes.hlines(heights, lower[cluster], upper[cluster], color=colour(cluster), linewidth=1)
        axes.plot(means[cluster, shown], heights, "o", color=colour(cluster), markersize=3)
    axes.barh(rows[1::2], 1, 1, transform=axes.get_yaxis_transform(), color="#f4f4f4", zorder=0)
    axes.set_yticks(rows, [literal(labels[row]) for row in shown])
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    if "coefficients" in fit.draws:
        low, high = min(lower.min(), 0), max(upper.max(), 0)
        axes.axvline(0, color=theme.GREY, linewidth=0.6, zorder=1)
        axes.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
        figure.supxlabel("Probit coefficient: mean and 95% interval")
    else:
        axes.set_xlim(-0.02, 1.02)
        figure.supxlabel("Attendance probability π: mean and 95% interval")
    if len(shown) < len(labels):
        axes.set_title(f"The {len(shown)} of {len(labels):,} that stand out most", fontsize=8)
    cluster_legend(figure, fit)
    warn_if_unconverged(figure, fit)
    return figure


@themed
def plot_traces(fit: "ManetFit") -> Figure:
    """The chains after burn-in: the largest weights, and the parameters least agreed on."""
    weights, names = fit.draws["weights"], heir_names(fit.n_clusters)
    largest = np.argsort(-weights.mean(axis=(0, 1)), kind="stable")[: _MOST_TRACES // 2]
    traces = [(f"Weight of {names[heir]}", weights[..., heir]) for heir in largest]
    # What is learnt of the prior often mixes slowest, so it takes the last weight's place.
    if "event_sd" in fit.draws:
        traces[2:] = [("Spread of the events' effects", fit.draws["event_sd"])]
    elif "attendance_prior" in fit.draws:
        traces[2:] = [("The prior's b₁ + b₂", fit.draws["attendance_prior"].sum(axis=-1))]
    draws, labels = _parameters(fit)
    n_chains, n_draws = draws.shape[:2]
    kept = np.arange(0, n_draws, -(-n_draws // _MOST_TRACE_POINTS))
    draws = draws[:, kept]
    halves = np.concatenate(
        [half.mean(axis=1) for half in np.array_split(draws, min(2, len(kept)), axis=1)]
    )
    disagreement = halves.var(axis=0) / (draws.var(axis=(0, 1)) + 1e-300)
    traces = [(title, chains[:, kept]) for title, chains in traces]
    for flat in np.argsort(-disagreement, axis=None, kind="stable")[: _MOST_TRACES - len(traces)]:
        cluster, row = np.unravel_index(flat, disagreement.shape)
        traces.append(
            (f"{literal(labels[row], 20)} in cluster {cluster}", draws[..., cluster, row])
        )

    figure = new_figure(theme.PAGE_WIDTH, 3.4)
    grid = figure.add_gridspec(2, _MOST_TRACES // 2)
    for place, (title, chains) in enumerate(traces):
        axes = figure.add_subplot(grid[place])
        for chain, values in enumerate(chains):
            axes.plot(kept, values, color=colour(chain), linewidth=0.4, alpha=0.75)
        axes.set_title(title, fontsize=8)
        axes.margins(x=0)
        axes.locator_params(nbins=3)
    figure.supxlabel("Draw")
    keys = [
        Line2D([], [], color=colour(chain), label=f"Chain {chain}") for chain in range(n_chains)
    ]
    figure.legend(handles=keys[:16], loc="outside upper center", ncols=8)
    warn_if_unconverged(figure, fit)
    return figure


@themed
def plot_dic(fit: "ManetFit") -> Figure:
    """The score that chose, for each K and rule. The chosen is ringed."""
    table, criterion = fit.candidates, fit.settings["criterion"]
    score, rules = choice.score_of(criterion), table.index.unique("combine")
    if criterion == score:
        bars, title = 2 * table[f"{score}_error"], "Bars: ± 2 Monte Carlo standard errors"
    else:
        bars, title = table[f"{score}_gap_se"], "Bars: ± 1 standard error of the gap to the best"
    figure = new_figure(theme.COLUMN_WIDTH, 2.4)
    axes = figure.subplots()
    for place, rule in enumerate(rules):
        rows, shade = choice.under_rule(table.assign(bar=bars), rule), colour(place)
        x = rows.index + 0.07 * (place - (len(rules) - 1) / 2) * (rows.index > 1)
        axes.plot(x, rows[score], "o-", color=shade, label=rule)
        if bars.notna().any():
            axes.errorbar(x, rows[score], rows["bar"], fmt="none", color=shade, capsize=3)
            axes.set_title(title, fontsize=8)
        if rule == fit.combine:
            own = rows.index == fit.n_clusters
            axes.plot(x[own], rows[score][own], "o", markersize=9, fillstyle="none", color=shade)
    if criterion != score:
        axes.axhline(table[score].min(), color=theme.GREY, linewidth=0.6, linestyle=":")
    if len(rules) > 1:
        figure.legend(loc="outside upper center", ncols=3)
    axes.set(xlabel="Clusters K", ylabel=f"{score.upper()} (smaller is better)")
    axes.set_xticks(table.index.unique("clusters"))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.9g}"))
    axes.margins(0.08)
    axes.grid(axis="y")
    warn_if_unconverged(figure, fit)
    return figure


def cluster_legend(figure: Figure, fit: "ManetFit") -> None:
    """Each cluster's colour, and the events that it attends more (+) or less (−) than the rest."""
    labels = [f"Cluster {cluster}" for cluster in range(fit.n_clusters)]
    for cluster, own in fit.distinctive_events().groupby("cluster"):
        signs = own["attends"].map({"more": "+", "less": "−"})
        events = (
            f"{sign}{literal(event, 18)}" for sign, event in zip(signs, own["event"], strict=True)
        )
        labels[cluster] += f": {', '.join(events)}"
    keys = [Patch(color=colour(cluster), label=label) for cluster, label in enumerate(labels)]
    columns = max(1, int(figure.get_figwidth() / (0.45 + 0.058 * max(map(len, labels)))))
    title = "Attends more (+) or less (−) than other clusters" if ":" in "".join(labels) else None
    figure.legend(
        handles=keys,
        loc="outside upper center",
        ncols=columns,
        handlelength=1,
        title=title,
        title_fontsize=7,
    )
    figure.set_figheight(figure.get_figheight() + 0.14 * math.ceil(len(keys) / columns))


def warn_if_unconverged(figure: Figure, fit: "ManetFit") -> None:
    """A figure travels without the summary, so it carries the warning itself."""
    if not fit.converged:
        figure.supylabel("The chains have not converged", color=theme.PALETTE[1], weight="bold")
    elif fit.rivals:
        figure.supylabel(f"The best of {len(fit.rivals) + 1} rival modes", color=theme.PALETTE[1])


def _parameters(fit: "ManetFit") -> tuple[np.ndarray, list[str]]:
    """Draws as chain × draw × cluster × parameter, and the parameters' names."""
    if "coefficients" in fit.draws:
        return fit.draws["coefficients"], list(fit.coefficient_names)
    return fit.draws["attendance"], list(fit.data.events)
