"""The model at given parameters, in plain NumPy: for simulating, and for Bayes' rule."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from affinet.checks import one_of
from affinet.data.attendance import as_attendance
from affinet.data.validated import Attendance
from affinet.errors import InputError
from affinet.manet.heirs import heir_parents
from affinet.manet.regressors import regressors_of
from affinet.manet.settings import MAX_CLUSTERS

COMBINE: dict[str, Any] = {"min": np.min, "max": np.max, "mean": np.mean}

# Actors are taken in batches of about this many observations, to bound memory.
_BATCH = 2**18
_TINY = 2.0**-53


class Parameters:
    """Checked parameters for the actors, events and covariates of ``data``."""

    def __init__(
        self,
        data: Attendance,
        weights: ArrayLike,
        attendance: ArrayLike | None,
        coefficients: ArrayLike | None,
        combine: str,
        event_effects: ArrayLike | None = None,
        formula: str | None = None,
    ) -> None:
        one_of("combine", combine, tuple(COMBINE))
        self.combine = COMBINE[combine]
        self.shape = data.values.shape
        self.regressors = regressors_of(data, formula)
        if self.regressors is None:
            if attendance is None or coefficients is not None:
                raise InputError("Without covariates, give attendance and no coefficients.")
            self.values = parents_matrix("attendance", attendance)
            if self.values.shape[1] != self.shape[1]:
                raise InputError(f"attendance needs a column for each of {self.shape[1]} events.")
            if not np.all((self.values >= 0) & (self.values <= 1)):
                raise InputError("attendance must hold probabilities, between 0 and 1.")
        else:
            if coefficients is None or attendance is not None:
                raise InputError("With covariates, give coefficients and no attendance.")
            self.values = parents_matrix("coefficients", coefficients)
            if self.values.shape[1] != len(self.regressors.names):
                raise InputError(
                    f"coefficients needs {len(self.regressors.names)} columns "
                    f"({', '.join(self.regressors.names)}), not {self.values.shape[1]}."
                )
        self.event_effects = np.zeros((len(self.values), self.shape[1]))
        if event_effects is not None:
            given = parents_matrix("event_effects", event_effects)
            if self.regressors is None or given.shape != self.event_effects.shape:
                raise InputError(
                    "event_effects go with coefficients, and need a row for each cluster and a "
                    "column for each event."
                )
            self.event_effects = given
        self.held = heir_parents(len(self.values))
        self.weights = _numbers("weights", weights)
        if self.weights.shape != (len(self.held),):
            raise InputError(
                f"{len(self.values)} clusters have {len(self.held)} heirs, "
                f"but there are {self.weights.size} weights."
            )
        if self.weights.min() < 0 or abs(self.weights.sum() - 1) > 1e-6:
            raise InputError("weights must be at least 0 and sum to 1.")

    def batches(self, actors: np.ndarray) -> Iterator[np.ndarray]:
        size = max(1, _BATCH // self.shape[1])
        return (actors[start : start + size] for start in range(0, len(actors), size))

    def probabilities(self, heir: int, actors: np.ndarray) -> np.ndarray:
        """π*: the chance that these actors attend each event if they belong to this heir."""
        if heir == 0:
            return np.zeros(self.shape[1])
        combined = self._combined(heir, actors)
        return combined if self.regressors is None else special.ndtr(combined)

    def log_probabilities(self, heir: int, actors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log π* and log(1 - π*). A probit keeps both finite, however far in its tails."""
        if heir == 0 or self.regressors is None:
            chances = self.probabilities(heir, actors)
            return np.log(chances), np.log1p(-chances)
        predictors = self._combined(heir, actors)
        return special.log_ndtr(predictors), special.log_ndtr(-predictors)

    def _combined(self, heir: int, actors: np.ndarray) -> np.ndarray:
        """The heir's probabilities or, with covariates, its predictors."""
        values = self.values[self.held[heir]]
        if self.regressors is None and self.combine is np.mean and len(values) > 1:
            # Chances of exactly 0 and 1 would have infinite probits, and no mean.
            return special.ndtr(special.ndtri(values.clip(_TINY, 1 - _TINY)).mean(axis=0))
        if self.regressors is None:
            return self.combine(values, axis=0)
        x, w = self.regressors.actor_values[actors], self.regressors.event_values
        ends = np.cumsum([self.regressors.n_intercepts, x.shape[1], w.shape[1]])
        intercepts, of_actors, of_events, of_pairs = np.split(values, ends, axis=1)
        by_event = intercepts + of_events @ w.T + self.event_effects[self.held[heir]]
        predictors = (of_actors @ x.T)[:, :, None] + by_event[:, None, :]
        if of_pairs.size:
            a, b = self.regressors.pairs.T
            predictors += (of_pairs[:, None] * x[:, a]) @ w[:, b].T
        return self.combine(predictors, axis=0)


def parents_matrix(name: str, given: ArrayLike) -> np.ndarray:
    """Finite numbers, with one row for each parent cluster."""
    values = _numbers(name, given)
    if values.ndim != 2 or not 1 <= len(values) <= MAX_CLUSTERS or values.size == 0:
        raise InputError(f"{name} must be a matrix with a row for each of 1 to 10 clusters.")
    return values


def _numbers(name: str, given: ArrayLike) -> np.ndarray:
    try:
        return np.asarray_chkfinite(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of finite numbers.") from error


def heir_posterior(
    observed: Any,
    weights: ArrayLike,
    /,
    *,
    attendance: ArrayLike | None = None,
    coefficients: ArrayLike | None = None,
    actors: Any = None,
    events: Any = None,
    combine: str = "min",
    event_effects: ArrayLike | None = None,
    formula: str | None = None,
) -> np.ndarray:
    """Bayes' rule: each actor's heir probabilities (n × 2^K) when the parameters are known.

    ``observed`` is the n × d attendance matrix. The rest is as in ``simulate_manet``.
    """
    data = as_attendance(observed, actors, events)
    known = Parameters(data, weights, attendance, coefficients, combine, event_effects, formula)
    joint = np.empty((len(data.actors), len(known.weights)))
    with np.errstate(divide="ignore"):
        for batch in known.batches(np.arange(len(joint))):
            outcomes = data.values[batch]
            for heir, weight in enumerate(known.weights):
                logs = known.log_probabilities(heir, batch)
                terms = np.select([outcomes == 1, outcomes == 0], logs, 0.0)
                joint[batch, heir] = np.log(weight) + terms.sum(axis=1)
    impossible = np.isneginf(joint).all(axis=1)
    if impossible.any():
        raise InputError(
            f"The attendance of actor {data.actors[impossible][0]} is impossible "
            "under these parameters."
        )
    return special.softmax(joint, axis=1)
