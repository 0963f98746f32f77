"""log f(y | z*, θ) of a probit model, its gradient and its Fisher information."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import routine, step
from affinet._numerics.elementwise import Column, Value, constant, for_each, total
from affinet._numerics.normal import hazards, log_probits
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.grouping import ABSENT, ATTENDED
from affinet.manet.sampler.projection import (
    add_values,
    add_weights,
    clear_values,
    clear_weights,
    project_values,
    project_weights,
)
from affinet.manet.sampler.regression import (
    Regression,
    is_informative,
    predict,
    set_parts,
)

# A plain True would compile `evaluate` a second time, for that constant.
WITH_HEIGHT = np.True_


class Point(NamedTuple):
    """The parents' parameters, and the log-likelihood there."""

    values: np.ndarray  # parents × parameters
    gradient: np.ndarray
    log_likelihood: np.ndarray  # one number


def new_point(n_clusters: int, n_parameters: int) -> Point:
    values, gradient = np.zeros((2, n_clusters, n_parameters))
    return Point(values, gradient, np.zeros(1))


@step
def copy_point(source: Point, copy: Point) -> None:
    copy.log_likelihood[0] = source.log_likelihood[0]
    for parent in range(len(source.values)):
        for column in range(source.values.shape[1]):
            copy.values[parent, column] = source.values[parent, column]
            copy.gradient[parent, column] = source.gradient[parent, column]


@step
def _score(c: Column, regression: Regression, counts: np.ndarray) -> None:
    """The derivative of a cell's log-likelihood in η."""
    rise, fall = hazards(regression.predictors[c])
    regression.cell_values[c] = counts[ATTENDED, c] * rise - counts[ABSENT, c] * fall


@step
def _log_likelihood(c: Column, regression: Regression, counts: np.ndarray) -> Value:
    log_attend, log_stay = log_probits(regression.predictors[c])
    return counts[ATTENDED, c] * log_attend + counts[ABSENT, c] * log_stay


@routine
def evaluate(
    regression: Regression, heirs: Heirs, tally: Tally, point: Point, with_height: bool | np.bool_
) -> None:
    """Fill in a point's gradient and, unless it would go unused, its log-likelihood."""
    set_parts(regression, point.values)
    clear_values(regression)
    terms, n_classes = constant(0.0), tally.counts.shape[2]
    for row in range(len(tally.heirs)):
        if is_informative(tally, row):
            heir, group, counts = tally.heirs[row], tally.groups[row], tally.counts[row]
            predict(regression, heirs, heir, group)
            for_each(_score, n_classes, regression, counts)
            if with_height:
                terms += for_each(_log_likelihood, n_classes, regression, counts)
            add_values(regression, heirs, heir, group)
    project_values(regression, point.gradient)
    point.log_likelihood[0] = total(terms)


@step
def _information(c: Column, regression: Regression, counts: np.ndarray, share: float) -> None:
    """A share of a cell's Fisher information about η, which is φ² / (Φ (1 - Φ)) a trial."""
    rise, fall = hazards(regression.predictors[c])
    regression.cell_values[c] = share * (counts[ATTENDED, c] + counts[ABSENT, c]) * rise * fall


@step
def measure_information(
    regression: Regression, heirs: Heirs, tally: Tally, share: float, arrows: np.ndarray
) -> None:
    """Let the information at the point last evaluated make up a share of these matrices."""
    clear_weights(regression)
    for row in range(len(tally.heirs)):
        if is_informative(tally, row):
            predict(regression, heirs, tally.heirs[row], tally.groups[row])
            for_each(_information, tally.counts.shape[2], regression, tally.counts[row], share)
            add_weights(regression, heirs, tally.heirs[row], tally.groups[row])
    project_weights(regression, 1 - share, arrows)
