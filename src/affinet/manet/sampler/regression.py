"""The predictors η of a probit model, and the chances that they give.

η is a part that belongs to the actor, plus parts that belong to the event. So the matrix X of
the regression, with its n·d rows, is never formed.
"""

from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import (
    Column,
    aligned_zeros,
    for_each,
    minimum,
    padded,
    running_sums,
    where_less,
)
from affinet._numerics.normal import log_probits
from affinet._numerics.tables import clear
from affinet.manet.sampler.allocation import Heirs, Tally, inherit
from affinet.manet.sampler.grouping import ABSENT, ATTENDED
from affinet.manet.sampler.terms import Terms


class Regression(NamedTuple):
    """The `Terms`, the parts of η that the coefficients give, and room for sums over cells."""

    x: np.ndarray  # groups × columns
    w: np.ndarray  # columns × classes
    columns: np.ndarray
    prior_precision: np.ndarray
    averages: bool  # whether an heir has the mean of its parents' η, and not the lowest
    actor_parts: np.ndarray  # groups × parents: β·x
    # What multiplies each varying column of x: parents × (those columns, and a spare) × classes.
    event_parts: np.ndarray
    group_sums: np.ndarray  # parents × groups, of running sums
    value_sums: np.ndarray  # parents × varying columns × classes: a value, times each column
    weight_sums: np.ndarray  # a weight, times each varying column and each column
    # For the heir and group in hand, at each class:
    predictors: np.ndarray  # η
    owners: np.ndarray  # the parent whose η is the lowest: the paper's s
    cell_values: np.ndarray  # what is to be summed
    shares: np.ndarray  # one parent's part of that


def new_regression(terms: Terms, n_clusters: int, averages: bool) -> Regression:
    (n_groups, n_columns), n_classes = terms.x.shape, padded(len(terms.w))
    w = aligned_zeros(terms.w.shape[1], n_classes)
    w[:, : len(terms.w)] = terms.w.T
    return Regression(
        x=np.ascontiguousarray(terms.x),
        w=w,
        columns=terms.columns,
        prior_precision=1 / terms.variances,
        averages=averages,
        actor_parts=np.zeros((n_groups, n_clusters)),
        event_parts=aligned_zeros(n_clusters, terms.n_varying + 1, n_classes),
        group_sums=running_sums(n_clusters, n_groups),
        value_sums=aligned_zeros(n_clusters, terms.n_varying, n_classes),
        weight_sums=aligned_zeros(n_clusters, terms.n_varying * n_columns, n_classes),
        predictors=aligned_zeros(n_classes),
        owners=aligned_zeros(n_classes),
        cell_values=aligned_zeros(n_classes),
        shares=aligned_zeros(n_classes),
    )


def new_arrows(regression: Regression) -> np.ndarray:
    """Room for each parent's precision matrix, in the storage of ``arrow``."""
    shape = 1 + len(regression.columns), len(regression.prior_precision)
    return np.zeros((len(regression.event_parts), *shape))


@step
def count_effects(regression: Regression) -> int:
    """The number of u, which come before the terms' coefficients."""
    return len(regression.prior_precision) - len(regression.columns)


@step
def add_multiple(c: Column, parts: np.ndarray, coefficient: float, column: np.ndarray) -> None:
    parts[c] += coefficient * column[c]


@step
def set_parts(regression: Regression, values: np.ndarray) -> None:
    """Compute the parts of η that these parameters give."""
    x, w, n_effects = regression.x, regression.w, count_effects(regression)
    clear(regression.event_parts)
    for parent in range(len(values)):
        of_actors, of_events = regression.actor_parts[:, parent], regression.event_parts[parent]
        for group in range(len(x)):
            of_actors[group] = 0.0
        for event in range(n_effects):
            of_events[0, event] = values[parent, event]
        for term in range(len(regression.columns)):
            a, b = regression.columns[term, 0], regression.columns[term, 1]
            coefficient = values[parent, n_effects + term]
            if a < len(of_events) - 1:
                for_each(add_multiple, w.shape[1], of_events[a], coefficient, w[b])
            else:
                for group in range(len(x)):
                    of_actors[group] += coefficient * x[group, a]


@step
def _copy(c: Column, copy: np.ndarray, source: np.ndarray) -> None:
    copy[c] = source[c]


@step
def _join_parts(regression: Regression, parent: int, group: int) -> int:
    """Which of a parent's event parts is its η for this group, less β·x. Pairs need the spare."""
    parts = regression.event_parts[parent]
    spare = len(parts) - 1
    if spare == 1:
        return 0
    for_each(_copy, parts.shape[1], parts[spare], parts[0])
    for a in range(1, spare):
        for_each(add_multiple, parts.shape[1], parts[spare], regression.x[group, a], parts[a])
    return spare


@step
def _combine(
    c: Column, regression: Regression, by_event: np.ndarray, shift: float, parent: int, place: int
) -> None:
    """Bring the heir's parent in this place into its η."""
    own, so_far = by_event[c] + shift, regression.predictors[c]
    if place == 0:
        regression.predictors[c], regression.owners[c] = own, parent
    elif regression.averages:
        regression.predictors[c] = so_far + (own - so_far) * (1 / (place + 1))
    else:
        regression.predictors[c] = minimum(own, so_far)
        regression.owners[c] = where_less(own, so_far, parent, regression.owners[c])


@step
def predict(regression: Regression, heirs: Heirs, heir: int, group: int) -> None:
    """Set the predictors, and their owners."""
    for place in range(heirs.n_parents[heir]):
        parent = heirs.parents[heir, place]
        by_event = regression.event_parts[parent, _join_parts(regression, parent, group)]
        shift = regression.actor_parts[group, parent]
        for_each(_combine, len(by_event), regression, by_event, shift, parent, place)


@step
def _take_probits(c: Column, by_event: np.ndarray, shift: float, log_chances: np.ndarray) -> None:
    log_chances[ATTENDED, c], log_chances[ABSENT, c] = log_probits(by_event[c] + shift)


@step
def tabulate_probits(sampler: Any, group: int, heirs: Heirs, log_chances: np.ndarray) -> None:
    """log Φ(η) and log Φ(-η) of each heir, for one group."""
    regression, n_classes = sampler.regression, log_chances.shape[2]
    if group == 0:
        set_parts(regression, sampler.values)
    if regression.averages:
        for heir in range(1, len(heirs.bits)):
            predict(regression, heirs, heir, group)
            for_each(_take_probits, n_classes, regression.predictors, 0.0, log_chances[heir])
        return
    for parent in range(len(heirs.alone)):
        by_event = regression.event_parts[parent, _join_parts(regression, parent, group)]
        shift = regression.actor_parts[group, parent]
        for_each(_take_probits, n_classes, by_event, shift, log_chances[heirs.alone[parent]])
    inherit(heirs, log_chances)


@step
def is_informative(tally: Tally, row: int) -> bool:
    """Whether a row of the tally has actors, and they have a parent."""
    return tally.heirs[row] > 0 and tally.sizes[row] > 0
