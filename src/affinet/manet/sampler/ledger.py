"""What a chain keeps: relabelled draws, and running sums for each actor.

Only the ledger is relabelled. Permuting the chain's own state could disturb its target.
"""

from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import (
    Column,
    aligned_zeros,
    exp,
    for_each,
    maximum,
)
from affinet._numerics.tables import dot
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
    hyperparameters: np.ndarray  # draws × as many as are learnt
    probabilities: np.ndarray  # heirs × actors: the sum of P(z* | y, θ)
    log_likelihoods: np.ndarray  # the sum of log f(y | θ) for each actor
    squared_logs: np.ndarray  # and of its square
    # The sum of f(y | θ) is exp(peak) · scaled, since with many events f itself underflows.
    peaks: np.ndarray
    scaled_likelihoods: np.ndarray


def new_ledger(heirs: Heirs, n_actors: int) -> Ledger:
    """A ledger with no room for draws, and a blank reference that changes no label."""
    n_clusters = len(heirs.alone)
    log_likelihoods, squared_logs, peaks, scaled_likelihoods = aligned_zeros(4, n_actors)
    return Ledger(
        reference=aligned_zeros(n_clusters, n_actors),
        matching=new_matching(n_clusters),
        source=np.zeros(len(heirs.bits), np.int64),
        heir_of=np.searchsorted(heirs.bits, np.arange(2**n_clusters)),
        weights=np.empty((0, 0)),
        values=np.empty((0, 0, 0)),
        hyperparameters=np.empty((0, 0)),
        probabilities=aligned_zeros(len(heirs.bits), n_actors),
        log_likelihoods=log_likelihoods,
        squared_logs=squared_logs,
        peaks=peaks,
        scaled_likelihoods=scaled_likelihoods,
    )


def clear_ledger(ledger: Ledger) -> None:
    of_actors = ledger.log_likelihoods, ledger.squared_logs, ledger.scaled_likelihoods
    for sums in (ledger.probabilities, *of_actors):
        sums.fill(0.0)
    ledger.peaks.fill(IMPOSSIBLE)


@step
def relabel(heirs: Heirs, allocation: Allocation, ledger: Ledger) -> None:
    """Match parents to the reference's, so that their memberships differ least in squares."""
    costs, parent_behind = ledger.matching.costs, ledger.matching.row_of
    for parent in range(len(costs)):
        for label in range(len(costs)):
            costs[parent, label] = 0.0
    for heir in range(1, len(heirs.bits)):
        for label in range(len(costs)):
            shared = dot(allocation.probabilities[heir], ledger.reference[label])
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
def _add_likelihood(actor: Column, ledger: Ledger, log_likelihoods: np.ndarray) -> None:
    latest, scaled = log_likelihoods[actor], ledger.scaled_likelihoods
    ledger.log_likelihoods[actor] += latest
    ledger.squared_logs[actor] += latest * latest
    peak = maximum(ledger.peaks[actor], latest)
    scaled[actor] = scaled[actor] * exp(ledger.peaks[actor] - peak) + exp(latest - peak)
    ledger.peaks[actor] = peak


@step
def add_actors(allocation: Allocation, ledger: Ledger) -> None:
    """Add this sweep's heir probabilities and likelihoods to the running sums."""
    n_actors = len(ledger.peaks)
    for heir in range(len(ledger.source)):
        latest = allocation.probabilities[ledger.source[heir]]
        for_each(_add, n_actors, ledger.probabilities[heir], latest)
    for_each(_add_likelihood, n_actors, ledger, allocation.log_likelihoods)


@step
def keep_draw(heirs: Heirs, weights: np.ndarray, sampler: Any, ledger: Ledger, draw: int) -> None:
    values = sampler.values
    for column in range(ledger.hyperparameters.shape[1]):
        ledger.hyperparameters[draw, column] = sampler.hyperparameters[column]
    for heir in range(len(heirs.bits)):
        ledger.weights[draw, heirs.bits[heir]] = weights[ledger.source[heir]]
    for label in range(len(values)):
        kept, current = ledger.values[draw, label], values[ledger.matching.row_of[label]]
        for column in range(len(kept)):
            kept[column] = current[column]
