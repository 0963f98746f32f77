"""The last step of a published sweep with covariates: a probit regression for each parent."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import Column, for_each
from affinet._numerics.normal import positive_normal
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import factorize, solve_lower, solve_upper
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
    new_arrows,
    predict,
)


class LatentNormals(NamedTuple):
    """The coefficients for the published sampler, and its working space."""

    values: np.ndarray  # parents × coefficients
    hyperparameters: np.ndarray  # there are none
    regression: Regression
    precision: np.ndarray
    factor: np.ndarray


def new_latent_normals(regression: Regression) -> LatentNormals:
    values = np.zeros((len(regression.event_parts), len(regression.prior_precision)))
    matrices = new_arrows(regression), new_arrows(regression)
    return LatentNormals(values, np.zeros(0), regression, *matrices)


@step
def _count_trials(c: Column, regression: Regression, counts: np.ndarray) -> None:
    regression.cell_values[c] = counts[ATTENDED, c] + counts[ABSENT, c]


@step
def _set_precision(sampler: LatentNormals, heirs: Heirs, tally: Tally) -> None:
    """X'X over the observations that s gives to each parent."""
    regression = sampler.regression
    clear_weights(regression)
    for row in range(len(tally.heirs)):
        if is_informative(tally, row):
            predict(regression, heirs, tally.heirs[row], tally.groups[row])
            for_each(_count_trials, tally.counts.shape[2], regression, tally.counts[row])
            add_weights(regression, heirs, tally.heirs[row], tally.groups[row])
    project_weights(regression, 0.0, sampler.precision)


@step
def _sum_of_latents(
    predictor: float, attended: int, absent: int, rng: np.random.Generator
) -> float:
    """Σ v over a cell, where v ~ N(η, 1) is positive for attendance and negative for absence."""
    total = 0.0
    for _ in range(attended):
        total += positive_normal(predictor, rng)
    for _ in range(absent):
        total -= positive_normal(-predictor, rng)
    return total


@step
def _draw_latents(
    sampler: LatentNormals, heirs: Heirs, tally: Tally, rng: np.random.Generator
) -> None:
    """Draw the latent normals v, and leave X'v in ``values``."""
    regression = sampler.regression
    clear_values(regression)
    for row in range(len(tally.heirs)):
        if is_informative(tally, row):
            predict(regression, heirs, tally.heirs[row], tally.groups[row])
            for c in range(len(regression.predictors)):
                attended, absent = tally.counts[row, ATTENDED, c], tally.counts[row, ABSENT, c]
                summed = _sum_of_latents(regression.predictors[c], attended, absent, rng)
                regression.cell_values[c] = summed
            add_values(regression, heirs, tally.heirs[row], tally.groups[row])
    project_values(regression, sampler.values)


@step
def draw_regressions(
    sampler: LatentNormals,
    heirs: Heirs,
    tally: Tally,
    log_chances: np.ndarray,
    power: float,
    tuning: int,
    rng: np.random.Generator,
) -> float:
    """Albert and Chib's (1993) step: latent normals v, then coefficients from N(V X'v, V).

    V is the inverse of X'X plus the prior precision. The step is not exact, because the rows
    of X come from s, which depends on the coefficients being drawn.
    """
    _set_precision(sampler, heirs, tally)
    _draw_latents(sampler, heirs, tally, rng)
    for parent in range(len(sampler.values)):
        factor, coefficients = sampler.factor[parent], sampler.values[parent]
        factorize(sampler.precision[parent], sampler.regression.prior_precision, factor)
        solve_lower(factor, coefficients)
        for column in range(len(coefficients)):
            coefficients[column] += rng.standard_normal()
        solve_upper(factor, coefficients)
    return np.nan
