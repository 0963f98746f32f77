"""Two extra moves of the exact sampler, for heirs that the data can hardly tell apart.

If one parent is the lower at every event, adding the other parent changes nothing. Only the sum
of the two heirs' weights is then identified, and alternating between z* and α* crosses that ridge
in about n sweeps. With z* summed out, one Metropolis-Hastings step crosses it. And when θ is what
makes a sweep costly, z* and α* can alternate many times for each θ.
"""

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import Column, Value, constant, for_each, log, total
from affinet.manet.sampler.allocation import Allocation, Heirs, draw_heirs, draw_weights
from affinet.manet.sampler.grouping import Outcomes

# The heir probabilities of a smaller weight are too imprecise to be scaled up. The move neither
# leaves nor enters such states, so it stays reversible.
_SMALLEST_SHARE = 1e-30

# Two heirs, each followed by the factor by which its weight changes.
Trade = tuple[int, float, int, float]


@step
def _log_ratio(actor: Column, table: np.ndarray, present: np.ndarray, trade: Trade) -> Value:
    """How much the trade changes an actor's log f(y | θ)."""
    heir, gain, rest, rest_gain = trade
    ratio = constant(0.0)
    for other in range(len(table)):
        factor = gain if other == heir else rest_gain if other == rest else 1.0
        ratio += factor * table[other, actor]
    return present[actor] * log(ratio)


@step
def _reweigh(actor: Column, table: np.ndarray, trade: Trade) -> None:
    heir, gain, rest, rest_gain = trade
    table[heir, actor] *= gain
    table[rest, actor] *= rest_gain


@step
def trade_weight(
    outcomes: Outcomes, heirs: Heirs, allocation: Allocation, rng: np.random.Generator
) -> None:
    """Propose, from the prior, a new split of the weight of two heirs that differ by one parent."""
    if len(heirs.pairs) == 0:
        return
    pair = int(rng.random() * len(heirs.pairs))
    heir, rest = heirs.pairs[pair, 0], heirs.pairs[pair, 1]
    old = allocation.weights[heir] / (allocation.weights[heir] + allocation.weights[rest])
    new = rng.beta(heirs.concentration[heir], heirs.concentration[rest])
    if not (old * (1 - old) > _SMALLEST_SHARE and new * (1 - new) > _SMALLEST_SHARE):
        return
    trade = heir, new / old, rest, (1 - new) / (1 - old)

    table, n_actors = allocation.probabilities, len(outcomes.present)
    log_ratio = total(for_each(_log_ratio, n_actors, table, outcomes.present, trade))
    if log_ratio > -rng.standard_exponential():
        for_each(_reweigh, n_actors, table, trade)
        allocation.weights[heir] *= trade[1]
        allocation.weights[rest] *= trade[3]


@step
def _scale(actor: Column, table: np.ndarray, heir: int, factor: float) -> None:
    table[heir, actor] *= factor


@step
def alternate(
    outcomes: Outcomes,
    heirs: Heirs,
    allocation: Allocation,
    streams: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Draw α* | z*, and z* | α*, θ again. The heir probabilities are left out of scale."""
    table, weights, earlier = allocation.probabilities, allocation.weights, allocation.earlier
    for heir in range(len(table)):
        earlier[heir] = weights[heir]
    draw_weights(outcomes, heirs, allocation, rng)
    for heir in range(len(table)):
        if earlier[heir] > 0:
            for_each(_scale, table.shape[1], table, heir, weights[heir] / earlier[heir])
    draw_heirs(allocation, streams)
