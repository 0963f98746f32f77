"""Simulating attendance from manet and manet+cov."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from affinet.checks import generator, whole_number
from affinet.data.attendance import as_attendance
from affinet.data.validated import Attendance
from affinet.errors import InputError
from affinet.manet.formula import apply_formula
from affinet.manet.model import Parameters, parents_matrix


@dataclass(frozen=True, eq=False)
class SimulatedManet:
    """An n × d matrix of 0 and 1, each actor's true heir, and the covariates.

    The matrix is an array from `simulate_manet`, and a DataFrame from a fit's ``simulate``.
    """

    attendance: Any
    heirs: np.ndarray
    actors: Any
    events: Any


def simulate_manet(
    n_actors: int,
    weights: ArrayLike,
    *,
    attendance: ArrayLike | None = None,
    coefficients: ArrayLike | None = None,
    actors: Any = None,
    events: Any = None,
    formula: str | None = None,
    event_effects: ArrayLike | None = None,
    combine: str = "min",
    missing: float = 0.0,
    seed: int | np.random.Generator = 0,
) -> SimulatedManet:
    """Draw each actor's heir, then their attendance.

    Args:
        n_actors: The number of actors, n.
        weights: The 2^K heir weights. Zeros for all but the single-parent heirs give a
            Bernoulli mixture.
        attendance: K × d attendance probabilities π, for manet.
        coefficients: K × p coefficients, for manet+cov, ordered as a fit's
            ``coefficient_names``. They act on the covariates as a fit codes them.
        actors: Actor covariates, one row per actor.
        events: Event covariates, one row per event. Without them, manet+cov has an
            intercept for each event.
        formula: The covariates to use and their interactions, as in ``fit_manet``.
        event_effects: K × d terms u[k, j], added to the probits of manet+cov.
        combine: Whether an heir takes the "min" or the "max" of its parents' probabilities, or
            the "mean" of their probits.
        missing: The chance that an observation is NaN.
        seed: A whole number or a NumPy generator.

    >>> simulate_manet(5, [0, 0, 0, 1], attendance=[[1, 1], [1, 0]]).attendance.sum(axis=0)
    array([5, 0])
    """
    n_actors = whole_number("n_actors", n_actors, 1)
    if not 0 <= missing < 1:
        raise InputError(f"missing must be at least 0 and below 1, not {missing!r}.")
    n_events = _count_events(n_actors, attendance, coefficients, actors, events, formula)
    data = as_attendance(np.zeros((n_actors, n_events), np.int8), actors, events)
    known = Parameters(data, weights, attendance, coefficients, combine, event_effects, formula)

    rng = generator(seed)
    heirs, outcomes = _draw(known, float if missing else np.int8, rng)
    if missing:
        outcomes[rng.random(outcomes.shape) < missing] = np.nan
    return SimulatedManet(outcomes, heirs, actors, events)


def simulate_like(data: Attendance, known: Parameters, rng: np.random.Generator) -> SimulatedManet:
    """Draw attendance with the labels, covariates and unobserved cells of ``data``."""
    unobserved = data.values < 0
    dtype = np.float32 if unobserved.any() else np.int8
    heirs, outcomes = _draw(known, dtype, rng)
    actors, events = (
        None if coded is None else pd.DataFrame(coded.values, labels, list(coded.names), copy=True)
        for coded, labels in [
            (data.actor_covariates, data.actors),
            (data.event_covariates, data.events),
        ]
    )
    if unobserved.any():
        outcomes[unobserved] = np.nan
    return SimulatedManet(pd.DataFrame(outcomes, data.actors, data.events), heirs, actors, events)


def _draw(
    known: Parameters, dtype: type, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each actor's heir, and the attendance."""
    n_actors, n_events = known.shape
    heirs: Any = rng.choice(len(known.weights), n_actors, p=known.weights / known.weights.sum())
    outcomes: np.ndarray = np.empty(known.shape, dtype)
    for heir in np.unique(heirs):
        for batch in known.batches(np.flatnonzero(heirs == heir)):
            chances = known.probabilities(heir, batch)
            outcomes[batch] = rng.random((len(batch), n_events)) < chances
    return heirs, outcomes


def _count_events(
    n_actors: int,
    attendance: ArrayLike | None,
    coefficients: ArrayLike | None,
    actors: Any,
    events: Any,
    formula: str | None,
) -> int:
    if events is not None:
        return len(pd.DataFrame(events))
    if attendance is not None:
        return parents_matrix("attendance", attendance).shape[1]
    if coefficients is None or actors is None:
        raise InputError("Give attendance, or coefficients with actors or events.")
    # Each coefficient that belongs to no actor covariate is an event's intercept.
    one_event = as_attendance(np.zeros((n_actors, 1), np.int8), actors)
    coded = apply_formula(one_event, formula)[0].actor_covariates
    n_slopes = len(coded.names) if coded else 0
    return max(1, parents_matrix("coefficients", coefficients).shape[1] - n_slopes)
