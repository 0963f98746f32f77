"""The predictors η of a probit model, and the chances that they give.

η is a part that belongs to the actor, plus parts that belong to the event. So the matrix X of
the regression, with its n·d rows, is never formed.
"""

from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import routine, step
from affinet._numerics.elementwise import (
    Column,
    Value,
    aligned_zeros,
    constant,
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
    value_sums: np.ndarray  # as event_parts: a value, times each varying column
    weight_sums: np.ndarray  # parents × (pairs of columns, and a spare) × classes: the same


class Row(NamedTuple):
    """The actors of one group who are in one heir."""

    parents: np.ndarray  # and then -1
    n_parents: int
    group: int
    actor_parts: np.ndarray  # of each parent
    part: int  # which of a parent's event parts completes its η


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
        value_sums=aligned_zeros(n_clusters, terms.n_varying + 1, n_classes),
        weight_sums=aligned_zeros(n_clusters, terms.n_varying * n_columns + 1, n_classes),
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
def _join(c: Column, parts: np.ndarray, x: np.ndarray) -> None:
    joined = parts[0, c]
    for a in range(1, len(parts) - 1):
        joined += x[a] * parts[a, c]
    parts[len(parts) - 1, c] = joined


@routine
def _join_parts(event_parts: np.ndarray, x: np.ndarray) -> None:
    for parent in range(len(event_parts)):
        for_each(_join, event_parts.shape[2], event_parts[parent], x)


@step
def _group_part(regression: Regression, group: int) -> int:
    """Which event part is η less β·x. With pairs it depends on the group, and takes the spare."""
    spare = regression.event_parts.shape[1] - 1
    if spare == 1:
        return 0
    _join_parts(regression.event_parts, regression.x[group])
    return spare


@step
def read_row(regression: Regression, heirs: Heirs, heir: int, group: int) -> Row:
    of_group = regression.actor_parts[group], _group_part(regression, group)
    return Row(heirs.parents[heir], heirs.n_parents[heir], group, *of_group)


@step
def predict(c: Column, regression: Regression, row: Row) -> tuple[Value, Value]:
    """An heir's η, and the parent whose η is the lowest: the paper's s."""
    parent = row.parents[0]
    summed = lowest = row.actor_parts[parent] + regression.event_parts[parent, row.part, c]
    owner, place = constant(parent), 1
    while row.parents[place] >= 0:
        parent = row.parents[place]
        own = row.actor_parts[parent] + regression.event_parts[parent, row.part, c]
        owner = where_less(own, lowest, parent, owner)
        lowest, summed, place = minimum(own, lowest), summed + own, place + 1
    return summed * (1 / row.n_parents) if regression.averages else lowest, owner


@step
def _take_probits(c: Column, by_event: np.ndarray, shift: float, log_chances: np.ndarray) -> None:
    log_chances[ATTENDED, c], log_chances[ABSENT, c] = log_probits(by_event[c] + shift)


@step
def _take_mean_probits(
    c: Column, regression: Regression, row: Row, log_chances: np.ndarray
) -> None:
    log_chances[ATTENDED, c], log_chances[ABSENT, c] = log_probits(predict(c, regression, row)[0])


@step
def tabulate_probits(sampler: Any, group: int, heirs: Heirs, log_chances: np.ndarray) -> None:
    """log Φ(η) and log Φ(-η) of each heir, for one group."""
    regression, n_classes = sampler.regression, log_chances.shape[2]
    if group == 0:
        set_parts(regression, sampler.values)
    if regression.averages:
        for heir in range(1, len(heirs.bits)):
            row = read_row(regression, heirs, heir, group)
            for_each(_take_mean_probits, n_classes, regression, row, log_chances[heir])
        return
    part = _group_part(regression, group)
    for parent in range(len(heirs.alone)):
        by_event, shift = (
            regression.event_parts[parent, part],
            regression.actor_parts[group, parent],
        )
        for_each(_take_probits, n_classes, by_event, shift, log_chances[heirs.alone[parent]])
    inherit(heirs, log_chances)


@step
def is_informative(tally: Tally, row: int) -> bool:
    """Whether a row of the tally has actors, and they have a parent."""
    return tally.heirs[row] > 0 and tally.sizes[row] > 0
