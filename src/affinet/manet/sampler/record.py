"""What a chain keeps: relabelled draws, and running sums for each actor.

Only the record is relabelled. Permuting the chain's own state could disturb its target.
"""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import (
    LANES,
    aligned_zeros,
    exp,
    lane_sum,
    load,
    maximum,
    repeat,
    store,
)
from affinet.manet.sampler.allocation import IMPOSSIBLE, Allocation, Heirs
from affinet.manet.sampler.matching import Matching, match, new_matching


class Record(NamedTuple):
    """Sums run over all sweeps after burn-in, whether or not their draws are kept."""

    reference: np.ndarray  # parents × actors: the memberships to which labels are matched
    matching: Matching
    source: np.ndarray  # the chain's heir behind each recorded heir
    heir_of: np.ndarray  # the heir for each set of bits
    weights: np.ndarray  # draws × 2^K
    values: np.ndarray  # draws × parents × parameters
    probabilities: np.ndarray  # heirs × actors: the sum of P(z* | y, θ)
    log_likelihoods: np.ndarray  # the sum of log f(y | θ) for each actor
    # The sum of f(y | θ) is exp(peak) · scaled, since with many events f itself underflows.
    peaks: np.ndarray
    scaled_likelihoods: np.ndarray


def new_record(heirs: Heirs, n_actors: int) -> Record:
    """A record with no room for draws, and a blank reference that changes no label."""
    n_clusters = len(heirs.alone)
    log_likelihoods, peaks, scaled_likelihoods = aligned_zeros(3, n_actors)
    return Record(
        reference=aligned_zeros(n_clusters, n_actors),
        matching=new_matching(n_clusters),
        source=np.zeros(len(heirs.bits), np.int64),
        heir_of=np.searchsorted(heirs.bits, np.arange(2**n_clusters)),
        weights=np.empty((0, 0)),
        values=np.empty((0, 0, 0)),
        probabilities=aligned_zeros(len(heirs.bits), n_actors),
        log_likelihoods=log_likelihoods,
        peaks=peaks,
        scaled_likelihoods=scaled_likelihoods,
    )


def clear_record(record: Record) -> None:
    for sums in (record.probabilities, record.log_likelihoods, record.scaled_likelihoods):
        sums.fill(0.0)
    record.peaks.fill(IMPOSSIBLE)


@step
def relabel(heirs: Heirs, allocation: Allocation, record: Record) -> None:
    """Match parents to the reference's, so that their memberships differ least in squares."""
    costs, parent_behind = record.matching.costs, record.matching.row_of
    for parent in range(len(costs)):
        for label in range(len(costs)):
            costs[parent, label] = 0.0
    for heir in range(1, len(heirs.bits)):
        for label in range(len(costs)):
            shared = repeat(0.0)
            for i in range(0, record.reference.shape[1], LANES):
                shared += load(allocation.probabilities, (heir, i)) * load(
                    record.reference, (label, i)
                )
            for parent in range(len(costs)):
                if heirs.without[heir, parent] >= 0:
                    costs[parent, label] -= lane_sum(shared)
    match(record.matching)
    for heir in range(len(heirs.bits)):
        bits = 0
        for label in range(len(costs)):
            bits |= (heirs.bits[heir] >> label & 1) << parent_behind[label]
        record.source[heir] = record.heir_of[bits]


@step
def add_actors(allocation: Allocation, record: Record) -> None:
    """Add this sweep's heir probabilities and likelihoods to the running sums."""
    sums = record.probabilities
    for heir in range(len(sums)):
        source = record.source[heir]
        for i in range(0, sums.shape[1], LANES):
            store(
                sums, (heir, i), load(sums, (heir, i)) + load(allocation.probabilities, (source, i))
            )
    for i in range(0, sums.shape[1], LANES):
        latest, old_peak = load(allocation.log_likelihoods, (i,)), load(record.peaks, (i,))
        peak = maximum(old_peak, latest)
        scaled = load(record.scaled_likelihoods, (i,)) * exp(old_peak - peak) + exp(latest - peak)
        store(record.log_likelihoods, (i,), load(record.log_likelihoods, (i,)) + latest)
        store(record.peaks, (i,), peak)
        store(record.scaled_likelihoods, (i,), scaled)


@step
def keep_draw(
    heirs: Heirs, weights: np.ndarray, values: np.ndarray, record: Record, draw: int
) -> None:
    for heir in range(len(heirs.bits)):
        record.weights[draw, heirs.bits[heir]] = weights[record.source[heir]]
    for label in range(len(values)):
        kept, current = record.values[draw, label], values[record.matching.row_of[label]]
        for column in range(len(kept)):
            kept[column] = current[column]
