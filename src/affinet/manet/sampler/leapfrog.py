"""The state of Hamiltonian Monte Carlo, and its trajectories."""

import math
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import solve_lower, solve_upper
from affinet.manet.sampler.likelihood import (
    Point,
    copy_point,
    evaluate,
    new_point,
)
from affinet.manet.sampler.regression import Regression, count_effects, new_arrows

# In radians of the orbit of a standard normal. A quarter turn would give an independent draw.
# Going further offsets the pull of the allocations back towards the previous draw.
TRAJECTORY = 2.4
_MAX_STEPS = 32
_LONGEST_STRETCH = 6
# The blocks of parameters: the terms' coefficients, and the u.
TERMS, EFFECTS = 0, 1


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
    step_sizes: np.ndarray  # for TERMS and EFFECTS
    momentum: np.ndarray  # times L⁻¹, which makes it standard normal
    direction: np.ndarray  # for the parent in hand
    energies: np.ndarray  # what a trajectory adds to each parameter's prior and kinetic energy


def new_hamiltonian(regression: Regression, sd_variance: float, tempered: bool) -> Hamiltonian:
    current = new_point(regression)
    return Hamiltonian(
        values=current.values,
        hyperparameters=np.ones(1),
        sd_variance=sd_variance,
        regression=regression,
        tempered=tempered,
        current=current,
        proposal=new_point(regression),
        information=new_arrows(regression),
        factor=new_arrows(regression),
        step_sizes=np.zeros(2),
        momentum=np.zeros(current.values.shape),
        direction=np.zeros(current.values.shape[1]),
        energies=np.zeros(current.values.shape[1]),
    )


@step
def _kick(sampler: Hamiltonian, moving: range, time: float, power: float) -> None:
    """Push the momentum along the gradient of the log density."""
    point, force = sampler.proposal, sampler.direction
    for parent in range(len(point.values)):
        for column in range(len(force)):
            pull = sampler.regression.prior_precision[column] * point.values[parent, column]
            force[column] = power * point.gradient[parent, column] - pull
        solve_lower(sampler.factor[parent], force)
        for column in moving:
            sampler.momentum[parent, column] += time * force[column]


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
def _energy(sampler: Hamiltonian, column: int) -> float:
    """The prior and kinetic energy of one parameter of the proposal, over all parents."""
    energy, precision = 0.0, sampler.regression.prior_precision[column]
    for parent in range(len(sampler.values)):
        energy += precision * sampler.proposal.values[parent, column] ** 2
        energy += sampler.momentum[parent, column] ** 2
    return energy / 2


@step
def _choose_trajectory(
    sampler: Hamiltonian, block: int, climbing: bool, rng: np.random.Generator
) -> tuple[int, float]:
    """The number of leapfrog steps, and their size."""
    if climbing:
        # One step of a quarter turn is a step of Fisher scoring, plus noise.
        return 1, 0.5 * math.pi * (1 - 0.7 * rng.random() ** 2)
    n_steps = round(min(TRAJECTORY / sampler.step_sizes[block], _MAX_STEPS))
    if sampler.tempered:
        n_steps *= 1 + int(rng.random() * _LONGEST_STRETCH)
    # The jitter keeps a chain from falling into step with an orbit.
    return n_steps, sampler.step_sizes[block] * (0.8 + 0.4 * rng.random())


@step
def leapfrog(
    sampler: Hamiltonian,
    heirs: Heirs,
    tally: Tally,
    power: float,
    block: int,
    climbing: bool,
    rng: np.random.Generator,
) -> None:
    """Carry the proposal along a trajectory, with momentum in one block, or all while climbing."""
    n_effects, n_columns = count_effects(sampler.regression), len(sampler.energies)
    first = 0 if climbing or block == EFFECTS else n_effects
    stop = n_effects if block == EFFECTS else n_columns
    copy_point(sampler.current, sampler.proposal)
    for column in range(n_columns):
        for parent in range(len(sampler.values)):
            moves = first <= column < stop
            sampler.momentum[parent, column] = rng.standard_normal() if moves else 0.0
        sampler.energies[column] = -_energy(sampler, column)

    n_steps, size = _choose_trajectory(sampler, block, climbing, rng)
    # With these in place of size / 2 and size, leapfrog is exact for a standard normal.
    kick, drift = math.tan(size / 2), math.sin(size)
    for leap in range(n_steps + 1):
        _kick(sampler, range(first, stop), 2 * kick if 0 < leap < n_steps else kick, power)
        if leap < n_steps:
            _drift(sampler, drift)
            evaluate(sampler.regression, heirs, tally, sampler.proposal, leap == n_steps - 1)
    for column in range(n_columns):
        sampler.energies[column] += _energy(sampler, column)
