"""The first two steps of every sweep: the actors' heirs z*, and the heir weights α*."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import (
    LANES,
    aligned_zeros,
    exp,
    lane_sum,
    load,
    log,
    maximum,
    minimum,
    padded,
    repeat,
    store,
    where_less,
)
from affinet.manet.sampler.cells import ABSENT, ATTENDED, Cells
from affinet.manet.sampler.streams import uniforms

# Stands for log 0, but gives 0 when multiplied by a count of zero.
IMPOSSIBLE = -1e200

_ACTORS_IN_CACHE = 32


class Heirs(NamedTuple):
    """The heirs of a model, the empty one first. A Bernoulli mixture has only K + 1."""

    bits: np.ndarray  # each heir's number among all 2^K
    alone: np.ndarray  # the heir that holds only parent k
    without: np.ndarray  # heirs × parents: the heir that is left without that parent, or -1
    first_parent: np.ndarray
    pairs: np.ndarray  # of non-empty heirs that differ by one parent
    concentration: np.ndarray  # of the Dirichlet prior; 0 rules an heir out


class Allocation(NamedTuple):
    """Who is in which heir, and how likely that is."""

    weights: np.ndarray
    log_weights: np.ndarray
    log_chances: np.ndarray  # heirs × (ATTENDED, ABSENT) × classes: log π* and log(1 - π*)
    probabilities: np.ndarray  # heirs × actors: P(z* | y, θ)
    log_likelihoods: np.ndarray  # of each actor, with their heir summed out
    drawn: np.ndarray  # each actor's latest heir
    sizes: np.ndarray  # of each heir


class Tally(NamedTuple):
    """The outcomes, summed over actors who share a group and an heir.

    A large group has a row for each heir. In a small one, each actor has a row of their own,
    whose heir changes with them. Actor i in heir h is in row ``first_row[i] + h * stride[i]``.
    """

    counts: np.ndarray  # rows × (ATTENDED, ABSENT) × classes
    sizes: np.ndarray
    heirs: np.ndarray
    groups: np.ndarray
    first_row: np.ndarray
    stride: np.ndarray
    counted_in: np.ndarray  # the heir in which each actor is counted; -1 at first
    movers: np.ndarray


def list_heirs(n_clusters: int, overlap: bool, concentrations: np.ndarray) -> Heirs:
    singles = 2 ** np.arange(n_clusters)
    bits = np.arange(2**n_clusters) if overlap else np.r_[0, singles]
    held = (bits[:, None] & singles) > 0
    without = np.where(held, np.searchsorted(bits, bits[:, None] ^ singles), -1)
    concentration = concentrations[held.sum(axis=1)]
    concentration[0] *= overlap
    pairs = np.column_stack([np.nonzero(without > 0)[0], without[without > 0]])
    alone = np.searchsorted(bits, singles)
    return Heirs(bits, alone, without, held.argmax(axis=1), pairs, concentration)


def new_allocation(cells: Cells, heirs: Heirs) -> Allocation:
    n_heirs, n_actors = len(heirs.bits), len(cells.idle)
    log_chances = aligned_zeros(n_heirs, *cells.outcomes.shape[1:])
    # The minimum over no parents is 1. The empty heir's own likelihood does not use this row.
    log_chances[0, ABSENT] = IMPOSSIBLE
    return Allocation(
        weights=aligned_zeros(padded(n_heirs)),
        log_weights=aligned_zeros(padded(n_heirs)),
        log_chances=log_chances,
        probabilities=aligned_zeros(n_heirs, n_actors),
        log_likelihoods=aligned_zeros(n_actors),
        drawn=np.zeros(n_actors, np.int32),
        sizes=np.zeros(n_heirs, np.int64),
    )


def new_tally(cells: Cells, heirs: Heirs) -> Tally:
    n_heirs, n_actors = len(heirs.bits), len(cells.outcomes)
    group_sizes = np.diff(cells.group_starts)
    pooled = (group_sizes >= n_heirs) | (len(group_sizes) == 1)
    n_rows = np.where(pooled, n_heirs, group_sizes)
    group = np.repeat(np.arange(len(group_sizes)), group_sizes)
    place_in_group = np.arange(n_actors) - cells.group_starts[group]
    return Tally(
        counts=np.zeros((n_rows.sum(), *cells.outcomes.shape[1:]), np.int32),
        sizes=np.zeros(n_rows.sum(), np.int64),
        heirs=np.zeros(n_rows.sum(), np.int64),
        groups=np.repeat(np.arange(len(group_sizes)), n_rows),
        first_row=(np.cumsum(n_rows) - n_rows)[group] + np.where(pooled[group], 0, place_in_group),
        stride=pooled[group].astype(np.int64),
        counted_in=np.full(n_actors, -1, np.int32),
        movers=np.zeros(n_actors, np.int64),
    )


@step
def inherit(heirs: Heirs, log_chances: np.ndarray) -> None:
    """π* = min π: fill in each heir's chances from those of the single-parent heirs."""
    for heir in range(1, len(heirs.bits)):
        parent = heirs.first_parent[heir]
        one, rest = heirs.alone[parent], heirs.without[heir, parent]
        if rest == 0:
            continue
        for c in range(0, log_chances.shape[2], LANES):
            attend = minimum(
                load(log_chances, (one, ATTENDED, c)), load(log_chances, (rest, ATTENDED, c))
            )
            stay = maximum(
                load(log_chances, (one, ABSENT, c)), load(log_chances, (rest, ABSENT, c))
            )
            store(log_chances, (heir, ATTENDED, c), attend)
            store(log_chances, (heir, ABSENT, c), stay)


@step
def score_group(cells: Cells, group: int, allocation: Allocation) -> None:
    """log f(y | heir) for one group's actors, left in ``allocation.probabilities``."""
    outcomes, log_chances = cells.outcomes, allocation.log_chances
    scores, last = allocation.probabilities, len(log_chances) - 1
    end = cells.group_starts[group + 1]
    for batch in range(cells.group_starts[group], end, _ACTORS_IN_CACHE):
        # Three heirs at a time share each load of the outcomes.
        for first in range(1, last + 1, 3):
            second, third = min(first + 1, last), min(first + 2, last)
            for actor in range(batch, min(batch + _ACTORS_IN_CACHE, end)):
                of_first = of_second = of_third = repeat(0.0)
                for c in range(0, outcomes.shape[2], LANES):
                    for outcome in range(2):
                        count = load(outcomes, (actor, outcome, c))
                        of_first += count * load(log_chances, (first, outcome, c))
                        of_second += count * load(log_chances, (second, outcome, c))
                        of_third += count * load(log_chances, (third, outcome, c))
                scores[first, actor] = lane_sum(of_first)
                scores[second, actor] = lane_sum(of_second)
                scores[third, actor] = lane_sum(of_third)


@step
def apply_bayes_rule(cells: Cells, allocation: Allocation, power: float) -> None:
    """Turn the scores into P(z* | y, θ), eight actors at a time."""
    table, log_weights = allocation.probabilities, allocation.log_weights
    for heir in range(0, len(log_weights), LANES):
        store(log_weights, (heir,), log(load(allocation.weights, (heir,))))
    empty_allowed = 1.0 if allocation.weights[0] > 0 else 0.0
    for i in range(0, table.shape[1], LANES):
        may_be_empty = load(cells.idle, (i,)) * empty_allowed
        peak = where_less(0.0, may_be_empty, log_weights[0], IMPOSSIBLE)
        for heir in range(1, len(table)):
            peak = maximum(peak, power * load(table, (heir, i)) + log_weights[heir])

        total = where_less(0.0, may_be_empty, exp(log_weights[0] - peak), 0.0)
        store(table, (0, i), total)
        for heir in range(1, len(table)):
            joint = exp(power * load(table, (heir, i)) + log_weights[heir] - peak)
            store(table, (heir, i), joint)
            total += joint

        store(allocation.log_likelihoods, (i,), peak + log(total))
        scale = 1.0 / total
        for heir in range(len(table)):
            store(table, (heir, i), load(table, (heir, i)) * scale)


@step
def draw_heirs(allocation: Allocation, streams: np.ndarray) -> None:
    """Draw each actor's heir in proportion to their column of the probabilities."""
    table = allocation.probabilities
    for i in range(0, table.shape[1], LANES):
        total = drawn = repeat(0.0)
        for heir in range(len(table)):
            total += load(table, (heir, i))
        remaining = uniforms(streams) * total
        for heir in range(len(table)):
            drawn = where_less(remaining, 0.0, drawn, heir)
            remaining -= load(table, (heir, i))
        store(allocation.drawn, (i,), drawn)


@step
def _count(cells: Cells, tally: Tally, actor: int, heir: int, sign: int) -> None:
    row = tally.first_row[actor] + heir * tally.stride[actor]
    tally.sizes[row] += sign
    tally.heirs[row] = heir
    for c in range(0, tally.counts.shape[2], LANES):
        for outcome in range(2):
            change = sign * load(cells.outcomes, (actor, outcome, c))
            place = (row, outcome, c)
            store(tally.counts, place, load(tally.counts, place) + change)


@step
def update_tally(cells: Cells, allocation: Allocation, tally: Tally) -> None:
    """Recount only the actors who changed heir."""
    # Listing them first avoids a branch that the processor cannot predict.
    n_movers = 0
    for actor in range(len(tally.counted_in)):
        tally.movers[n_movers] = actor
        n_movers += allocation.drawn[actor] != tally.counted_in[actor]
    for mover in range(n_movers):
        actor = tally.movers[mover]
        old, new = tally.counted_in[actor], allocation.drawn[actor]
        if old >= 0:
            _count(cells, tally, actor, old, -1)
            allocation.sizes[old] -= 1
        _count(cells, tally, actor, new, 1)
        allocation.sizes[new] += 1
        tally.counted_in[actor] = new


@step
def draw_weights(heirs: Heirs, allocation: Allocation, rng: np.random.Generator) -> None:
    """α* | z* is Dirichlet: gamma draws, divided by their sum."""
    weights, total = allocation.weights, 0.0
    for heir in range(len(heirs.bits)):
        weights[heir] = rng.standard_gamma(heirs.concentration[heir] + allocation.sizes[heir])
        total += weights[heir]
    for heir in range(len(heirs.bits)):
        weights[heir] /= total
