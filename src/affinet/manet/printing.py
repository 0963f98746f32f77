"""What a manet fit says of itself when it is printed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from affinet.manet import choice
from affinet.manet.heirs import heir_names
from affinet.result import Section

if TYPE_CHECKING:
    from affinet.manet.result import ManetFit

_MOST_ROWS = 20
TABLE_STYLE: dict[str, Any] = {"float_format": "{:.2f}".format, "max_rows": _MOST_ROWS}


def sections(fit: "ManetFit") -> Iterator[Section]:
    yield from map(Section, [_title(fit), *_facts(fit)])
    yield Section(_verdict(fit), is_warning=not fit.converged)
    yield from _rivals(fit)
    yield from _candidates(fit)
    yield from _tables(fit)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _title(fit: "ManetFit") -> str:
    if fit.settings["overlap"]:
        model = "manet+cov" if fit.coefficient_names else "manet"
    else:
        model = "Bernoulli mixture" + (" with covariates" if fit.coefficient_names else "")
    n_actors, n_events = fit.data.values.shape
    sizes = (n_actors, "actor"), (n_events, "event"), (fit.n_clusters, "cluster")
    return f"{model}: {', '.join(_counted(*size) for size in sizes)}"


def _facts(fit: "ManetFit") -> list[str]:
    settings = fit.settings
    chain = "tempered chain" if settings["tempering"] else "chain"
    facts = [
        f"{settings['sampler'].capitalize()} sampler, {_counted(settings['chains'], chain)} of "
        f"{_counted(fit.run['iterations'], 'iteration')} ({fit.run['burn_in']:,} burn-in)."
    ]
    if settings["overlap"] and fit.n_clusters > 1:
        extreme = {"min": "lowest", "max": "highest", "mean": "probit mean"}[fit.combine]
        facts.append(f"An actor in several clusters attends with the {extreme} of their chances.")
    if settings["formula"] is not None:
        facts.append(f"Formula: {settings['formula']}")
    if unobserved := np.count_nonzero(fit.data.values < 0):
        facts.append(f"Unobserved: {_counted(int(unobserved), 'attendance')}.")
    return facts + _choice(fit)


def _choice(fit: "ManetFit") -> list[str]:
    table, criterion = fit.candidates, fit.settings["criterion"]
    if len(table) == 1:
        return [f"DIC: {fit.dic:,.1f}."]
    score = choice.score_of(criterion)
    own, best = (fit.n_clusters, fit.combine), table[score].idxmin()
    lines = [f"{score.upper()} chose {choice.describe(own, table)}."]
    if criterion != score and fit.n_clusters > table.index.unique("clusters").min():
        lines[0] += " No fewer clusters come within one standard error of the best score."
    if own != best:
        lead = table.loc[own, score] - table.loc[best, score]
        lines.append(
            f"{choice.describe(best, table)} leads it by only {lead:,.1f}, with a standard error "
            f"of {table.loc[own, f'{score}_gap_se']:,.1f}."
        )
    if edge := fit.edge_of_range:
        advice = "More clusters may fit better" if edge == "largest" else "Fewer may do as well"
        lines.append(f"K = {fit.n_clusters} is the {edge} that was tried. {advice}.")
    if table[f"{score}_error"].isna().any():
        lines.append(
            "This choice is unchecked: its Monte Carlo error needs several chains at each K."
        )
    return lines


def _candidates(fit: "ManetFit") -> Iterator[Section]:
    score = choice.score_of(fit.settings["criterion"])
    scores = fit.candidates[score]
    columns = {
        score.upper(): scores,
        "Monte Carlo error": fit.candidates[f"{score}_error"],
        "gap to best": scores - scores.min(),
        "its standard error": fit.candidates[f"{score}_gap_se"],
    }
    if len(scores) > 1:
        table = pd.DataFrame(columns).dropna(axis=1, how="all").map("{:,.1f}".format)
        yield Section("Candidates (a smaller score is better)", table)


def _verdict(fit: "ManetFit") -> str:
    diagnostics = fit._diagnostics
    scope = f" at K = {fit.n_clusters}" if len(fit.dic_table) > 1 else ""
    return fit.warning or (
        f"Converged{scope}: the largest R-hat is {diagnostics['r_hat'].max():.3f}, "
        f"and the smallest ESS is {diagnostics['ess_bulk'].min():,.0f}."
    )


def _rivals(fit: "ManetFit") -> Iterator[Section]:
    if not fit.rivals:
        return
    yield Section(
        f"The posterior has {_counted(len(fit.rivals), 'rival mode')}. Memberships, parameters and "
        "criteria are those of the best mode alone.",
        is_warning=True,
    )
    for number, mode in fit.modes[1:].iterrows():
        moves = f": {mode['moves']}" if mode["moves"] else ""
        yield Section(
            f"Mode {number} ({_counted(mode['chains'], 'chain')}, log-likelihood "
            f"{mode['log_likelihood_gap']:+,.1f}) moves {_counted(mode['actors_moved'], 'actor')}"
            f"{moves}.\n  It most changes the chance of {mode['changes']}."
        )


def _traits(fit: "ManetFit") -> Iterator[Section]:
    traits = fit.distinctive_events(min(3, _MOST_ROWS // fit.n_clusters))
    if len(traits):
        table = traits.astype({"event": str}).set_index(["cluster", "attends", "event"])
        table = table.set_axis(range(fit.n_clusters), axis=1)
        yield Section(
            "What sets each cluster apart, with every cluster's chance of attending", table
        )
    for cluster, members in fit.memberships.sum().items():
        if not members:
            yield Section(f"Cluster {cluster} has no members.")
        elif fit.n_clusters > 1 and cluster not in set(traits["cluster"]):
            yield Section(f"No event clearly sets cluster {cluster} apart.")


def _tables(fit: "ManetFit") -> Iterator[Section]:
    heirs = pd.DataFrame(
        {
            "actors": np.bincount(fit.heirs, minlength=2**fit.n_clusters),
            "weight": fit.draws["weights"].mean(axis=(0, 1)),
        },
        index=pd.Index(heir_names(fit.n_clusters)),
    ).rename_axis(columns="clusters")
    heirs = heirs.iloc[fit._possible_heirs]
    if len(heirs) > _MOST_ROWS:
        heirs = heirs[heirs["actors"] > 0].sort_values("actors", ascending=False, kind="stable")
    means = pd.DataFrame(
        fit.draws[fit._parameter].mean(axis=(0, 1)).T,
        index=list(fit.coefficient_names or fit.data.events),
    ).rename_axis(columns="cluster")
    kind = "Probit coefficients" if fit.coefficient_names else "Attendance probabilities"
    if fit.coefficient_names and len(means) > _MOST_ROWS:
        means = means[~means.index.str.startswith("intercept[")]
    yield Section("Actors by their clusters", heirs)
    yield from _traits(fit)
    yield Section(f"{kind} (posterior means)", means)
    if "event_sd" in fit.draws:
        lower, middle, upper = np.quantile(fit.draws["event_sd"], [0.025, 0.5, 0.975])
        yield Section(
            f"Events' own effects on the probit have a standard deviation of {middle:.2f} "
            f"(95% interval {lower:.2f} to {upper:.2f})."
        )
    if "attendance_prior" in fit.draws:
        first, second = np.median(fit.draws["attendance_prior"], axis=(0, 1))
        yield Section(
            f"The learnt prior of these probabilities is about Beta({first:.3g}, {second:.3g})."
        )
