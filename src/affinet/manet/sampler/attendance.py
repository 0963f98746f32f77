"""The last step of a sweep without covariates: the attendance probabilities π.

There is one group, so row h of the tally is heir h.
"""

from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.draws import slice_draw
from affinet._numerics.elementwise import (
    Column,
    Value,
    constant,
    for_each,
    log,
    maximum,
    minimum,
    total,
)
from affinet.manet.sampler.allocation import Heirs, Tally, inherit
from affinet.manet.sampler.beta_prior import draw_beta_prior
from affinet.manet.sampler.grouping import ABSENT, ATTENDED


class Slice(NamedTuple):
    """π for the exact sampler, and its Beta prior."""

    values: np.ndarray  # parents × events
    hyperparameters: np.ndarray  # (b₁, b₂)
    n_learnt: int  # the number of events from which they are learnt, or 0 if they are fixed
    streams: np.ndarray


class Conjugate(NamedTuple):
    """π for the published sampler, and its Beta prior."""

    values: np.ndarray
    hyperparameters: np.ndarray
    counts: np.ndarray  # parents × (ATTENDED, ABSENT), for the event in hand


@step
def _take_logs(event: Column, chances: np.ndarray, log_chances: np.ndarray) -> None:
    chance = chances[event]
    log_chances[ATTENDED, event], log_chances[ABSENT, event] = log(chance), log(1.0 - chance)


@step
def tabulate_probabilities(
    sampler: Slice | Conjugate, group: int, heirs: Heirs, log_chances: np.ndarray
) -> None:
    """log π* and log(1 - π*) of each heir."""
    for parent in range(len(sampler.values)):
        chances = sampler.values[parent]
        for_each(_take_logs, len(chances), chances, log_chances[heirs.alone[parent]])
    inherit(heirs, log_chances)


@step
def _log_conditional(log_attend: Value, log_stay: Value, given: Any) -> Value:
    """The log density of one parent's π at one event, given all else: a Beta density in pieces.

    An heir's outcomes bear on it only while it is below that heir's other parents.
    """
    event, without, counts, log_chances, prior, power = given
    likelihood = constant(0.0)
    for heir in range(1, len(without)):
        rest = without[heir]
        if rest >= 0:
            attend = minimum(log_attend, log_chances[rest, ATTENDED, event])
            stay = maximum(log_stay, log_chances[rest, ABSENT, event])
            likelihood += counts[heir, ATTENDED, event] * attend
            likelihood += counts[heir, ABSENT, event] * stay
    return power * likelihood + (prior[0] - 1) * log_attend + (prior[1] - 1) * log_stay


@step
def _log_conditional_at(chance: Value, given: Any) -> Value:
    return _log_conditional(log(chance), log(1.0 - chance), given)


@step
def _draw_chance(
    event: Column, chances: np.ndarray, own_logs: np.ndarray, rest: Any, streams: np.ndarray
) -> None:
    given = (event, *rest)
    height = _log_conditional(own_logs[ATTENDED, event], own_logs[ABSENT, event], given)
    chances[event] = slice_draw(_log_conditional_at, given, chances[event], height, streams)
    _take_logs(event, chances, own_logs)


@step
def _log_likelihood(event: Column, counts: np.ndarray, log_chances: np.ndarray) -> Value:
    """log f(y | z*, π) at one event."""
    result = constant(0.0)
    for heir in range(1, len(log_chances)):
        for outcome in range(2):
            result += counts[heir, outcome, event] * log_chances[heir, outcome, event]
    return result


@step
def _learn_prior(
    sampler: Slice, heirs: Heirs, log_chances: np.ndarray, rng: np.random.Generator
) -> None:
    log_attend = log_stay = 0.0
    for parent in range(len(sampler.values)):
        for event in range(sampler.n_learnt):
            log_attend += log_chances[heirs.alone[parent], ATTENDED, event]
            log_stay += log_chances[heirs.alone[parent], ABSENT, event]
    count = len(sampler.values) * sampler.n_learnt
    draw_beta_prior(sampler.hyperparameters, count, (log_attend, log_stay), rng)


@step
def slice_sample(
    sampler: Slice,
    heirs: Heirs,
    tally: Tally,
    log_chances: np.ndarray,
    power: float,
    tuning: int,
    rng: np.random.Generator,
) -> float:
    """Draw each parent's π in turn. Given z* and the other parents, its events are independent."""
    n_events, prior = log_chances.shape[2], (sampler.hyperparameters[0], sampler.hyperparameters[1])
    for parent in range(len(sampler.values)):
        chances, own_logs = sampler.values[parent], log_chances[heirs.alone[parent]]
        rest = (heirs.without[:, parent], tally.counts, log_chances, prior, power)
        for_each(_draw_chance, n_events, chances, own_logs, rest, sampler.streams)
        inherit(heirs, log_chances)
    if sampler.n_learnt:
        _learn_prior(sampler, heirs, log_chances, rng)
    return total(for_each(_log_likelihood, n_events, tally.counts, log_chances))


@step
def draw_conjugate(
    sampler: Conjugate,
    heirs: Heirs,
    tally: Tally,
    log_chances: np.ndarray,
    power: float,
    tuning: int,
    rng: np.random.Generator,
) -> float:
    """The paper's step: s gives each outcome to the heir's lowest parent, and π | s is Beta.

    It is not exact, because s depends on the very π that is drawn as if s were fixed.
    """
    values, counts, prior = sampler.values, sampler.counts, sampler.hyperparameters
    for j in range(values.shape[1]):
        for parent in range(len(values)):
            counts[parent, ATTENDED], counts[parent, ABSENT] = prior[0], prior[1]
        for heir in range(1, len(heirs.bits)):
            lowest = heirs.parents[heir, 0]
            for place in range(1, heirs.n_parents[heir]):
                if values[heirs.parents[heir, place], j] < values[lowest, j]:
                    lowest = heirs.parents[heir, place]
            counts[lowest, ATTENDED] += tally.counts[heir, ATTENDED, j]
            counts[lowest, ABSENT] += tally.counts[heir, ABSENT, j]
        for parent in range(len(values)):
            values[parent, j] = rng.beta(counts[parent, ATTENDED], counts[parent, ABSENT])
    return np.nan
