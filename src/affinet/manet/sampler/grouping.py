"""The data, reduced to what the samplers need.

Actors with equal covariates form a *group*, and events with equal covariates a *class*. All
observations in a cell (a group and a class) share their probabilities, so only counts matter.
Without covariates there is one group. An event with a parameter of its own is a class of its own.

The kernels do not know ``combine="max"``. The maximum of the chances of attending is the minimum
of the chances of staying away, so it swaps the two outcomes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from affinet._numerics.elementwise import aligned_zeros, padded
from affinet.manet.sampler.terms import Terms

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
    actor_order: np.ndarray  # the actor behind each row of the outcomes
    terms: Terms | None  # with a row of x for each group, and a row of w for each class


def group_data(values: np.ndarray, terms: Terms | None, combine: str) -> Grouping:
    """``values`` are those of an `Attendance`."""
    n_actors, n_classes = values.shape
    order, group_starts, class_starts = np.arange(n_actors), np.array([0, n_actors]), None
    if terms is not None:
        order, group_starts = _sort_into_runs(terms.x)
        values, w = values[order], terms.w
        if not terms.n_effects:
            event_order, class_starts = _sort_into_runs(w)
            class_starts = class_starts[:-1]
            values, w = values[:, event_order], w[event_order[class_starts]]
            n_classes = len(class_starts)
        terms = replace(terms, x=terms.x[order[group_starts[:-1]]], w=w)

    outcomes = np.zeros((n_actors, 2, padded(n_classes)), np.int16)
    for outcome, value in zip(
        (ATTENDED, ABSENT), (0, 1) if combine == "max" else (1, 0), strict=True
    ):
        counts = values == value
        if class_starts is not None:
            counts = np.add.reduceat(counts, class_starts, axis=1, dtype=np.int16)
        outcomes[:, outcome, :n_classes] = counts
    present, idle = aligned_zeros(2, padded(n_actors))
    present[:n_actors] = 1
    idle[:n_actors] = values.max(axis=1) < 1
    return Grouping(Outcomes(outcomes, present, idle, group_starts, n_classes), order, terms)


def _sort_into_runs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that brings equal rows together, and the bounds of each run of them."""
    order = np.lexsort(rows.T)
    changes = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    return order, np.flatnonzero(np.r_[True, changes, True])
