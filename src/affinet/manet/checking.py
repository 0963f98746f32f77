"""Posterior predictive checks of totals and co-attendance."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from affinet.manet.draws import spaced_draws
from affinet.manet.prediction import Evidence
from affinet.predictive import Check, Comparison

if TYPE_CHECKING:
    from affinet.manet.result import ManetFit

# Larger data are checked on a random sample of their actors, and of their pairs.
_MOST_CELLS, _FEWEST_ACTORS = 200_000, 100
_PAIRED_EVENTS, _PAIRED_ACTORS = 50, 200
_QUANTILES = 50

_ADVICE = "Try more clusters, another rule to combine them, or covariates."


class _Statistics(NamedTuple):
    actor_totals: np.ndarray
    event_totals: np.ndarray
    shared_events: np.ndarray
    excess_actors: np.ndarray


def check(fit: "ManetFit", replicates: int, rng: np.random.Generator) -> Check:
    n_actors, n_events = fit.data.values.shape
    actors = rng.permutation(n_actors)[: max(_MOST_CELLS // n_events, _FEWEST_ACTORS)]
    paired = rng.permutation(n_events)[:_PAIRED_EVENTS]
    seen = fit.data.values[actors] >= 0
    observed = _statistics(fit.data.values[actors] == 1, seen, paired)
    # New heirs would add noise that hides what the clusters fail to explain.
    evidence = Evidence(fit, actors)
    each = [
        _statistics(evidence.replicate(known, rng) & seen, seen, paired)
        for known in map(fit._parameters_at, spaced_draws(fit.draws, replicates))
    ]
    simulated = _Statistics(*map(np.array, zip(*each, strict=True)))

    of = "Actors" if len(actors) == n_actors else f"Of {len(actors):,} sampled actors"
    comparisons = {
        "Actors' totals": _by_percentile(
            observed.actor_totals, simulated.actor_totals, "actors", "Events attended"
        ),
        "Events' totals": _by_expectation(
            observed.event_totals, simulated.event_totals, "Events", f"{of} attending"
        ),
    }
    if n_actors > 1:
        comparisons["Co-attendance of actors"] = _by_percentile(
            observed.shared_events, simulated.shared_events, "pairs of actors", "Events shared"
        )
    if n_events > 1:
        comparisons["Co-attendance of events"] = _by_expectation(
            observed.excess_actors,
            simulated.excess_actors,
            "Pairs of events",
            "Actors shared, beyond chance",
        )
    return Check(comparisons, _ADVICE)


def _statistics(attended: np.ndarray, seen: np.ndarray, paired: np.ndarray) -> _Statistics:
    rows = attended[:_PAIRED_ACTORS].astype(np.float32)
    columns, observed = (each[:, paired].astype(np.float32) for each in (attended, seen))
    # Each pair of events is compared among the actors who were observed at both.
    totals, base = columns.T @ observed, observed.T @ observed
    excess = columns.T @ columns - totals * totals.T / np.maximum(base, 1)
    return _Statistics(
        _quantiles(attended.sum(axis=1)),
        attended.sum(axis=0),
        _quantiles((rows @ rows.T)[np.triu_indices(len(rows), 1)]),
        excess[np.triu_indices(len(paired), 1)],
    )


def _quantiles(values: np.ndarray) -> np.ndarray:
    places = np.linspace(0, len(values) - 1, min(len(values), _QUANTILES))
    return np.sort(values)[places.round().astype(int)]


def _by_percentile(observed: np.ndarray, simulated: np.ndarray, units: str, y: str) -> Comparison:
    x = np.linspace(0, 100, len(observed))
    return Comparison(observed, simulated, x, f"Percentile of {units}", y)


def _by_expectation(observed: np.ndarray, simulated: np.ndarray, units: str, y: str) -> Comparison:
    order = np.argsort(simulated.mean(axis=0), kind="stable")
    return Comparison(observed[order], simulated[:, order], None, f"{units}, by expectation", y)
