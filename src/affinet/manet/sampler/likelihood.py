"""log f(y | z*, θ) of a probit model, its gradient and its Fisher information."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import routine, step
from affinet._numerics.elementwise import Column, aligned_zeros, for_each
from affinet._numerics.normal import hazards, log_probits
from affinet._numerics.rows import assign
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.grouping import ABSENT, ATTENDED
from affinet.manet.sampler.projection import (
    add_cell,
    clear_values,
    clear_weights,
    project_values,
    project_weights,
    set_to_zero,
    spread_spare,
)
from affinet.manet.sampler.regression import (
    Regression,
    Row,
    is_informative,
    predict,
    read_row,
    set_parts,
)

# A plain True would compile `evaluate` a second time, for that constant.
WITH_HEIGHT = np.True_


class Point(NamedTuple):
    """The parents' parameters, and the log-likelihood there."""

    values: np.ndarray  # parents × parameters
    gradient: np.ndarray
    log_likelihoods: np.ndarray  # of each class


def new_point(regression: Regression) -> Point:
    values, gradient = np.zeros((2, len(regression.event_parts), len(regression.prior_precision)))
    return Point(values, gradient, aligned_zeros(regression.w.shape[1]))


@step
def log_likelihood(point: Point) -> float:
    result = 0.0
    for c in range(len(point.log_likelihoods)):
        result += point.log_likelihoods[c]
    return result


@step
def copy_point(source: Point, copy: Point) -> None:
    assign(copy.log_likelihoods, source.log_likelihoods, 1.0)
    for parent in range(len(source.values)):
        for column in range(source.values.shape[1]):
            copy.values[parent, column] = source.values[parent, column]
            copy.gradient[parent, column] = source.gradient[parent, column]


@step
def _add_score(
    c: Column,
    regression: Regression,
    row: Row,
    counts: np.ndarray,
    point: Point,
    with_height: bool | np.bool_,
) -> None:
    """Add the derivative of a cell's log-likelihood in η, and perhaps that log-likelihood."""
    predictor, owner = predict(c, regression, row)
    attended, absent = counts[ATTENDED, c], counts[ABSENT, c]
    rise, fall = hazards(predictor)
    if with_height:
        log_attend, log_stay = log_probits(predictor)
        point.log_likelihoods[c] += attended * log_attend + absent * log_stay
    score = attended * rise - absent * fall
    add_cell(c, regression, row, score, owner, regression.value_sums, row.part)


@routine
def evaluate(
    regression: Regression, heirs: Heirs, tally: Tally, point: Point, with_height: bool | np.bool_
) -> None:
    """Fill in a point's gradient and, unless it would go unused, its log-likelihood."""
    set_parts(regression, point.values)
    clear_values(regression)
    n_classes = tally.counts.shape[2]
    for_each(set_to_zero, n_classes, point.log_likelihoods)
    for at in range(len(tally.heirs)):
        if is_informative(tally, at):
            row = read_row(regression, heirs, tally.heirs[at], tally.groups[at])
            for_each(_add_score, n_classes, regression, row, tally.counts[at], point, with_height)
            if row.part:
                spread_spare(regression.value_sums, regression.x[row.group])
    project_values(regression, point.gradient)


@step
def _add_information(
    c: Column, regression: Regression, row: Row, counts: np.ndarray, share: float, latent: bool
) -> None:
    """A trial's Fisher information about η is φ² / (Φ (1 - Φ)). A latent normal's is 1."""
    predictor, owner = predict(c, regression, row)
    weight = share * (counts[ATTENDED, c] + counts[ABSENT, c])
    if not latent:
        rise, fall = hazards(predictor)
        weight = weight * rise * fall
    sums = regression.weight_sums
    add_cell(c, regression, row, weight, owner, sums, sums.shape[1] - 1)


@step
def measure_information(
    regression: Regression,
    heirs: Heirs,
    tally: Tally,
    share: float,
    latent: bool,
    arrows: np.ndarray,
) -> None:
    """Let the information at the latest parts of η make up a share of these matrices."""
    clear_weights(regression)
    for at in range(len(tally.heirs)):
        if is_informative(tally, at):
            row = read_row(regression, heirs, tally.heirs[at], tally.groups[at])
            counts = tally.counts[at]
            for_each(_add_information, counts.shape[1], regression, row, counts, share, latent)
            spread_spare(regression.weight_sums, regression.x[row.group])
    project_weights(regression, 1 - share, arrows)
