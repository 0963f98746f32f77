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
from affinet._numerics.lanes import LANES, lane_sum, repeat
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import factorize, solve_lower, solve_upper
from affinet.manet.sampler.normal import probit
from affinet.manet.sampler.regression import (
    Regression,
    add_value,
    add_weight,
    clear_sums,
    is_informative,
    project_values,
    project_weights,
    read_cells,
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
def _log_density(
    parents: Hamiltonian, heirs: Heirs, tally: Tally, power: float, at_an_end: bool
) -> tuple[float, float]:
    """The proposal's log density and log-likelihood. The gradient is left in ``direction``.

    Between a trajectory's ends only the gradient is needed, and the rest is skipped.
    """
    model, coefficients = parents.regression, parents.proposal
    set_effects(model, coefficients)
    clear_sums(model)
    log_likelihood = repeat(0.0)
    for row in range(len(tally.heirs)):
        if not is_informative(tally, row):
            continue
        for c in range(0, tally.counts.shape[2], LANES):
            lowest, owner, attended, absent = read_cells(model, heirs, tally, row, c)
            log_attend, log_stay, rise, fall = probit(lowest)
            if at_an_end:
                log_likelihood += attended * log_attend + absent * log_stay
            add_value(model, power * (attended * rise - absent * fall), owner, tally.groups[row], c)
    project_values(model, parents.direction)

    density = power * lane_sum(log_likelihood)
    for parent in range(len(coefficients)):
        for column in range(coefficients.shape[1]):
            pull = model.prior_precision[column] * coefficients[parent, column]
            density -= 0.5 * pull * coefficients[parent, column]
            parents.direction[parent, column] -= pull
    return density, lane_sum(log_likelihood)


@step
def _pool(arrows: np.ndarray) -> None:
    """Give every parent the mean of the parents' matrices."""
    for row in range(arrows.shape[1]):
        for column in range(arrows.shape[2]):
            total = 0.0
            for parent in range(len(arrows)):
                total += arrows[parent, row, column]
            for parent in range(len(arrows)):
                arrows[parent, row, column] = total / len(arrows)


@step
def _measure_information(parents: Hamiltonian, heirs: Heirs, tally: Tally, share: float) -> None:
    """Let the Fisher information at the current state make up a share of the mass matrix."""
    model = parents.regression
    clear_sums(model)
    for row in range(len(tally.heirs)):
        if not is_informative(tally, row):
            continue
        for c in range(0, tally.counts.shape[2], LANES):
            lowest, owner, attended, absent = read_cells(model, heirs, tally, row, c)
            _, _, rise, fall = probit(lowest)
            weight = share * (attended + absent) * rise * fall
            add_weight(model, weight, owner, tally.groups[row], c)
    project_weights(model, 1 - share, parents.information)
    if parents.tempered:
        _pool(parents.information)
    for parent in range(len(parents.values)):
        factorize(parents.information[parent], model.prior_precision, parents.factor[parent])


@step
def _kick(parents: Hamiltonian, time: float) -> float:
    """Push the momentum along the gradient. Returns the kinetic energy."""
    energy = 0.0
    for parent in range(len(parents.values)):
        momentum, force = parents.momentum[parent], parents.direction[parent]
        solve_lower(parents.factor[parent], force)
        for column in range(len(momentum)):
            momentum[column] += time * force[column]
            energy += 0.5 * momentum[column] * momentum[column]
    return energy


@step
def _drift(parents: Hamiltonian, time: float) -> None:
    """Move the proposal along the momentum."""
    for parent in range(len(parents.values)):
        velocity = parents.direction[parent]
        for column in range(len(velocity)):
            velocity[column] = parents.momentum[parent, column]
        solve_upper(parents.factor[parent], velocity)
        for column in range(len(velocity)):
            parents.proposal[parent, column] += time * velocity[column]


@step
def _refresh(parents: Hamiltonian, rng: np.random.Generator) -> float:
    """Start a trajectory at the current values. Returns the kinetic energy."""
    energy = 0.0
    for parent in range(len(parents.values)):
        for column in range(parents.values.shape[1]):
            momentum = rng.standard_normal()
            parents.momentum[parent, column] = momentum
            parents.proposal[parent, column] = parents.values[parent, column]
            energy += 0.5 * momentum * momentum
    return energy


@step
def _choose_trajectory(
    parents: Hamiltonian, climbing: bool, rng: np.random.Generator
) -> tuple[int, float]:
    """The number of leapfrog steps, and their size."""
    if climbing:
        # One step of a quarter turn is a step of Fisher scoring, plus noise.
        return 1, 0.5 * math.pi * (1 - 0.7 * rng.random() ** 2)
    n_steps = round(min(_TRAJECTORY / parents.step_size[0], _MAX_STEPS))
    if parents.tempered:
        n_steps *= 1 + int(rng.random() * _LONGEST_STRETCH)
    # The jitter keeps a chain from falling into step with an orbit.
    return n_steps, parents.step_size[0] * (0.8 + 0.4 * rng.random())


@step
def hamiltonian_step(
    parents: Hamiltonian,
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
        _measure_information(parents, heirs, tally, 1 / (1 + tuning / (4 * _MEASURE_EVERY)))

    n_steps, size = _choose_trajectory(parents, climbing, rng)
    # With these in place of size / 2 and size, leapfrog is exact for a standard normal.
    kick, drift = math.tan(size / 2), math.sin(size)
    start, end, before, after = _refresh(parents, rng), 0.0, 0.0, 0.0
    for leap in range(n_steps + 1):
        density, after = _log_density(parents, heirs, tally, power, leap in (0, n_steps))
        if leap == 0:
            start, before = start - density, after
        end = _kick(parents, 2 * kick if 0 < leap < n_steps else kick) - density
        if leap < n_steps:
            _drift(parents, drift)
    acceptance = math.exp(min(start - end, 0.0)) if end < np.inf else 0.0

    if climbing:
        parents.step_size[0] = _FIRST_STEP_SIZE
        # Far from the mode, energy errors are huge and would refuse even the best of moves.
        if after - before > 10 + parents.values.size:
            acceptance = 1.0
    elif tuning >= 0:
        change = math.exp((acceptance - _TARGET_ACCEPTANCE) / math.sqrt(tuning))
        parents.step_size[0] = min(parents.step_size[0] * change, _TRAJECTORY / 2)

    if rng.random() >= acceptance:
        return before
    for parent in range(len(parents.values)):
        for column in range(parents.values.shape[1]):
            parents.values[parent, column] = parents.proposal[parent, column]
    return after
