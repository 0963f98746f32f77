"""The first two steps of every sweep: the actors' heirs z*, and the heir weights α*."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.draws import draw_row
from affinet._numerics.elementwise import (
    Column,
    Value,
    aligned_zeros,
    exp,
    for_each,
    log,
    maximum,
    minimum,
    padded,
    total,
    where_less,
)
from affinet._numerics.tables import inner_products
from affinet.manet.sampler.grouping import ABSENT, ATTENDED, Outcomes

# Stands for log 0, but gives 0 when multiplied by a count of zero.
IMPOSSIBLE = -1e200


class Heirs(NamedTuple):
    """The heirs of a model, the empty one first. A Bernoulli mixture has only K + 1."""

    bits: np.ndarray  # each heir's number among all 2^K
    alone: np.ndarray  # the heir that holds only parent k
    without: np.ndarray  # heirs × parents: the heir that is left without that parent, or -1
    parents: np.ndarray  # each heir's own, and then -1
    n_parents: np.ndarray
    pairs: np.ndarray  # of non-empty heirs that differ by one parent
    concentration: np.ndarray  # of the Dirichlet prior; 0 rules an heir out


class Allocation(NamedTuple):
    """Who is in which heir, and how likely that is."""

    weights: np.ndarray
    log_weights: np.ndarray
    earlier: np.ndarray  # the weights before their latest draw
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
    parents = np.argsort(~np.pad(held, [(0, 0), (0, 1)]), axis=1, kind="stable")
    parents[np.arange(n_clusters + 1) >= held.sum(axis=1, keepdims=True)] = -1
    return Heirs(bits, alone, without, parents, held.sum(axis=1), pairs, concentration)


def new_allocation(outcomes: Outcomes, heirs: Heirs) -> Allocation:
    n_heirs, n_actors = len(heirs.bits), len(outcomes.idle)
    log_chances = aligned_zeros(n_heirs, *outcomes.counts.shape[1:])
    # The minimum over no parents is 1. The empty heir's own likelihood does not use this row.
    log_chances[0, ABSENT] = IMPOSSIBLE
    return Allocation(
        weights=aligned_zeros(padded(n_heirs)),
        log_weights=aligned_zeros(padded(n_heirs)),
        earlier=np.zeros(n_heirs),
        log_chances=log_chances,
        probabilities=aligned_zeros(n_heirs, n_actors),
        log_likelihoods=aligned_zeros(n_actors),
        drawn=np.zeros(n_actors, np.int32),
        sizes=np.zeros(n_heirs, np.int64),
    )


def new_tally(outcomes: Outcomes, heirs: Heirs) -> Tally:
    n_heirs, n_actors = len(heirs.bits), len(outcomes.counts)
    group_sizes = np.diff(outcomes.group_starts)
    pooled = (group_sizes >= n_heirs) | (len(group_sizes) == 1)
    n_rows = np.where(pooled, n_heirs, group_sizes)
    group = np.repeat(np.arange(len(group_sizes)), group_sizes)
    place_in_group = np.arange(n_actors) - outcomes.group_starts[group]
    return Tally(
        counts=np.zeros((n_rows.sum(), *outcomes.counts.shape[1:]), np.int32),
        sizes=np.zeros(n_rows.sum(), np.int64),
        heirs=np.zeros(n_rows.sum(), np.int64),
        groups=np.repeat(np.arange(len(group_sizes)), n_rows),
        first_row=(np.cumsum(n_rows) - n_rows)[group] + np.where(pooled[group], 0, place_in_group),
        stride=pooled[group].astype(np.int64),
        counted_in=np.full(n_actors, -1, np.int32),
        movers=np.zeros(n_actors, np.int64),
    )


@step
def _lower_chance(c: Column, log_chances: np.ndarray, heir: int, one: int, rest: int) -> None:
    attend = minimum(log_chances[one, ATTENDED, c], log_chances[rest, ATTENDED, c])
    stay = maximum(log_chances[one, ABSENT, c], log_chances[rest, ABSENT, c])
    log_chances[heir, ATTENDED, c], log_chances[heir, ABSENT, c] = attend, stay


@step
def inherit(heirs: Heirs, log_chances: np.ndarray) -> None:
    """π* = min π: fill in each heir's chances from those of the single-parent heirs."""
    for heir in range(1, len(heirs.bits)):
        parent = heirs.parents[heir, 0]
        one, rest = heirs.alone[parent], heirs.without[heir, parent]
        if rest != 0:
            for_each(_lower_chance, log_chances.shape[2], log_chances, heir, one, rest)


@step
def score_group(outcomes: Outcomes, group: int, allocation: Allocation) -> None:
    """log f(y | heir) for one group's actors, left in ``allocation.probabilities``."""
    start, stop = outcomes.group_starts[group], outcomes.group_starts[group + 1]
    log_chances, scores = allocation.log_chances[1:], allocation.probabilities[1:]
    inner_products(log_chances, outcomes.counts, start, stop, scores)


@step
def _log_of(heir: Column, weights: np.ndarray, log_weights: np.ndarray) -> None:
    log_weights[heir] = log(weights[heir])


@step
def _bayes_rule(actor: Column, idle: np.ndarray, allocation: Allocation, power: float) -> None:
    """P(z* = h | y, θ) ∝ α*[h] f(y | h)^power. The empty heir's f is 1 for the idle, else 0."""
    table, log_weights = allocation.probabilities, allocation.log_weights
    may_be_empty = idle[actor] * (1.0 if allocation.weights[0] > 0 else 0.0)
    peak = where_less(0.0, may_be_empty, log_weights[0], IMPOSSIBLE)
    for heir in range(1, len(table)):
        peak = maximum(peak, power * table[heir, actor] + log_weights[heir])

    table[0, actor] = evidence = where_less(0.0, may_be_empty, exp(log_weights[0] - peak), 0.0)
    for heir in range(1, len(table)):
        table[heir, actor] = joint = exp(power * table[heir, actor] + log_weights[heir] - peak)
        evidence += joint

    allocation.log_likelihoods[actor] = peak + log(evidence)
    scale = 1.0 / evidence
    for heir in range(len(table)):
        table[heir, actor] *= scale


@step
def apply_bayes_rule(outcomes: Outcomes, allocation: Allocation, power: float) -> None:
    """Turn the scores into each actor's heir probabilities."""
    for_each(_log_of, len(allocation.weights), allocation.weights, allocation.log_weights)
    for_each(_bayes_rule, len(outcomes.idle), outcomes.idle, allocation, power)


@step
def draw_heirs(allocation: Allocation, streams: np.ndarray) -> None:
    """z* | y, θ, for each actor."""
    for_each(draw_row, len(allocation.drawn), allocation.probabilities, streams, allocation.drawn)


@step
def _add_outcomes(c: Column, counts: np.ndarray, of_actor: np.ndarray, sign: int) -> None:
    for outcome in range(2):
        counts[outcome, c] = counts[outcome, c] + sign * of_actor[outcome, c]


@step
def _count(outcomes: Outcomes, tally: Tally, actor: int, heir: int, sign: int) -> None:
    row = tally.first_row[actor] + heir * tally.stride[actor]
    tally.sizes[row] += sign
    tally.heirs[row] = heir
    for_each(_add_outcomes, tally.counts.shape[2], tally.counts[row], outcomes.counts[actor], sign)


@step
def update_tally(outcomes: Outcomes, allocation: Allocation, tally: Tally) -> None:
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
            _count(outcomes, tally, actor, old, -1)
        _count(outcomes, tally, actor, new, 1)
        tally.counted_in[actor] = new


@step
def _is_in(actor: Column, drawn: np.ndarray, present: np.ndarray, heir: int) -> Value:
    return where_less(drawn[actor], heir, 0.0, where_less(heir, drawn[actor], 0.0, present[actor]))


@step
def _count_heirs(outcomes: Outcomes, allocation: Allocation) -> None:
    for heir in range(len(allocation.sizes)):
        members = for_each(_is_in, len(outcomes.present), allocation.drawn, outcomes.present, heir)
        allocation.sizes[heir] = total(members)


@step
def draw_weights(
    outcomes: Outcomes, heirs: Heirs, allocation: Allocation, rng: np.random.Generator
) -> None:
    """α* | z* is Dirichlet: gamma draws, divided by their sum."""
    _count_heirs(outcomes, allocation)
    weights, summed = allocation.weights, 0.0
    for heir in range(len(heirs.bits)):
        weights[heir] = rng.standard_gamma(heirs.concentration[heir] + allocation.sizes[heir])
        summed += weights[heir]
    for heir in range(len(heirs.bits)):
        weights[heir] /= summed
