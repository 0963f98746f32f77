"""The last step of a published sweep with covariates: a probit regression for each parent."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import LANES, load, store
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import factorize, solve_lower, solve_upper
from affinet.manet.sampler.cells import ABSENT, ATTENDED
from affinet.manet.sampler.normal import positive_normal
from affinet.manet.sampler.regression import (
    Regression,
    add_value,
    add_weight,
    clear_sums,
    is_informative,
    project_values,
    project_weights,
    read_cells,
)


class LatentNormals(NamedTuple):
    """The coefficients for the published sampler, and its working space."""

    values: np.ndarray  # parents × coefficients
    regression: Regression
    precision: np.ndarray
    factor: np.ndarray
    cells: np.ndarray  # eight predictors, replaced by the sums of their latent normals


@step
def _set_precision(parents: LatentNormals, heirs: Heirs, tally: Tally) -> None:
    """X'X over the observations that s gives to each parent."""
    model = parents.regression
    clear_sums(model)
    for row in range(len(tally.heirs)):
        if not is_informative(tally, row):
            continue
        for c in range(0, tally.counts.shape[2], LANES):
            _, owner, attended, absent = read_cells(model, heirs, tally, row, c)
            add_weight(model, attended + absent, owner, tally.groups[row], c)
    project_weights(model, 0.0, parents.precision)


@step
def _draw_latents(
    parents: LatentNormals, heirs: Heirs, tally: Tally, rng: np.random.Generator
) -> None:
    """Draw u ~ N(η, 1), positive where the actor attended, and leave X'u in ``values``."""
    model, cells = parents.regression, parents.cells
    clear_sums(model)
    for row in range(len(tally.heirs)):
        if not is_informative(tally, row):
            continue
        for c in range(0, tally.counts.shape[2], LANES):
            lowest, owner, _, _ = read_cells(model, heirs, tally, row, c)
            store(cells, (0,), lowest)
            for lane in range(LANES):
                predictor, total = cells[lane], 0.0
                for _ in range(tally.counts[row, ATTENDED, c + lane]):
                    total += positive_normal(predictor, rng)
                for _ in range(tally.counts[row, ABSENT, c + lane]):
                    total -= positive_normal(-predictor, rng)
                cells[lane] = total
            add_value(model, load(cells, (0,)), owner, tally.groups[row], c)
    project_values(model, parents.values)


@step
def draw_regressions(
    parents: LatentNormals,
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
    _set_precision(parents, heirs, tally)
    _draw_latents(parents, heirs, tally, rng)
    for parent in range(len(parents.values)):
        factor, coefficients = parents.factor[parent], parents.values[parent]
        factorize(parents.precision[parent], parents.regression.prior_precision, factor)
        solve_lower(factor, coefficients)
        for column in range(len(coefficients)):
            coefficients[column] += rng.standard_normal()
        solve_upper(factor, coefficients)
    return np.nan
