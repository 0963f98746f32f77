"""The last step of a sweep without covariates: the attendance probabilities π.

There is one group, so row h of the tally is heir h.
"""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import (
    LANES,
    Lanes,
    lane_max,
    lane_sum,
    load,
    log,
    maximum,
    minimum,
    repeat,
    store,
    where_less,
)
from affinet.manet.sampler.allocation import Heirs, Tally, inherit
from affinet.manet.sampler.cells import ABSENT, ATTENDED
from affinet.manet.sampler.streams import uniforms

# After this many rejections the interval is narrower than a double can tell.
_MAX_SHRINKS = 200
# At 1 itself, a Beta prior can have an infinite density that a chain would never leave.
_BELOW_ONE = 1 - 2.0**-52


class Slice(NamedTuple):
    """π for the exact sampler, and its Beta prior."""

    values: np.ndarray  # parents × events
    prior: tuple[float, float]
    streams: np.ndarray


class Conjugate(NamedTuple):
    """π for the published sampler, and its Beta prior."""

    values: np.ndarray
    prior: tuple[float, float]
    counts: np.ndarray  # parents × (ATTENDED, ABSENT), for the event in hand


@step
def tabulate_probabilities(
    parents: Slice | Conjugate, group: int, heirs: Heirs, log_chances: np.ndarray
) -> None:
    """log π and log(1 - π) of each parent."""
    for parent in range(len(parents.values)):
        for j in range(0, log_chances.shape[2], LANES):
            chance = load(parents.values, (parent, j))
            store(log_chances, (heirs.alone[parent], ATTENDED, j), log(chance))
            store(log_chances, (heirs.alone[parent], ABSENT, j), log(1.0 - chance))


@step
def _log_conditional(
    log_attend: Lanes,
    log_stay: Lanes,
    parent: int,
    j: int,
    prior: tuple[float, float],
    power: float,
    heirs: Heirs,
    tally: Tally,
    log_chances: np.ndarray,
) -> Lanes:
    """The log density of π[parent, j] given all else: a Beta density in pieces.

    An heir's outcomes bear on it only while it is below that heir's other parents.
    """
    density = repeat(0.0)
    for heir in range(1, len(heirs.bits)):
        rest = heirs.without[heir, parent]
        if rest >= 0:
            attend = minimum(log_attend, load(log_chances, (rest, ATTENDED, j)))
            stay = maximum(log_stay, load(log_chances, (rest, ABSENT, j)))
            density += load(tally.counts, (heir, ATTENDED, j)) * attend
            density += load(tally.counts, (heir, ABSENT, j)) * stay
    return power * density + (prior[0] - 1) * log_attend + (prior[1] - 1) * log_stay


@step
def _log_likelihood(tally: Tally, log_chances: np.ndarray) -> float:
    """log f(y | z*, π)."""
    total = repeat(0.0)
    for heir in range(1, len(log_chances)):
        for outcome in range(2):
            for j in range(0, log_chances.shape[2], LANES):
                place = (heir, outcome, j)
                total += load(tally.counts, place) * load(log_chances, place)
    return lane_sum(total)


@step
def slice_sample(
    parents: Slice,
    heirs: Heirs,
    tally: Tally,
    log_chances: np.ndarray,
    power: float,
    tuning: int,
    rng: np.random.Generator,
) -> float:
    """Neal's (2003) slice sampler, shrinking from (0, 1). Events are independent: eight at once."""
    for parent in range(len(parents.values)):
        alone = heirs.alone[parent]
        for j in range(0, log_chances.shape[2], LANES):
            given = (parent, j, parents.prior, power, heirs, tally, log_chances)
            current = chosen = load(parents.values, (parent, j))
            log_attend = load(log_chances, (alone, ATTENDED, j))
            log_stay = load(log_chances, (alone, ABSENT, j))
            level = _log_conditional(log_attend, log_stay, *given) + log(uniforms(parents.streams))
            low, high, searching = repeat(0.0), repeat(_BELOW_ONE), repeat(1.0)
            for _ in range(_MAX_SHRINKS):
                candidate = low + uniforms(parents.streams) * (high - low)
                density = _log_conditional(log(candidate), log(1.0 - candidate), *given)
                found = where_less(level, density, searching, 0.0)
                chosen = where_less(0.0, found, candidate, chosen)
                searching -= found
                if lane_max(searching) == 0:
                    break
                low = where_less(candidate, current, candidate, low)
                high = where_less(candidate, current, high, candidate)
            store(parents.values, (parent, j), chosen)
            store(log_chances, (alone, ATTENDED, j), log(chosen))
            store(log_chances, (alone, ABSENT, j), log(1.0 - chosen))
        inherit(heirs, log_chances)
    return _log_likelihood(tally, log_chances)


@step
def draw_conjugate(
    parents: Conjugate,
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
    values, counts = parents.values, parents.counts
    for j in range(values.shape[1]):
        for parent in range(len(values)):
            counts[parent, ATTENDED], counts[parent, ABSENT] = parents.prior
        for heir in range(1, len(heirs.bits)):
            lowest = heirs.first_parent[heir]
            for parent in range(lowest + 1, len(values)):
                if heirs.without[heir, parent] >= 0 and values[parent, j] < values[lowest, j]:
                    lowest = parent
            counts[lowest, ATTENDED] += tally.counts[heir, ATTENDED, j]
            counts[lowest, ABSENT] += tally.counts[heir, ABSENT, j]
        for parent in range(len(values)):
            values[parent, j] = rng.beta(counts[parent, ATTENDED], counts[parent, ABSENT])
    return np.nan
