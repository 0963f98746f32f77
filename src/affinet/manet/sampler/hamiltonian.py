"""The last step of an exact sweep of a probit model: Hamiltonian Monte Carlo on its parameters.

It targets their density given the allocations and σ. The mass matrix is the Fisher information
plus the prior precision, so the target looks like a standard normal and about two leapfrog steps
cross it.

Under tempering parents change places, so they share one mass matrix, and longer trajectories
make up for its looser fit.
"""

import math
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import factorize, solve_lower, solve_upper
from affinet.manet.sampler.event_sd import draw_sd, log_weight, propose_together
from affinet.manet.sampler.likelihood import (
    WITH_HEIGHT,
    Point,
    copy_point,
    evaluate,
    measure_information,
    new_point,
)
from affinet.manet.sampler.regression import Regression, count_effects, new_arrows

_TARGET_ACCEPTANCE = 0.8
# In radians of the orbit of a standard normal. A quarter turn would give an independent draw.
# Going further offsets the pull of the allocations back towards the previous draw.
_TRAJECTORY = 2.3
_MAX_STEPS = 32
_LONGEST_STRETCH = 6
_FIRST_STEP_SIZE = 0.8
# Tuning opens with this many sweeps of climbing. Later it measures the information this often.
_CLIMBING_SWEEPS = 12
_MEASURE_EVERY = 8


class Hamiltonian(NamedTuple):
    """The exact sampler's state, tuning and working space."""

    values: np.ndarray  # those of the current point
    hyperparameters: np.ndarray  # σ, if it is learnt
    sd_variance: float
    regression: Regression
    tempered: bool
    current: Point
    proposal: Point
    information: np.ndarray
    factor: np.ndarray  # L, the Cholesky factor of the mass matrix
    step_size: np.ndarray  # one number
    momentum: np.ndarray  # times L⁻¹, which makes it standard normal
    direction: np.ndarray  # for the parent in hand


def new_hamiltonian(regression: Regression, sd_variance: float, tempered: bool) -> Hamiltonian:
    shape = len(regression.event_parts), len(regression.prior_precision)
    current = new_point(*shape)
    return Hamiltonian(
        values=current.values,
        hyperparameters=np.ones(1),
        sd_variance=sd_variance,
        regression=regression,
        tempered=tempered,
        current=current,
        proposal=new_point(*shape),
        information=new_arrows(regression),
        factor=new_arrows(regression),
        step_size=np.zeros(1),
        momentum=np.zeros(shape),
        direction=np.zeros(shape[1]),
    )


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
def _move_sd(
    sampler: Hamiltonian, heirs: Heirs, tally: Tally, power: float, rng: np.random.Generator
) -> None:
    """Draw σ given u, and then σ and u together."""
    current, proposal, variance = sampler.current, sampler.proposal, sampler.sd_variance
    n_effects = count_effects(sampler.regression)
    information = sampler.information[:, 0, :n_effects]
    sd = draw_sd(current.values[:, :n_effects], sampler.hyperparameters[0], variance, rng)

    copy_point(current, proposal)
    proposed = propose_together(current, proposal, information, sd, variance, power, rng)
    evaluate(sampler.regression, heirs, tally, proposal, WITH_HEIGHT)
    there = log_weight(current, proposal, information, proposed, variance, power)
    back = log_weight(proposal, current, information, sd, variance, power)
    if there - back > -rng.standard_exponential():
        copy_point(proposal, current)
        sd = proposed
    sampler.hyperparameters[0] = sd


@step
def _potential(sampler: Hamiltonian, point: Point, power: float) -> float:
    """Minus the log density of a point."""
    energy, precision = -power * point.log_likelihood[0], sampler.regression.prior_precision
    for parent in range(len(point.values)):
        for column in range(len(precision)):
            energy += 0.5 * precision[column] * point.values[parent, column] ** 2
    return energy


@step
def _kick(sampler: Hamiltonian, time: float, power: float) -> float:
    """Push the momentum along the gradient of the log density. Returns the kinetic energy."""
    energy, point, force = 0.0, sampler.proposal, sampler.direction
    for parent in range(len(point.values)):
        for column in range(len(force)):
            pull = sampler.regression.prior_precision[column] * point.values[parent, column]
            force[column] = power * point.gradient[parent, column] - pull
        solve_lower(sampler.factor[parent], force)
        for column in range(len(force)):
            sampler.momentum[parent, column] += time * force[column]
            energy += 0.5 * sampler.momentum[parent, column] ** 2
    return energy


@step
def _drift(sampler: Hamiltonian, time: float) -> None:
    """Move the proposal along the momentum."""
    velocity = sampler.direction
    for parent in range(len(sampler.values)):
        for column in range(len(velocity)):
            velocity[column] = sampler.momentum[parent, column]
        solve_upper(sampler.factor[parent], velocity)
        for column in range(len(velocity)):
            sampler.proposal.values[parent, column] += time * velocity[column]


@step
def _draw_momentum(sampler: Hamiltonian, rng: np.random.Generator) -> float:
    """Returns the kinetic energy."""
    energy = 0.0
    for parent in range(len(sampler.values)):
        for column in range(sampler.values.shape[1]):
            sampler.momentum[parent, column] = momentum = rng.standard_normal()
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
def _leapfrog(
    sampler: Hamiltonian,
    heirs: Heirs,
    tally: Tally,
    power: float,
    climbing: bool,
    rng: np.random.Generator,
) -> float:
    """Carry the proposal along a trajectory. Returns the chance of accepting its end."""
    n_steps, size = _choose_trajectory(sampler, climbing, rng)
    # With these in place of size / 2 and size, leapfrog is exact for a standard normal.
    kick, drift = math.tan(size / 2), math.sin(size)
    copy_point(sampler.current, sampler.proposal)
    start, end = _draw_momentum(sampler, rng) + _potential(sampler, sampler.current, power), 0.0
    for leap in range(n_steps + 1):
        end = _kick(sampler, 2 * kick if 0 < leap < n_steps else kick, power)
        if leap < n_steps:
            _drift(sampler, drift)
            evaluate(sampler.regression, heirs, tally, sampler.proposal, leap == n_steps - 1)
    end += _potential(sampler, sampler.proposal, power)
    return math.exp(min(start - end, 0.0)) if end < np.inf else 0.0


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
    regression, current, proposal = sampler.regression, sampler.current, sampler.proposal
    climbing, learns = 0 <= tuning < _CLIMBING_SWEEPS, sampler.sd_variance > 0
    measuring = climbing or (tuning > 0 and tuning % _MEASURE_EVERY == 0)
    evaluate(regression, heirs, tally, current, WITH_HEIGHT)
    if measuring:
        share = 1 / (1 + tuning / (4 * _MEASURE_EVERY))
        measure_information(regression, heirs, tally, share, sampler.information)
        if sampler.tempered:
            _pool(sampler.information)
    if learns:
        if not climbing:
            _move_sd(sampler, heirs, tally, power, rng)
        for event in range(count_effects(regression)):
            regression.prior_precision[event] = 1 / sampler.hyperparameters[0] ** 2
    if measuring or learns:
        for parent in range(len(current.values)):
            information, factor = sampler.information[parent], sampler.factor[parent]
            factorize(information, regression.prior_precision, factor)

    acceptance = _leapfrog(sampler, heirs, tally, power, climbing, rng)
    if climbing:
        sampler.step_size[0] = _FIRST_STEP_SIZE
        # Far from the mode, energy errors are huge and would refuse even the best of moves.
        if proposal.log_likelihood[0] - current.log_likelihood[0] > 10 + current.values.size:
            acceptance = 1.0
    elif tuning >= 0:
        change = math.exp((acceptance - _TARGET_ACCEPTANCE) / math.sqrt(tuning))
        sampler.step_size[0] = min(sampler.step_size[0] * change, _TRAJECTORY / 2)

    if rng.random() < acceptance:
        copy_point(proposal, current)
    return current.log_likelihood[0]
