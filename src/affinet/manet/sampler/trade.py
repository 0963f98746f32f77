"""An extra move of the exact sampler, for heirs that the data can hardly tell apart.

If one parent is the lower at every event, adding the other parent changes nothing. Only the sum
of the two heirs' weights is then identified, and alternating between z* and α* crosses that ridge
in about n sweeps. With z* summed out, one Metropolis-Hastings step crosses it.
"""

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import LANES, lane_sum, load, log, repeat, store
from affinet.manet.sampler.allocation import Allocation, Heirs
from affinet.manet.sampler.cells import Cells

# The heir probabilities of a smaller weight are too imprecise to be scaled up. The move neither
# leaves nor enters such states, so it stays reversible.
_SMALLEST_SHARE = 1e-30


@step
def trade_weight(
    cells: Cells, heirs: Heirs, allocation: Allocation, rng: np.random.Generator
) -> None:
    """Propose, from the prior, a new split of the weight of two heirs that differ by one parent.

    Only the heir probabilities are updated, since α* is drawn afresh right after z*.
    """
    if len(heirs.pairs) == 0:
        return
    pair = int(rng.random() * len(heirs.pairs))
    heir, rest = heirs.pairs[pair, 0], heirs.pairs[pair, 1]
    old = allocation.weights[heir] / (allocation.weights[heir] + allocation.weights[rest])
    new = rng.beta(heirs.concentration[heir], heirs.concentration[rest])
    if not (old * (1 - old) > _SMALLEST_SHARE and new * (1 - new) > _SMALLEST_SHARE):
        return
    gain, rest_gain = new / old, (1 - new) / (1 - old)

    table, log_ratio = allocation.probabilities, repeat(0.0)
    for i in range(0, table.shape[1], LANES):
        ratio = repeat(0.0)
        for other in range(len(table)):
            factor = gain if other == heir else rest_gain if other == rest else 1.0
            ratio += factor * load(table, (other, i))
        log_ratio += load(cells.present, (i,)) * log(ratio)
    if lane_sum(log_ratio) > -rng.standard_exponential():
        for i in range(0, table.shape[1], LANES):
            store(table, (heir, i), load(table, (heir, i)) * gain)
            store(table, (rest, i), load(table, (rest, i)) * rest_gain)
