"""The last step of an exact sweep of a probit model: Hamiltonian Monte Carlo on its parameters.

It targets their density given the allocations and σ. The mass matrix is the Fisher information
plus the prior precision, so the target looks like a standard normal and about two leapfrog steps
cross it.

Given the terms' coefficients, events are independent. So the u have a trajectory of their own,
whose end each event accepts or refuses by itself, and many events need no more steps than few.

Under tempering parents change places, so they share one mass matrix, and longer trajectories
make up for its looser fit.
"""

import math

import numpy as np

from affinet._numerics.compilation import step
from affinet.manet.sampler.allocation import Heirs, Tally
from affinet.manet.sampler.arrow import factorize
from affinet.manet.sampler.event_sd import (
    draw_sd,
    log_weight,
    propose_effects,
    propose_sd,
    standard_error,
)
from affinet.manet.sampler.leapfrog import EFFECTS, TERMS, TRAJECTORY, Hamiltonian, leapfrog
from affinet.manet.sampler.likelihood import (
    WITH_HEIGHT,
    copy_point,
    evaluate,
    log_likelihood,
    measure_information,
)
from affinet.manet.sampler.regression import count_effects

_TARGET_ACCEPTANCE = 0.8
_FIRST_STEP_SIZE = 0.8
# Tuning opens with this many sweeps of climbing. Later it measures the information this often.
_CLIMBING_SWEEPS = 12
_MEASURE_EVERY = 8
# With σ above this many standard errors of a u, moving both together adds nothing.
_PINNED_DOWN = 2.5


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
    sampler.hyperparameters[0], error = sd, standard_error(information, variance)
    proposed = propose_sd(sd, error, information.size, rng)
    if max(sd, proposed) > _PINNED_DOWN * error:
        return

    propose_effects(current, proposal, information, proposed, power, rng)
    evaluate(sampler.regression, heirs, tally, proposal, WITH_HEIGHT)
    there = log_weight(current, proposal, information, proposed, variance, power)
    back = log_weight(proposal, current, information, sd, variance, power)
    if there - back > -rng.standard_exponential():
        copy_point(proposal, current)
        sampler.hyperparameters[0] = proposed


@step
def _chance(log_ratio: float) -> float:
    """Of accepting, by the Metropolis rule. A trajectory that overflowed has none."""
    return math.exp(min(log_ratio, 0.0)) if log_ratio > -np.inf else 0.0


@step
def _accept_all(
    sampler: Hamiltonian, power: float, climbing: bool, rng: np.random.Generator
) -> float:
    """Accept or refuse the whole proposal. Returns the chance that it had."""
    gain = log_likelihood(sampler.proposal) - log_likelihood(sampler.current)
    log_ratio = power * gain
    for column in range(len(sampler.energies)):
        log_ratio -= sampler.energies[column]
    # Far from the mode, energy errors are huge and would refuse even the best of moves.
    chance = 1.0 if climbing and gain > 10 + sampler.values.size else _chance(log_ratio)
    if rng.random() < chance:
        copy_point(sampler.proposal, sampler.current)
    return chance


@step
def _accept_by_event(sampler: Hamiltonian, power: float, rng: np.random.Generator) -> float:
    """Accept or refuse each event's u. Returns the mean chance. The gradient is left stale."""
    current, proposal = sampler.current, sampler.proposal
    chances, n_effects = 0.0, count_effects(sampler.regression)
    for event in range(n_effects):
        gain = proposal.log_likelihoods[event] - current.log_likelihoods[event]
        chance = _chance(power * gain - sampler.energies[event])
        chances += chance
        if rng.random() < chance:
            current.log_likelihoods[event] = proposal.log_likelihoods[event]
            for parent in range(len(current.values)):
                current.values[parent, event] = proposal.values[parent, event]
    return chances / n_effects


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
    regression, current = sampler.regression, sampler.current
    climbing, learns = 0 <= tuning < _CLIMBING_SWEEPS, sampler.sd_variance > 0
    measuring = climbing or (tuning > 0 and tuning % _MEASURE_EVERY == 0)
    evaluate(regression, heirs, tally, current, WITH_HEIGHT)
    if measuring:
        share = 1 / (1 + tuning / (4 * _MEASURE_EVERY))
        measure_information(regression, heirs, tally, share, False, sampler.information)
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

    for block in range(2 if count_effects(regression) and not climbing else 1):
        leapfrog(sampler, heirs, tally, power, block, climbing, rng)
        if block == TERMS:
            chance = _accept_all(sampler, power, climbing, rng)
        else:
            chance = _accept_by_event(sampler, power, rng)
        if climbing:
            sampler.step_sizes[TERMS] = sampler.step_sizes[EFFECTS] = _FIRST_STEP_SIZE
        elif tuning >= 0:
            change = math.exp((chance - _TARGET_ACCEPTANCE) / math.sqrt(tuning))
            sampler.step_sizes[block] = min(sampler.step_sizes[block] * change, TRAJECTORY / 2)
    return log_likelihood(current)
