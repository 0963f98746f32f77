"""What degree correction gains from knowing that a dyad has at most one tie.

The corrected model is Poisson, and spends some of its probability on repeated ties. Left at that,
it would lose to a Bernoulli model with extra blocks for hubs wherever a network is dense.

A cell whose dyads all have the rate λ regains 1 + (1 − λ) log(1 − λ) / λ for each tie. Here λ is
the rate that a tie meets on average, which agrees to first order with the count of simple graphs
with given degrees (McKay, 1985), and is otherwise cautious.
"""

import math

import numpy as np

from affinet._numerics.compilation import kernel
from affinet.blockmodel.families import NEGLIGIBLE
from affinet.blockmodel.graph import EXPOSURE, TOTAL
from affinet.blockmodel.partition import Memberships
from affinet.blockmodel.structure import Layer


def without_repeats(
    layer: Layer, cells: np.ndarray, rows: Memberships, columns: Memberships
) -> float:
    relation = layer.counts
    if not relation.corrected or layer.network.family == "poisson":
        return 0.0
    assert relation.masses is not None
    masses = relation.masses
    # A repeat needs two of a node's ties, of which it has k (k − 1) pairs.
    pairs = [mass**2 * (1 - 1 / k.clip(1)) for mass, k in zip(masses, layer.degrees, strict=True)]
    sending = _by_block(rows, masses[0], pairs[0])
    receiving = _by_block(columns, masses[1], pairs[1])
    own = np.zeros_like(sending)
    if relation.square:
        own = _by_block(rows, masses[0] * masses[1], pairs[0] * pairs[1])
    return _regained(cells, sending, receiving, own) / (1 + relation.symmetric)


@kernel
def _by_block(members: Memberships, masses: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    sums = np.zeros((members.n_blocks, 2))
    for node in range(len(masses)):
        for k in range(min(members.chances.shape[1], members.n_blocks)):
            sums[members.first[node] + k, 0] += members.chances[node, k] * masses[node]
            sums[members.first[node] + k, 1] += members.chances[node, k] * pairs[node]
    return sums


@kernel
def _regained(
    cells: np.ndarray, sending: np.ndarray, receiving: np.ndarray, own: np.ndarray
) -> float:
    found = 0.0
    for q in range(len(sending)):
        for r in range(len(receiving)):
            ties = cells[TOTAL, q, r]
            if ties > NEGLIGIBLE:
                mass = sending[q, 0] * receiving[r, 0] - (q == r) * own[q, 0]
                pairs = sending[q, 1] * receiving[r, 1] - (q == r) * own[q, 1]
                rate = ties * pairs / max(mass * cells[EXPOSURE, q, r], NEGLIGIBLE)
                rate = min(max(rate, NEGLIGIBLE), 1 - NEGLIGIBLE)
                found += ties * (1 + (1 - rate) * math.log1p(-rate) / rate)
    return found
