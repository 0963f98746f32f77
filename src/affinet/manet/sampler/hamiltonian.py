"""The last step of an exact sweep with covariates: Hamiltonian Monte Carlo on the coefficients.

It targets their density given the allocations, in which each observation has the lowest of its
heir's predictors. The mass matrix is the Fisher information plus the prior precision, so the
target looks like a standard normal and about two leapfrog steps cross it.

Under tempering parents change places, so they share one mass matrix, and longer trajectories
make up for its looser fit.
"""

import math
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import Column, Value, constant, for_each, total
from affinet._numerics.normal import probit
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
    set_effects,
)

_TARGET_ACCEPTANCE = 0.8
# In radians of the orbit of a standard normal. A quarter turn would give an independent draw.
# Going further offsets the pull of the allocations back towards the previous draw.
_TRAJECTORY = 2.4
_MAX_STEPS = 32
_LONGEST_STRETCH = 6
_FIRST_STEP_SIZE = 0.8
# Tuning opens with this many sweeps of climbing. Later it measures the information this often.
_CLIMBING_SWEEPS = 12
_MEASURE_EVERY = 8


class Hamiltonian(NamedTuple):
    """The coefficients for the exact sampler, its tuning and its working space."""

    values: np.ndarray  # parents × coefficients
    regression: Regression
    tempered: bool
    information: np.ndarray
    factor: np.ndarray  # L, the Cholesky factor of the mass matrix
    step_size: np.ndarray  # one number
    proposal: np.ndarray
    momentum: np.ndarray  # times L⁻¹, which makes it standard normal
    direction: np.ndarray


@step
def _add_score(c: Column, regression: Regression, row: Row, power: float, at_an_end: bool) -> Value:
    """Add the derivative of a cell's log-likelihood in η. At an end, return the log-likelihood."""
    predictor, owner = lowest_predictor(c, regression, row)
    attended, absent = row.counts[ATTENDED, c], row.counts[ABSENT, c]
    log_attend, log_stay, rise, fall = probit(predictor)
    add_value(c, regression, row.group, power * (attended * rise - absent * fall), owner)
    return attended * log_attend + absent * log_stay if at_an_end else constant(0.0)


@step
def _add_information(c: Column, regression: Regression, row: Row, share: float) -> None:
    """Add a share of a cell's Fisher information about η, which is φ² / (Φ (1 - Φ)) a trial."""
    predictor, owner = lowest_predictor(c, regression, row)
    _, _, rise, fall = probit(predictor)
    trials = row.counts[ATTENDED, c] + row.counts[ABSENT, c]
    add_weight(c, regression, row.group, share * trials * rise * fall, owner)


@step
def _log_density(
    sampler: Hamiltonian, heirs: Heirs, tally: Tally, power: float, at_an_end: bool
) -> tuple[float, float]:
    """The proposal's log density and log-likelihood. The gradient is left in ``direction``.

    Between a trajectory's ends only the gradient is needed, and the rest is skipped.
    """
    regression, coefficients = sampler.regression, sampler.proposal
    set_effects(regression, coefficients)
    clear_sums(regression)
    terms, n_classes = constant(0.0), tally.counts.shape[2]
    for at in range(len(tally.heirs)):
        if is_informative(tally, at):
            row = read_row(heirs, tally, at)
            terms += for_each(_add_score, n_classes, regression, row, power, at_an_end)
    project_values(regression, sampler.direction)

    log_likelihood = total(terms)
    density = power * log_likelihood
    for parent in range(len(coefficients)):
        for column in range(coefficients.shape[1]):
            pull = regression.prior_precision[column] * coefficients[parent, column]
            density -= 0.5 * pull * coefficients[parent, column]
            sampler.direction[parent, column] -= pull
    return density, log_likelihood


@step
def _pool(arrows: np.ndarray) -> None:
    """Give every parent the mean of the parents' matrices."""
    for row in range(arrows.shape[1]):
        for column in range(arrows.shape[2]):
            summed = 0.0
            for parent in range(len(arrows)):
                summed += arrows[parent, row, column]
            for parent in range(len(arrows)):
                arrows[parent, row, column] = summed / len(arrows)


@step
def _measure_information(sampler: Hamiltonian, heirs: Heirs, tally: Tally, share: float) -> None:
    """Let the Fisher information at the current state make up a share of the mass matrix."""
    regression = sampler.regression
    clear_sums(regression)
    for at in range(len(tally.heirs)):
        if is_informative(tally, at):
            row = read_row(heirs, tally, at)
            for_each(_add_information, tally.counts.shape[2], regression, row, share)
    project_weights(regression, 1 - share, sampler.information)
    if sampler.tempered:
        _pool(sampler.information)
    for parent in range(len(sampler.values)):
        factorize(sampler.information[parent], regression.prior_precision, sampler.factor[parent])


@step
def _kick(sampler: Hamiltonian, time: float) -> float:
    """Push the momentum along the gradient. Returns the kinetic energy."""
    energy = 0.0
    for parent in range(len(sampler.values)):
        momentum, force = sampler.momentum[parent], sampler.direction[parent]
        solve_lower(sampler.factor[parent], force)
        for column in range(len(momentum)):
            momentum[column] += time * force[column]
            energy += 0.5 * momentum[column] * momentum[column]
    return energy


@step
def _drift(sampler: Hamiltonian, time: float) -> None:
    """Move the proposal along the momentum."""
    for parent in range(len(sampler.values)):
        velocity = sampler.direction[parent]
        for column in range(len(velocity)):
            velocity[column] = sampler.momentum[parent, column]
        solve_upper(sampler.factor[parent], velocity)
        for column in range(len(velocity)):
            sampler.proposal[parent, column] += time * velocity[column]


@step
def _refresh(sampler: Hamiltonian, rng: np.random.Generator) -> float:
    """Start a trajectory at the current values. Returns the kinetic energy."""
    energy = 0.0
    for parent in range(len(sampler.values)):
        for column in range(sampler.values.shape[1]):
            momentum = rng.standard_normal()
            sampler.momentum[parent, column] = momentum
            sampler.proposal[parent, column] = sampler.values[parent, column]
            energy += 0.5 * momentum * momentum
    return energy


@step
def _choose_trajectory(
    sampler: Hamiltonian, climbing: bool, rng: np.random.Generator
) -> tuple[int, float]:
    """The number of leapfrog steps, and their size."""
    if climbing:
        # One step of a quarter turn is a step of Fisher scoring, plus noise.
        return 1, 0.5 * math.pi * (1 - 0.7 * rng.random() ** 2)
    n_steps = round(min(_TRAJECTORY / sampler.step_size[0], _MAX_STEPS))
    if sampler.tempered:
        n_steps *= 1 + int(rng.random() * _LONGEST_STRETCH)
    # The jitter keeps a chain from falling into step with an orbit.
    return n_steps, sampler.step_size[0] * (0.8 + 0.4 * rng.random())


@step
def hamiltonian_step(
    sampler: Hamiltonian,
    heirs: Heirs,
    tally: Tally,
    log_chances: np.ndarray,
    power: float,
    tuning: int,
    rng: np.random.Generator,
) -> float:
    """One transition. ``tuning`` counts the sweeps since tuning began, or is -1 once it is over."""
    climbing = 0 <= tuning < _CLIMBING_SWEEPS
    if climbing or (tuning > 0 and tuning % _MEASURE_EVERY == 0):
        _measure_information(sampler, heirs, tally, 1 / (1 + tuning / (4 * _MEASURE_EVERY)))

    n_steps, size = _choose_trajectory(sampler, climbing, rng)
    # With these in place of size / 2 and size, leapfrog is exact for a standard normal.
    kick, drift = math.tan(size / 2), math.sin(size)
    start, end, before, after = _refresh(sampler, rng), 0.0, 0.0, 0.0
    for leap in range(n_steps + 1):
        density, after = _log_density(sampler, heirs, tally, power, leap in (0, n_steps))
        if leap == 0:
            start, before = start - density, after
        end = _kick(sampler, 2 * kick if 0 < leap < n_steps else kick) - density
        if leap < n_steps:
            _drift(sampler, drift)
    acceptance = math.exp(min(start - end, 0.0)) if end < np.inf else 0.0

    if climbing:
        sampler.step_size[0] = _FIRST_STEP_SIZE
        # Far from the mode, energy errors are huge and would refuse even the best of moves.
        if after - before > 10 + sampler.values.size:
            acceptance = 1.0
    elif tuning >= 0:
        change = math.exp((acceptance - _TARGET_ACCEPTANCE) / math.sqrt(tuning))
        sampler.step_size[0] = min(sampler.step_size[0] * change, _TRAJECTORY / 2)

    if rng.random() >= acceptance:
        return before
    for parent in range(len(sampler.values)):
        for column in range(sampler.values.shape[1]):
            sampler.values[parent, column] = sampler.proposal[parent, column]
    return after
