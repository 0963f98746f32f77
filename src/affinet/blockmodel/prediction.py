"""Expected ties, τ[i] · α · τ[j], for chosen dyads. No n × n array is formed."""

import numpy as np
from scipy import sparse

from affinet._numerics.threads import serial_blas
from affinet.blockmodel.model import observed_dyads
from affinet.data.matrices import entry_rows
from affinet.data.validated import Adjacency
from affinet.errors import InputError

MAX_IMPUTED = 100_000_000
_VALUES_PER_BATCH = 1_000_000
# Expected values closer than this, relative to their size, rank as equal.
_TIE = 1e-9

Dyads = tuple[np.ndarray, np.ndarray]


@serial_blas()
def expected_ties(probabilities: np.ndarray, connectivity: np.ndarray, dyads: Dyads) -> np.ndarray:
    sources, targets = dyads
    expected = np.empty(len(sources))
    batch = _VALUES_PER_BATCH // len(connectivity)
    for begin in range(0, len(sources), batch):
        part = slice(begin, begin + batch)
        sent = probabilities.take(sources[part], axis=0) @ connectivity
        expected[part] = np.einsum("iq,iq->i", sent, probabilities.take(targets[part], axis=0))
    expected[sources == targets] = 0
    return expected


def listed_dyads(matrix: sparse.csr_array, directed: bool) -> Dyads:
    """The matrix's entries, an undirected one only once."""
    sources, targets = entry_rows(matrix), matrix.indices
    once = slice(None) if directed else sources < targets
    return sources[once], targets[once]


def unobserved_dyads(network: Adjacency) -> Dyads:
    size = len(network.nodes)
    total = size * (size - 1) // (1 if network.directed else 2) - observed_dyads(network)
    if total > MAX_IMPUTED:
        raise InputError(
            f"{total:,} dyads are unobserved, and the limit for listing them is {MAX_IMPUTED:,}. "
            "Use predict() on those that you need."
        )
    silent = np.flatnonzero(~network.responded)
    others = np.arange(size) if network.directed else silent
    rows, columns = np.nonzero(
        silent[:, None] != others if network.directed else silent[:, None] < others
    )
    sources, targets = listed_dyads(network.unobserved, network.directed)
    sources, targets = np.append(sources, silent[rows]), np.append(targets, others[columns])
    order = np.lexsort((targets, sources))
    return sources[order], targets[order]


def least_expected_ties(
    network: Adjacency, probabilities: np.ndarray, connectivity: np.ndarray, top: int
) -> Dyads:
    sources, targets = ties = listed_dyads(network.ties, network.directed)
    order = _largest(-expected_ties(probabilities, connectivity, ties), top)
    return sources[order], targets[order]


@serial_blas()
def most_expected_non_ties(
    network: Adjacency, probabilities: np.ndarray, connectivity: np.ndarray, top: int
) -> Dyads:
    """Branch and bound: pairs of blocks, then sources, from the most promising down."""
    blocks = probabilities.argmax(axis=1)
    members = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
    sent, received = probabilities @ connectivity, probabilities @ connectivity.T
    # The most that any member of a block has in each column of τ.
    fullest = [probabilities[nodes].max(axis=0) for nodes in members]
    keenest = np.array([sent[nodes].max(axis=0) for nodes in members])
    pair_ceilings = np.column_stack([_ceilings(keenest, limits) for limits in fullest])
    ranking = _Ranking(top)
    for pair in np.argsort(-pair_ceilings, axis=None, kind="stable"):
        q, r = divmod(pair, len(members))
        if pair_ceilings[q, r] <= ranking.floor or (q > r and not network.directed):
            continue
        sources = members[q][network.responded[members[q]] | (not network.directed)]
        ceilings = _ceilings(sent[sources], fullest[r])
        queue = np.argsort(-ceilings, kind="stable")
        targets, target_ceilings = members[r], _ceilings(received[members[r]], fullest[q])
        # Batches start small, since a source or two usually settles the floor.
        size = 1
        while len(queue) and ceilings[queue[0]] > ranking.floor:
            hopeful = targets[target_ceilings > ranking.floor]
            batch, queue = np.split(queue, [size])
            size = max(1, min(2 * size, _VALUES_PER_BATCH // max(len(hopeful), 1)))
            rows, columns = np.nonzero(_non_ties(network, sources[batch], hopeful, q == r))
            values = sent[sources[batch]] @ probabilities[hopeful].T
            ranking.add(sources[batch][rows], hopeful[columns], values[rows, columns])
    first, second = ranking.dyads if network.directed else np.sort(ranking.dyads, axis=0)
    return first, second


class _Ranking:
    """The ``top`` dyads so far. A dyad must beat ``floor`` to enter."""

    def __init__(self, top: int) -> None:
        self.top, self.floor = top, -np.inf
        self.dyads, self.values = np.empty((2, 0), int), np.empty(0)

    def add(self, sources: np.ndarray, targets: np.ndarray, values: np.ndarray) -> None:
        values = np.append(self.values, values)
        keep = _largest(values, self.top)
        self.dyads, self.values = np.hstack([self.dyads, [sources, targets]])[:, keep], values[keep]
        if len(keep) == self.top:
            self.floor = self.values[-1] * (1 + _TIE)


def _non_ties(
    network: Adjacency, sources: np.ndarray, targets: np.ndarray, same_block: bool
) -> np.ndarray:
    """Sources × targets: which dyads were seen to have no tie, an undirected one only once."""
    once = same_block and not network.directed
    seen = sources[:, None] < targets if once else sources[:, None] != targets
    seen &= network.responded[sources, None] | network.responded[targets]
    for listed in network.ties, network.unobserved:
        seen[listed[sources][:, targets].nonzero()] = False
    return seen


def _ceilings(rates: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The most that rates[i] · τ can be, when τ sums to 1 and stays within ``limits``."""
    order = np.argsort(-rates, axis=1)
    filled = limits[order].cumsum(axis=1).clip(max=1)
    return (np.take_along_axis(rates, order, axis=1) * np.diff(filled, prepend=0)).sum(axis=1)


def _largest(values: np.ndarray, top: int) -> np.ndarray:
    """Where the ``top`` largest values are, the largest first."""
    chosen = np.argpartition(-values, top)[:top] if len(values) > top else np.arange(len(values))
    return chosen[np.lexsort((chosen, -values[chosen]))]
