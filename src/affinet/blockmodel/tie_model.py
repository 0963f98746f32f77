"""The fitted law of one network's ties, whether it has one mode or two."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from affinet._numerics.compilation import kernel
from affinet.blockmodel.node_blocks import most_probable
from affinet.blockmodel.propensities import Propensities
from affinet.blockmodel.values import ValueScale
from affinet.data.matrices import entry_rows
from affinet.data.validated import Adjacency, TwoMode

# The larger, the longer a chance follows its rate before it bends towards 1. On held-out dyads of
# seven public networks, 6 came within 0.7% of the best log loss, and 1 - exp(-rate) within 9%.
_SHARPNESS = 6

Dyads = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class TieModel:
    """A dyad's rate is θ[i] θ′[j] τ[i] · α · τ′[j]. No array of all dyads is formed.

    ``senders`` and ``receivers`` are the memberships τ and τ′ of the rows and of the columns.
    """

    network: Adjacency | TwoMode
    senders: sparse.csr_array
    receivers: sparse.csr_array
    connectivity: np.ndarray
    propensities: tuple[np.ndarray, np.ndarray] | None
    value_locations: np.ndarray | None
    value_spread: float

    def rates(self, dyads: Dyads) -> np.ndarray:
        rates = self._averaged(self.connectivity, dyads)
        if self.propensities is not None:
            rates *= self.propensities[0][dyads[0]] * self.propensities[1][dyads[1]]
        if isinstance(self.network, Adjacency):
            rates[dyads[0] == dyads[1]] = 0
        return rates

    def means(self, rates: np.ndarray) -> np.ndarray:
        """The expected count, or the chance of a tie, at each rate."""
        if self.network.family == "poisson":
            return rates
        return rates.clip(max=1) if self.propensities is None else saturated(rates)

    def typical_values(self, dyads: Dyads) -> np.ndarray:
        """The median value of a weighted tie on each dyad."""
        assert self.value_locations is not None
        return self.value_scale.values_at(self._averaged(self.value_locations, dyads))

    @cached_property
    def value_scale(self) -> ValueScale:
        assert self.value_locations is not None
        locations = self._at_ties(self.value_locations)
        return ValueScale(self.network.ties.data, locations, self.value_spread)

    @cached_property
    def propensity_laws(self) -> tuple[Propensities, Propensities] | None:
        """What the senders' and the receivers' propensities are drawn from, to simulate."""
        if self.propensities is None:
            return None
        network, ties = self.network, self.network.ties
        dyads = entry_rows(ties), ties.indices
        is_count = network.family == "poisson"
        counts = ties.data if is_count else np.ones(ties.nnz)
        rates = self._at_ties(self.connectivity) * self.propensities[0][dyads[0]]
        noises = counts if is_count else 1 - saturated(rates * self.propensities[1][dyads[1]])

        def law(end: int, tau: sparse.csr_array, fitted: np.ndarray) -> Propensities:
            sums = (np.bincount(dyads[end], each, len(fitted)) for each in (counts, noises))
            is_seen = np.ones(len(fitted), bool)
            if end == 0 and isinstance(network, Adjacency):
                is_seen = network.responded
            return Propensities(fitted, most_probable(tau), next(sums), next(sums), is_seen)

        sending = law(0, self.senders, self.propensities[0])
        return sending, law(
            1, self.receivers, self.propensities[1]
        ) if network.directed else sending

    @cached_property
    def overdispersion(self) -> float:
        """Pearson's χ² per observed dyad. The rates sum to the counts, so zeros need no visit."""
        network = self.network
        if network.family != "poisson" or not network.ties.nnz:
            return np.nan
        counts, (n_rows, n_columns) = network.ties.data, network.ties.shape
        rates = self.rates((entry_rows(network.ties), network.ties.indices))
        dyads = n_rows * (n_columns - isinstance(network, Adjacency))
        dyads -= count_unobserved(network) * (1 if network.directed else 2)
        return float(counts @ (counts / rates - 1) / dyads)

    @cached_property
    def simulated_size(self) -> int:
        """About how many nodes and stored ties a draw has. Large counts spread over more dyads."""
        ties = self.network.ties
        stored = ties.nnz
        if self.network.family == "poisson":
            dyads = np.outer(self.senders.sum(axis=0), self.receivers.sum(axis=0))
            stored = max(stored, int((dyads * self.connectivity.clip(max=1)).sum()))
        return int(
            stored + (ties.shape[0] if isinstance(self.network, Adjacency) else sum(ties.shape))
        )

    def describe(self) -> str:
        family = self.network.family
        name = family if family == "weighted" else family.capitalize()
        return name if self.propensities is None else f"{name}, degree-corrected"

    def _at_ties(self, by_blocks: np.ndarray) -> np.ndarray:
        """Each tie's cell, between the most probable blocks of its ends."""
        ties = self.network.ties
        own = np.repeat(most_probable(self.senders), np.diff(ties.indptr))
        return by_blocks[own, most_probable(self.receivers)[ties.indices]]

    def _averaged(self, by_blocks: np.ndarray, dyads: Dyads) -> np.ndarray:
        sources, targets = (np.asarray(ends, np.int32) for ends in dyads)
        rows = _parts(self.senders), _parts(self.receivers)
        return _bilinear(rows[0], np.array(by_blocks, order="C"), rows[1], sources, targets)


def saturated(rates: np.ndarray) -> np.ndarray:
    """A chance that equals a small rate and rises towards 1, since hubs' rates can exceed it."""
    return rates / (1 + rates**_SHARPNESS) ** (1 / _SHARPNESS)


def listed_dyads(matrix: sparse.csr_array, directed: bool) -> Dyads:
    """The matrix's entries, an undirected one only once."""
    sources, targets = entry_rows(matrix), matrix.indices
    once = slice(None) if directed else sources < targets
    return sources[once], targets[once]


def count_unobserved(network: Adjacency | TwoMode) -> int:
    """Dyads, an undirected one only once."""
    if isinstance(network, TwoMode):
        return int(network.unobserved.nnz)
    silent = int(np.count_nonzero(~network.responded))
    unreported = silent * ((len(network.nodes) if network.directed else silent) - 1)
    return int(network.unobserved.nnz + unreported) // (1 if network.directed else 2)


def _parts(tau: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.asarray(tau.indptr, np.int32), np.asarray(tau.indices, np.int32), tau.data


@kernel
def _bilinear(
    senders: tuple,
    by_blocks: np.ndarray,
    receivers: tuple,
    sources: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """τ[i] · by_blocks · τ′[j] for each dyad, from the rows' starts, blocks and shares."""
    starts, blocks, shares = senders
    other_starts, other_blocks, other_shares = receivers
    found = np.empty(len(sources))
    for dyad in range(len(sources)):
        source, target, total = sources[dyad], targets[dyad], 0.0
        for own in range(starts[source], starts[source + 1]):
            received = 0.0
            for other in range(other_starts[target], other_starts[target + 1]):
                received += by_blocks[blocks[own], other_blocks[other]] * other_shares[other]
            total += shares[own] * received
        found[dyad] = total
    return found
