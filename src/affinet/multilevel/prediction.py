"""Expected ties, τ[i] · α · τ[j], for chosen dyads. No n × n array is formed."""

import numpy as np
from scipy import sparse

from affinet.errors import InputError
from affinet.inputs.validated import Adjacency
from affinet.multilevel.model import observed_dyads
from affinet.threads import serial_blas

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
        sent = probabilities[sources[part]] @ connectivity
        expected[part] = np.einsum("iq,iq->i", sent, probabilities[targets[part]])
    return np.where(sources == targets, 0.0, expected)


def listed_dyads(matrix: sparse.csr_array, directed: bool) -> Dyads:
    """The matrix's entries, an undirected one only once."""
    return (matrix if directed else sparse.triu(matrix)).tocoo().coords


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
    """Visit sources from the most promising down, until none can enter the list."""
    sent = probabilities @ connectivity
    source_ceilings = _ceilings(sent, probabilities)
    target_ceilings = _ceilings(probabilities @ connectivity.T, probabilities)
    queue = np.argsort(-source_ceilings, kind="stable")
    queue = queue[network.responded[queue]]
    waiting = np.ones(len(sent), bool)
    found, values, floor = np.empty((2, 0), int), np.empty(0), -np.inf
    targets = np.arange(len(sent))
    while len(queue) and source_ceilings[queue[0]] > floor:
        targets = targets[target_ceilings[targets] > floor]
        sources, queue = np.split(queue, [max(1, _VALUES_PER_BATCH // max(len(targets), 1))])
        open_ = sources[:, None] != targets
        for known in network.ties, network.unobserved:
            open_[known[sources][:, targets].nonzero()] = False
        if not network.directed:
            # Each dyad once: from the end that is visited first.
            waiting[sources] = False
            in_batch = np.isin(targets, sources)
            open_ &= waiting[targets] | in_batch & (sources[:, None] < targets)
        rows, columns = np.nonzero(open_)
        values = np.append(values, (sent[sources] @ probabilities[targets].T)[open_])
        found = np.hstack([found, [sources[rows], targets[columns]]])
        keep = _largest(values, top)
        found, values = found[:, keep], values[keep]
        if len(values) == top:
            floor = values[-1] * (1 + _TIE)
    first, second = found if network.directed else np.sort(found, axis=0)
    return first, second


def _ceilings(rates: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Bound rates[i] · τ[j] over all j, by filling the best blocks as far as any node does."""
    order = np.argsort(-rates, axis=1)
    filled = probabilities.max(axis=0)[order].cumsum(axis=1).clip(max=1)
    return (np.take_along_axis(rates, order, axis=1) * np.diff(filled, prepend=0)).sum(axis=1)


def _largest(values: np.ndarray, top: int) -> np.ndarray:
    """Where the ``top`` largest values are, the largest first."""
    chosen = np.argpartition(-values, top)[:top] if len(values) > top else np.arange(len(values))
    return chosen[np.lexsort((chosen, -values[chosen]))]
