"""The last step of a published sweep with covariates: a probit regression for each parent."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import Column, for_each
from affinet._numerics.normal import positive_normal
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import factorize, solve_lower, solve_upper
from affinet.manet.sampler.grouping import ABSENT, ATTENDED
from affinet.manet.sampler.regression import (
    Regression,
    Row,
    add_value,
    add_weight,
    clear_sums,
    is_informative,
    lowest_predictor,
    project_values,
    project_weights,
    read_row,
)


class LatentNormals(NamedTuple):
    """The coefficients for the published sampler, and its working space."""

    values: np.ndarray  # parents × coefficients
    regression: Regression
    precision: np.ndarray
    factor: np.ndarray
    latents: np.ndarray  # for the row in hand: each class's η, then the sum of its latent normals
    owners: np.ndarray  # and its s


@step
def _add_trials(c: Column, regression: Regression, row: Row) -> None:
    _, owner = lowest_predictor(c, regression, row)
    add_weight(c, regression, row.group, row.counts[ATTENDED, c] + row.counts[ABSENT, c], owner)


@step
def _set_precision(sampler: LatentNormals, heirs: Heirs, tally: Tally) -> None:
    """X'X over the observations that s gives to each parent."""
    regression = sampler.regression
    clear_sums(regression)
    for at in range(len(tally.heirs)):
        if is_informative(tally, at):
            for_each(_add_trials, tally.counts.shape[2], regression, read_row(heirs, tally, at))
    project_weights(regression, 0.0, sampler.precision)


@step
def _predict(c: Column, sampler: LatentNormals, row: Row) -> None:
    sampler.latents[c], sampler.owners[c] = lowest_predictor(c, sampler.regression, row)


@step
def _sum_of_latents(
    predictor: float, attended: int, absent: int, rng: np.random.Generator
) -> float:
    """Σ u over a cell, where u ~ N(η, 1) is positive for attendance and negative for absence."""
    total = 0.0
    for _ in range(attended):
        total += positive_normal(predictor, rng)
    for _ in range(absent):
        total -= positive_normal(-predictor, rng)
    return total


@step
def _add_latents(c: Column, sampler: LatentNormals, group: int) -> None:
    add_value(c, sampler.regression, group, sampler.latents[c], sampler.owners[c])


@step
def _draw_latents(
    sampler: LatentNormals, heirs: Heirs, tally: Tally, rng: np.random.Generator
) -> None:
    """Draw the latent normals u, and leave X'u in ``values``."""
    latents = sampler.latents
    clear_sums(sampler.regression)
    for at in range(len(tally.heirs)):
        if is_informative(tally, at):
            row = read_row(heirs, tally, at)
            for_each(_predict, len(latents), sampler, row)
            for c in range(len(latents)):
                attended, absent = row.counts[ATTENDED, c], row.counts[ABSENT, c]
                latents[c] = _sum_of_latents(latents[c], attended, absent, rng)
            for_each(_add_latents, len(latents), sampler, row.group)
    project_values(sampler.regression, sampler.values)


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
    """Albert and Chib's (1993) step: latent normals u, then coefficients from N(V X'u, V).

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
