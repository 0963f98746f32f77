"""The most surprising ties and non-ties, found without visiting every dyad."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from affinet._numerics.threads import serial_blas
from affinet.blockmodel.tie_model import Dyads, TieModel, listed_dyads
from affinet.data.validated import Adjacency, TwoMode

_VALUES_PER_BATCH = 1_000_000
# Rates closer than this, relative to their size, rank as equal.
_TIE = 1e-9


def least_expected_ties(model: TieModel, top: int) -> Dyads:
    sources, targets = ties = listed_dyads(model.network.ties, model.network.directed)
    order = _largest(-model.rates(ties), top)
    return sources[order], targets[order]


@serial_blas()
def most_expected_non_ties(model: TieModel, top: int, blocks: np.ndarray) -> Dyads:
    """Branch and bound, over batches of sources that share one of their ``blocks``."""
    network, senders, receivers = model.network, model.senders, model.receivers
    if model.propensities is not None:
        senders = sparse.diags_array(model.propensities[0]).tocsr() @ senders
        receivers = sparse.diags_array(model.propensities[1]).tocsr() @ receivers
    ceilings = senders @ _column_maxima(receivers, model.connectivity.T)
    if isinstance(network, Adjacency) and network.directed:
        ceilings[~network.responded] = -np.inf
    ranking = _Ranking(top)
    most_sources = max(1, _VALUES_PER_BATCH // receivers.shape[1])
    for sources in _batches(ceilings, blocks, ranking, most_sources):
        sent = senders[sources] @ model.connectivity
        limits = receivers @ sent.max(axis=0)
        queue = np.flatnonzero(limits > ranking.floor)
        queue = queue[np.argsort(-limits[queue], kind="stable")]
        while len(queue) and limits[queue[0]] > ranking.floor:
            targets, queue = np.split(queue, [max(1, _VALUES_PER_BATCH // len(sources))])
            rates = (receivers[targets] @ sent.T).T
            cells = np.nonzero(_non_ties(network, sources, targets) & (rates > ranking.floor))
            ranking.add(sources[cells[0]], targets[cells[1]], rates[cells])
    return ranking.dyads[0], ranking.dyads[1]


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


def _batches(
    ceilings: np.ndarray, blocks: np.ndarray, ranking: _Ranking, most: int
) -> Iterator[np.ndarray]:
    """The sources that could still enter, from the most promising block and source down."""
    order = np.lexsort((-ceilings, blocks))
    queues = np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1)
    for queue in sorted(queues, key=lambda queue: -ceilings[queue[0]]):
        # Batches start small, since a source or two usually settles the floor.
        size = 1
        while len(queue) and ceilings[queue[0]] > ranking.floor:
            batch, queue = np.split(queue, [size])
            yield batch[ceilings[batch] > ranking.floor]
            size = min(8 * size, most)


def _column_maxima(rows: sparse.csr_array, matrix: np.ndarray) -> np.ndarray:
    """Of ``rows @ matrix``, which is too large to hold."""
    matrix, size = np.ascontiguousarray(matrix), max(1, _VALUES_PER_BATCH // matrix.shape[1])
    parts = (rows[begin : begin + size] @ matrix for begin in range(0, rows.shape[0], size))
    return np.max([part.max(axis=0) for part in parts], axis=0)


def _non_ties(network: Adjacency | TwoMode, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Sources × targets: which dyads were seen to have no tie, an undirected one only once."""
    if isinstance(network, TwoMode):
        seen = np.ones((len(sources), len(targets)), bool)
    else:
        seen = sources[:, None] != targets if network.directed else sources[:, None] < targets
        seen &= network.responded[sources, None] | network.responded[targets]
    for listed in network.ties, network.unobserved:
        seen[listed[sources][:, targets].nonzero()] = False
    return seen


def _largest(values: np.ndarray, top: int) -> np.ndarray:
    """Where the ``top`` largest values are, the largest first."""
    chosen = np.argpartition(-values, top)[:top] if len(values) > top else np.arange(len(values))
    return chosen[np.lexsort((chosen, -values[chosen]))]
