"""The probit regression of manet+cov, without its matrix X.

A predictor η is an actor effect plus an event effect. So X'v and X'WX follow from sums of v and
W over groups and over classes, and the n·d rows of X are never formed.
"""

from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import (
    Column,
    Value,
    add_to,
    aligned_zeros,
    constant,
    for_each,
    minimum,
    padded,
    running_sums,
    total_at,
    weighted_total,
    where_less,
)
from affinet._numerics.normal import probit
from affinet._numerics.tables import clear
from affinet.manet.priors import Priors
from affinet.manet.regressors import Regressors
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.grouping import ABSENT, ATTENDED


class Regression(NamedTuple):
    """The covariates, and room for the sums over them."""

    actor_values: np.ndarray  # groups × actor covariates: x
    event_values: np.ndarray  # classes × event covariates: w
    intercept_of: np.ndarray  # which intercept each class has
    prior_precision: np.ndarray
    actor_effects: np.ndarray  # parents × groups: β·x
    event_effects: np.ndarray  # parents × classes: μ + γ·w
    # Sums of a value over cells, first plain and then times each actor covariate.
    class_sums: np.ndarray  # parents × (1 + actor covariates) × classes
    group_sums: np.ndarray  # parents × groups, of running sums


class Row(NamedTuple):
    """A row of the tally: the actors of one group who are in one heir."""

    bits: int  # of the heir
    group: int
    counts: np.ndarray  # (ATTENDED, ABSENT) × classes


def new_regression(regressors: Regressors, n_clusters: int, priors: Priors) -> Regression:
    n_groups, n_of_actors = regressors.actor_values.shape
    n_classes, n_of_events = regressors.event_values.shape
    widths = [regressors.n_intercepts, n_of_actors, n_of_events]
    variances = [priors.intercept_variance, priors.actor_variance, priors.event_variance]
    return Regression(
        actor_values=np.ascontiguousarray(regressors.actor_values),
        event_values=np.ascontiguousarray(regressors.event_values),
        intercept_of=np.arange(n_classes) % regressors.n_intercepts,
        prior_precision=1 / np.repeat(variances, widths),
        actor_effects=np.zeros((n_clusters, n_groups)),
        event_effects=aligned_zeros(n_clusters, padded(n_classes)),
        class_sums=aligned_zeros(n_clusters, 1 + n_of_actors, padded(n_classes)),
        group_sums=running_sums(n_clusters, n_groups),
    )


def new_arrows(regressors: Regressors, n_clusters: int) -> np.ndarray:
    """Room for a precision matrix per parent, in the storage of ``arrow``."""
    size = len(regressors.names)
    return np.zeros((n_clusters, 1 + size - regressors.n_intercepts, size))


@step
def _first_columns(regression: Regression) -> tuple[int, int]:
    """Where β and γ start among a parent's coefficients."""
    of_events = len(regression.prior_precision) - regression.event_values.shape[1]
    return of_events - regression.actor_values.shape[1], of_events


@step
def set_effects(regression: Regression, coefficients: np.ndarray) -> None:
    """Compute the actor and event effects that these coefficients give."""
    x, w = regression.actor_values, regression.event_values
    beta, gamma = _first_columns(regression)
    for parent in range(len(coefficients)):
        for group in range(len(x)):
            effect = 0.0
            for a in range(x.shape[1]):
                effect += coefficients[parent, beta + a] * x[group, a]
            regression.actor_effects[parent, group] = effect
        for c in range(len(w)):
            effect = coefficients[parent, regression.intercept_of[c]]
            for e in range(w.shape[1]):
                effect += coefficients[parent, gamma + e] * w[c, e]
            regression.event_effects[parent, c] = effect


@step
def _take_probits(
    c: Column, actor_effect: float, event_effects: np.ndarray, log_chances: np.ndarray
) -> None:
    log_attend, log_stay, _, _ = probit(actor_effect + event_effects[c])
    log_chances[ATTENDED, c], log_chances[ABSENT, c] = log_attend, log_stay


@step
def tabulate_probits(sampler: Any, group: int, heirs: Heirs, log_chances: np.ndarray) -> None:
    """log Φ(η) and log Φ(-η) of each parent, for one group."""
    regression = sampler.regression
    if group == 0:
        set_effects(regression, sampler.values)
    for parent in range(len(sampler.values)):
        of_actors = regression.actor_effects[parent, group]
        of_events = regression.event_effects[parent]
        own_logs = log_chances[heirs.alone[parent]]
        for_each(_take_probits, len(of_events), of_actors, of_events, own_logs)


@step
def is_informative(tally: Tally, row: int) -> bool:
    """Whether a row of the tally has actors, and they have a parent."""
    return tally.heirs[row] > 0 and tally.sizes[row] > 0


@step
def read_row(heirs: Heirs, tally: Tally, row: int) -> Row:
    return Row(heirs.bits[tally.heirs[row]], tally.groups[row], tally.counts[row])


@step
def lowest_predictor(c: Column, regression: Regression, row: Row) -> tuple[Value, Value]:
    """The lowest η among the heir's parents, and the parent that owns it: the paper's s."""
    lowest, owner = constant(np.inf), constant(0.0)
    for parent in range(len(regression.actor_effects)):
        effect = regression.actor_effects[parent, row.group] if row.bits >> parent & 1 else np.inf
        predictor = effect + regression.event_effects[parent, c]
        owner = where_less(predictor, lowest, parent, owner)
        lowest = minimum(predictor, lowest)
    return lowest, owner


@step
def _share(value: Value, owner: Value, parent: int) -> Value:
    """The value if this parent is its owner, else 0."""
    return where_less(owner, parent, 0.0, where_less(parent, owner, 0.0, value))


@step
def clear_sums(regression: Regression) -> None:
    clear(regression.group_sums)
    clear(regression.class_sums)


@step
def add_value(c: Column, regression: Regression, group: int, value: Value, owner: Value) -> None:
    """Add a cell's value to the sums of the parent that owns it."""
    for parent in range(len(regression.group_sums)):
        share = _share(value, owner, parent)
        add_to(regression.group_sums, parent, group, share)
        regression.class_sums[parent, 0, c] += share


@step
def add_weight(c: Column, regression: Regression, group: int, weight: Value, owner: Value) -> None:
    """Like ``add_value``, with the further sums that X'WX needs."""
    add_value(c, regression, group, weight, owner)
    for parent in range(len(regression.group_sums)):
        share = _share(weight, owner, parent)
        for a in range(regression.actor_values.shape[1]):
            regression.class_sums[parent, 1 + a, c] += share * regression.actor_values[group, a]


@step
def project_values(regression: Regression, result: np.ndarray) -> None:
    """X'v for each parent, from the values added."""
    x, w = regression.actor_values, regression.event_values
    beta, gamma = _first_columns(regression)
    for parent in range(len(result)):
        for column in range(beta):
            result[parent, column] = 0.0
        for c in range(len(w)):
            result[parent, regression.intercept_of[c]] += regression.class_sums[parent, 0, c]
        for a in range(x.shape[1]):
            result[parent, beta + a] = weighted_total(regression.group_sums[parent], x[:, a])
        for e in range(w.shape[1]):
            total = 0.0
            for c in range(len(w)):
                total += regression.class_sums[parent, 0, c] * w[c, e]
            result[parent, gamma + e] = total


@step
def project_weights(regression: Regression, kept: float, arrows: np.ndarray) -> None:
    """Add X'WX, from the weights added, to ``kept`` times each parent's matrix."""
    x, w = regression.actor_values, regression.event_values
    beta, gamma = _first_columns(regression)
    for parent in range(len(arrows)):
        arrow, sums = arrows[parent], regression.class_sums[parent]
        for row in range(len(arrow)):
            for column in range(arrow.shape[1]):
                arrow[row, column] *= kept
        for group in range(len(x)):
            weight = total_at(regression.group_sums[parent], group)
            for a in range(x.shape[1]):
                for other in range(a + 1):
                    arrow[1 + a, beta + other] += weight * x[group, a] * x[group, other]
        for c in range(len(w)):
            for row in range(len(sums)):
                arrow[row, regression.intercept_of[c]] += sums[row, c]
            for e in range(w.shape[1]):
                row = len(sums) + e
                arrow[row, regression.intercept_of[c]] += sums[0, c] * w[c, e]
                for a in range(x.shape[1]):
                    arrow[row, beta + a] += sums[1 + a, c] * w[c, e]
                for other in range(e + 1):
                    arrow[row, gamma + other] += sums[0, c] * w[c, e] * w[c, other]
