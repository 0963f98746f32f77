"""The probit regression of manet+cov, without its design matrix X.

A predictor η is an actor effect plus an event effect. So X'v and X'WX follow from sums of v and
W over groups and over classes, and the n·d rows of X are never formed.
"""

from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    lane_sum,
    load,
    minimum,
    padded,
    repeat,
    store,
    where_less,
)
from affinet.manet.design import Design
from affinet.manet.priors import Priors
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.cells import ABSENT, ATTENDED
from affinet.manet.sampler.normal import probit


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
    group_sums: np.ndarray  # parents × groups × lanes, which are added up only when needed


def new_regression(design: Design, n_clusters: int, priors: Priors) -> Regression:
    (n_groups, n_of_actors), (n_classes, n_of_events) = (
        design.actor_values.shape,
        design.event_values.shape,
    )
    variances = [priors.intercept_variance, priors.actor_variance, priors.event_variance]
    return Regression(
        actor_values=np.ascontiguousarray(design.actor_values),
        event_values=np.ascontiguousarray(design.event_values),
        intercept_of=np.arange(n_classes) % design.n_intercepts,
        prior_precision=1 / np.repeat(variances, [design.n_intercepts, n_of_actors, n_of_events]),
        actor_effects=np.zeros((n_clusters, n_groups)),
        event_effects=aligned_zeros(n_clusters, padded(n_classes)),
        class_sums=aligned_zeros(n_clusters, 1 + n_of_actors, padded(n_classes)),
        group_sums=aligned_zeros(n_clusters, n_groups, LANES),
    )


def new_arrows(design: Design, n_clusters: int) -> np.ndarray:
    """Room for a precision matrix per parent, in the storage of ``affinet.manet.sampler.arrow``."""
    return np.zeros((n_clusters, 1 + len(design.names) - design.n_intercepts, len(design.names)))


@step
def _first_columns(model: Regression) -> tuple[int, int]:
    """Where β and γ start among a parent's coefficients."""
    of_events = len(model.prior_precision) - model.event_values.shape[1]
    return of_events - model.actor_values.shape[1], of_events


@step
def set_effects(model: Regression, coefficients: np.ndarray) -> None:
    """Compute the actor and event effects that these coefficients give."""
    x, w = model.actor_values, model.event_values
    beta, gamma = _first_columns(model)
    for parent in range(len(coefficients)):
        for group in range(len(x)):
            effect = 0.0
            for a in range(x.shape[1]):
                effect += coefficients[parent, beta + a] * x[group, a]
            model.actor_effects[parent, group] = effect
        for c in range(len(w)):
            effect = coefficients[parent, model.intercept_of[c]]
            for e in range(w.shape[1]):
                effect += coefficients[parent, gamma + e] * w[c, e]
            model.event_effects[parent, c] = effect


@step
def tabulate_probits(parents: Any, group: int, heirs: Heirs, log_chances: np.ndarray) -> None:
    """log Φ(η) and log Φ(-η) of each parent, for one group."""
    model = parents.regression
    if group == 0:
        set_effects(model, parents.values)
    for parent in range(len(parents.values)):
        for c in range(0, log_chances.shape[2], LANES):
            predictor = model.actor_effects[parent, group] + load(model.event_effects, (parent, c))
            log_attend, log_stay, _, _ = probit(predictor)
            store(log_chances, (heirs.alone[parent], ATTENDED, c), log_attend)
            store(log_chances, (heirs.alone[parent], ABSENT, c), log_stay)


@step
def is_informative(tally: Tally, row: int) -> bool:
    """Whether a row of the tally has actors, and they have a parent."""
    return tally.heirs[row] > 0 and tally.sizes[row] > 0


@step
def read_cells(
    model: Regression, heirs: Heirs, tally: Tally, row: int, c: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """For eight classes: the lowest η of the row's parents, whose it is (s), and the two counts."""
    bits, group = heirs.bits[tally.heirs[row]], tally.groups[row]
    lowest, owner = repeat(np.inf), repeat(0.0)
    for parent in range(len(model.actor_effects)):
        effect = model.actor_effects[parent, group] if bits >> parent & 1 else np.inf
        predictor = effect + load(model.event_effects, (parent, c))
        owner = where_less(predictor, lowest, parent, owner)
        lowest = minimum(predictor, lowest)
    attended, absent = load(tally.counts, (row, ATTENDED, c)), load(tally.counts, (row, ABSENT, c))
    return lowest, owner, attended, absent


@step
def _share(value: Lanes, owner: Lanes, parent: int) -> Lanes:
    return where_less(owner, parent, 0.0, where_less(parent, owner, 0.0, value))


@step
def _add(sums: np.ndarray, place: tuple[int, int, int], value: Lanes) -> None:
    store(sums, place, load(sums, place) + value)


@step
def clear_sums(model: Regression) -> None:
    for parent in range(len(model.group_sums)):
        for group in range(model.group_sums.shape[1]):
            store(model.group_sums, (parent, group, 0), 0.0)
        for a in range(model.class_sums.shape[1]):
            for c in range(0, model.class_sums.shape[2], LANES):
                store(model.class_sums, (parent, a, c), 0.0)


@step
def add_value(model: Regression, value: Lanes, owner: Lanes, group: int, c: int) -> None:
    """Add eight cells' values to the sums of the parents that own them."""
    for parent in range(len(model.group_sums)):
        share = _share(value, owner, parent)
        _add(model.group_sums, (parent, group, 0), share)
        _add(model.class_sums, (parent, 0, c), share)


@step
def add_weight(model: Regression, weight: Lanes, owner: Lanes, group: int, c: int) -> None:
    """Like ``add_value``, with the further sums that X'WX needs."""
    add_value(model, weight, owner, group, c)
    for parent in range(len(model.group_sums)):
        share = _share(weight, owner, parent)
        for a in range(model.actor_values.shape[1]):
            _add(model.class_sums, (parent, 1 + a, c), share * model.actor_values[group, a])


@step
def project_values(model: Regression, result: np.ndarray) -> None:
    """X'v for each parent, from the values added."""
    x, w = model.actor_values, model.event_values
    beta, gamma = _first_columns(model)
    for parent in range(len(result)):
        for column in range(beta):
            result[parent, column] = 0.0
        for c in range(len(w)):
            result[parent, model.intercept_of[c]] += model.class_sums[parent, 0, c]
        for a in range(x.shape[1]):
            totals = repeat(0.0)
            for group in range(len(x)):
                totals += load(model.group_sums, (parent, group, 0)) * x[group, a]
            result[parent, beta + a] = lane_sum(totals)
        for e in range(w.shape[1]):
            total = 0.0
            for c in range(len(w)):
                total += model.class_sums[parent, 0, c] * w[c, e]
            result[parent, gamma + e] = total


@step
def project_weights(model: Regression, kept: float, arrows: np.ndarray) -> None:
    """Add X'WX, from the weights added, to ``kept`` times each parent's matrix."""
    x, w = model.actor_values, model.event_values
    beta, gamma = _first_columns(model)
    for parent in range(len(arrows)):
        arrow, sums = arrows[parent], model.class_sums[parent]
        for row in range(len(arrow)):
            for column in range(arrow.shape[1]):
                arrow[row, column] *= kept
        for group in range(len(x)):
            weight = lane_sum(load(model.group_sums, (parent, group, 0)))
            for a in range(x.shape[1]):
                for other in range(a + 1):
                    arrow[1 + a, beta + other] += weight * x[group, a] * x[group, other]
        for c in range(len(w)):
            for row in range(len(sums)):
                arrow[row, model.intercept_of[c]] += sums[row, c]
            for e in range(w.shape[1]):
                row = len(sums) + e
                arrow[row, model.intercept_of[c]] += sums[0, c] * w[c, e]
                for a in range(x.shape[1]):
                    arrow[row, beta + a] += sums[1 + a, c] * w[c, e]
                for other in range(e + 1):
                    arrow[row, gamma + other] += sums[0, c] * w[c, e] * w[c, other]
