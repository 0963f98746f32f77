"""The regressors of manet+cov: η[k, i, j] = μ[k] + β[k]·x[i] + γ[k]·w[j]."""

from dataclasses import dataclass, field

import numpy as np

from affinet.data.validated import Attendance, Covariates
from affinet.manet.formula import apply_formula


@dataclass(frozen=True, eq=False)
class Regressors:
    """A parent's coefficients are its intercepts μ, then β, then γ, then one δ for each pair."""

    actor_values: np.ndarray
    event_values: np.ndarray
    n_intercepts: int
    names: tuple[str, ...]
    # Each row is an actor column a and an event column b, and adds δ·x[i, a]·w[j, b].
    pairs: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))


def regressors_of(data: Attendance, formula: str | None = None) -> Regressors | None:
    """The regressors, or None for data without covariates."""
    data, pairs = apply_formula(data, formula)
    if data.actor_covariates is None and data.event_covariates is None:
        return None
    actors = data.actor_covariates or Covariates(np.empty((len(data.actors), 0)), ())
    events = data.event_covariates or Covariates(np.empty((len(data.events), 0)), ())
    # With one intercept and no event covariates, nothing would tell the events apart.
    intercepts = ["intercept"] if events.names else [f"intercept[{name}]" for name in data.events]
    shared = {"intercept", *events.names} & set(actors.names) | {"intercept"} & set(events.names)
    of_actors = [f"actor {name}" if name in shared else name for name in actors.names]
    of_events = [f"event {name}" if name in shared else name for name in events.names]
    of_pairs = [f"{of_actors[actor]}:{of_events[event]}" for actor, event in pairs]
    names = (*intercepts, *of_actors, *of_events, *of_pairs)
    return Regressors(actors.values, events.values, len(intercepts), names, pairs)
