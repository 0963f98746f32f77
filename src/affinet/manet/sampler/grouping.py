"""The data, reduced to what the samplers need.

Actors with equal covariates form a *group*, and events with equal covariates a *class*. All
observations in a cell (a group and a class) share their probabilities, so only counts matter.
Without covariates there is one group, and each event is a class of its own.

The kernels know only ``combine="min"``. The maximum of the chances of attending is the minimum
of the chances of staying away, so ``combine="max"`` swaps the two outcomes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from affinet._numerics.elementwise import aligned_zeros, padded
from affinet.data.validated import Attendance
from affinet.manet.regressors import Regressors

ATTENDED, ABSENT = 0, 1


class Outcomes(NamedTuple):
    """Actors are sorted by group. Axes of classes and of actors are padded."""

    counts: np.ndarray  # actors × (ATTENDED, ABSENT) × classes: counts of events
    present: np.ndarray  # 1 for an actor, 0 for padding
    idle: np.ndarray  # 1 for an actor who attended nothing, and so may be in the empty heir
    group_starts: np.ndarray
    n_classes: int


@dataclass(frozen=True, eq=False)
class Grouping:
    """The cells, and their relation to the user's actors and events."""

    outcomes: Outcomes
    actor_order: np.ndarray  # the actor behind each row of the cells
    regressors: Regressors | None  # with one row for each group, and one for each class


def group_data(data: Attendance, regressors: Regressors | None, combine: str) -> Grouping:
    n_actors, n_classes = data.values.shape
    values, order, group_starts = data.values, np.arange(n_actors), np.array([0, n_actors])
    class_starts = None
    if regressors is not None:
        order, group_starts = _sort_into_runs(regressors.actor_values)
        values, event_values = values[order], regressors.event_values
        if regressors.n_intercepts == 1:
            event_order, class_starts = _sort_into_runs(event_values)
            class_starts = class_starts[:-1]
            values, event_values = values[:, event_order], event_values[event_order[class_starts]]
            n_classes = len(class_starts)
        actor_values = regressors.actor_values[order[group_starts[:-1]]]
        regressors = Regressors(
            actor_values, event_values, regressors.n_intercepts, regressors.names
        )

    outcomes = np.zeros((n_actors, 2, padded(n_classes)), np.int16)
    for outcome, value in zip(
        (ATTENDED, ABSENT), (1, 0) if combine == "min" else (0, 1), strict=True
    ):
        counts = values == value
        if class_starts is not None:
            counts = np.add.reduceat(counts, class_starts, axis=1, dtype=np.int16)
        outcomes[:, outcome, :n_classes] = counts
    present, idle = aligned_zeros(2, padded(n_actors))
    present[:n_actors] = 1
    idle[:n_actors] = values.max(axis=1) < 1
    return Grouping(Outcomes(outcomes, present, idle, group_starts, n_classes), order, regressors)


def _sort_into_runs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that brings equal rows together, and the bounds of each run of them."""
    order = np.lexsort(rows.T) if rows.shape[1] else np.arange(len(rows))
    changes = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    return order, np.flatnonzero(np.r_[True, changes, True])
