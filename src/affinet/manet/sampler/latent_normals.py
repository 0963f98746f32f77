"""The last step of a published sweep with covariates: a probit regression for each parent."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import Column, aligned_zeros, for_each
from affinet._numerics.normal import positive_normal
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import factorize, solve_lower, solve_upper
from affinet.manet.sampler.grouping import ABSENT, ATTENDED
from affinet.manet.sampler.likelihood import measure_information
from affinet.manet.sampler.projection import add_cell, clear_values, project_values, spread_spare
from affinet.manet.sampler.regression import (
    Regression,
    Row,
    is_informative,
    new_arrows,
    predict,
    read_row,
)


class LatentNormals(NamedTuple):
    """The coefficients for the published sampler, and its working space."""

    values: np.ndarray  # parents × coefficients
    hyperparameters: np.ndarray  # there are none
    regression: Regression
    precision: np.ndarray
    factor: np.ndarray
    latents: np.ndarray  # for the row in hand: each class's η, then the sum of its latent normals
    owners: np.ndarray  # and its s


def new_latent_normals(regression: Regression) -> LatentNormals:
    values = np.zeros((len(regression.event_parts), len(regression.prior_precision)))
    matrices = new_arrows(regression), new_arrows(regression)
    latents, owners = aligned_zeros(2, regression.w.shape[1])
    return LatentNormals(values, np.zeros(0), regression, *matrices, latents, owners)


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
def _predict(c: Column, sampler: LatentNormals, row: Row) -> None:
    sampler.latents[c], sampler.owners[c] = predict(c, sampler.regression, row)


@step
def _add_latents(c: Column, sampler: LatentNormals, row: Row) -> None:
    regression, value, owner = sampler.regression, sampler.latents[c], sampler.owners[c]
    add_cell(c, regression, row, value, owner, regression.value_sums, row.part)


@step
def _draw_latents(
    sampler: LatentNormals, heirs: Heirs, tally: Tally, rng: np.random.Generator
) -> None:
    """Draw the latent normals v, and leave X'v in ``values``."""
    regression, latents = sampler.regression, sampler.latents
    clear_values(regression)
    for at in range(len(tally.heirs)):
        if is_informative(tally, at):
            row = read_row(regression, heirs, tally.heirs[at], tally.groups[at])
            for_each(_predict, len(latents), sampler, row)
            for c in range(len(latents)):
                attended, absent = tally.counts[at, ATTENDED, c], tally.counts[at, ABSENT, c]
                latents[c] = _sum_of_latents(latents[c], attended, absent, rng)
            for_each(_add_latents, len(latents), sampler, row)
            if row.part:
                spread_spare(regression.value_sums, regression.x[row.group])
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
    measure_information(sampler.regression, heirs, tally, 1.0, True, sampler.precision)
    _draw_latents(sampler, heirs, tally, rng)
    for parent in range(len(sampler.values)):
        factor, coefficients = sampler.factor[parent], sampler.values[parent]
        factorize(sampler.precision[parent], sampler.regression.prior_precision, factor)
        solve_lower(factor, coefficients)
        for column in range(len(coefficients)):
            coefficients[column] += rng.standard_normal()
        solve_upper(factor, coefficients)
    return np.nan
