"""What a chain keeps: relabelled draws, and running sums for each actor.

Only the ledger is relabelled. Permuting the chain's own state could disturb its target.
"""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import (
    Column,
    Value,
    aligned_zeros,
    exp,
    for_each,
    maximum,
    total,
)
from affinet.manet.sampler.allocation import IMPOSSIBLE, Allocation, Heirs
from affinet.manet.sampler.matching import Matching, match, new_matching


class Ledger(NamedTuple):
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


def new_ledger(heirs: Heirs, n_actors: int) -> Ledger:
    """A ledger with no room for draws, and a blank reference that changes no label."""
    n_clusters = len(heirs.alone)
    log_likelihoods, peaks, scaled_likelihoods = aligned_zeros(3, n_actors)
    return Ledger(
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


def clear_ledger(ledger: Ledger) -> None:
    for sums in (ledger.probabilities, ledger.log_likelihoods, ledger.scaled_likelihoods):
        sums.fill(0.0)
    ledger.peaks.fill(IMPOSSIBLE)


@step
def _product(actor: Column, first: np.ndarray, second: np.ndarray) -> Value:
    return first[actor] * second[actor]


@step
def relabel(heirs: Heirs, allocation: Allocation, ledger: Ledger) -> None:
    """Match parents to the reference's, so that their memberships differ least in squares."""
    costs, parent_behind = ledger.matching.costs, ledger.matching.row_of
    for parent in range(len(costs)):
        for label in range(len(costs)):
            costs[parent, label] = 0.0
    for heir in range(1, len(heirs.bits)):
        for label in range(len(costs)):
            ours, theirs = allocation.probabilities[heir], ledger.reference[label]
            shared = total(for_each(_product, len(ours), ours, theirs))
            for parent in range(len(costs)):
                if heirs.without[heir, parent] >= 0:
                    costs[parent, label] -= shared
    match(ledger.matching)
    for heir in range(len(heirs.bits)):
        bits = 0
        for label in range(len(costs)):
            bits |= (heirs.bits[heir] >> label & 1) << parent_behind[label]
        ledger.source[heir] = ledger.heir_of[bits]


@step
def _add(actor: Column, sums: np.ndarray, latest: np.ndarray) -> None:
    sums[actor] += latest[actor]


@step
def _add_exp(actor: Column, peaks: np.ndarray, scaled: np.ndarray, latest: np.ndarray) -> None:
    """Add exp(latest) to the sum exp(peak) · scaled."""
    peak = maximum(peaks[actor], latest[actor])
    scaled[actor] = scaled[actor] * exp(peaks[actor] - peak) + exp(latest[actor] - peak)
    peaks[actor] = peak


@step
def add_actors(allocation: Allocation, ledger: Ledger) -> None:
    """Add this sweep's heir probabilities and likelihoods to the running sums."""
    logs, n_actors = allocation.log_likelihoods, len(ledger.peaks)
    for heir in range(len(ledger.source)):
        latest = allocation.probabilities[ledger.source[heir]]
        for_each(_add, n_actors, ledger.probabilities[heir], latest)
    for_each(_add, n_actors, ledger.log_likelihoods, logs)
    for_each(_add_exp, n_actors, ledger.peaks, ledger.scaled_likelihoods, logs)


@step
def keep_draw(
    heirs: Heirs, weights: np.ndarray, values: np.ndarray, ledger: Ledger, draw: int
) -> None:
    for heir in range(len(heirs.bits)):
        ledger.weights[draw, heirs.bits[heir]] = weights[ledger.source[heir]]
    for label in range(len(values)):
        kept, current = ledger.values[draw, label], values[ledger.matching.row_of[label]]
        for column in range(len(kept)):
            kept[column] = current[column]
