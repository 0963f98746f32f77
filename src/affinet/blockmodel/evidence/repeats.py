"""What degree correction gains from knowing that a dyad has at most one tie.

The corrected model is Poisson, and spends some of its probability on repeated ties. Left at that,
it would lose to a Bernoulli model with extra blocks for hubs wherever a network is dense.

Each tie regains what a Bernoulli model at the same rate λ gains over the Poisson, on average for
each tie. A repeat needs another tie at both ends, so λ counts each end's degree less one. To first
order this is McKay's (1985) count of the simple graphs with given degrees.
"""

import math

import numpy as np

from affinet._numerics.compilation import kernel, step
from affinet.blockmodel.families import NEGLIGIBLE
from affinet.blockmodel.graph import EXPOSURE, TOTAL, Graph
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import Memberships
from affinet.blockmodel.tally import Tally

_TRACE = 1e-4


def without_repeats(
    model: Model, tally: Tally, number: int, rows: Memberships, columns: Memberships
) -> float:
    layer, side = model.layers[number], model.sides[number]
    if layer.propensities is None or layer.network.family == "poisson":
        return 0.0
    ends = zip(layer.propensities, layer.degrees, strict=True)
    sends, receives = (theta * (1 - 1 / degrees.clip(1)) for theta, degrees in ends)
    rates = tally.cells[side, TOTAL].clip(0) / tally.cells[side, EXPOSURE].clip(NEGLIGIBLE)
    return _over_ties(model.graph, side, rates, rows, columns, sends, receives)


@kernel
def _over_ties(
    graph: Graph,
    number: int,
    rates: np.ndarray,
    rows: Memberships,
    columns: Memberships,
    sends: np.ndarray,
    receives: np.ndarray,
) -> float:
    side, found = graph.sides[number], 0.0
    start, first = (
        graph.start[TOTAL, side.offset + graph.first[side.own] :],
        graph.first[side.other],
    )
    for row in range(len(sends)):
        for entry in range(start[row], start[row + 1]):
            column, rate = graph.partners[entry] - first, 0.0
            if side.symmetric and column > row:
                break
            for k in range(min(rows.chances.shape[1], rows.n_blocks)):
                share, q = rows.chances[row, k], rows.first[row] + k
                for m in range(min(columns.chances.shape[1], columns.n_blocks) * (share > _TRACE)):
                    rate += share * rates[q, columns.first[column] + m] * columns.chances[column, m]
            found += _regained(rate * sends[row] * receives[column])
    return found


@step
def _regained(rate: float) -> float:
    if rate >= 1:
        return rate - math.log(rate)
    if rate < 0.02:
        return rate * (1 / 2 + rate * (1 / 6 + rate / 12))
    return 1 + (1 - rate) * math.log(1 - rate) / rate
