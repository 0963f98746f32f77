"""Ties drawn from a `TieModel`, in time and memory proportional to their number.

Most dyads are unlikely. They get their ties from Poisson events, which each pair of blocks shares
out among its nodes. The few likely dyads are listed and drawn one by one.
"""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from affinet.blockmodel.lottery import Lottery
from affinet.blockmodel.tie_model import Dyads, TieModel
from affinet.blockmodel.ties import MAX_EXPECTED_TIES
from affinet.data.matrices import csr, entry_rows, from_entries
from affinet.data.validated import Adjacency
from affinet.errors import InputError

_LIKELY = 0.5
# A chance p needs events at the rate -log(1 - p), which is at most this many times p.
_EVENTS_PER_TIE = -math.log1p(-_LIKELY) / _LIKELY
_EVENTS_PER_ROUND = 2_000_000


class Nodes:
    """The senders or the receivers: each one's block and propensity."""

    def __init__(self, blocks: np.ndarray, propensities: np.ndarray | None, n_blocks: int) -> None:
        self.blocks = blocks
        self.propensities = np.ones(len(blocks)) if propensities is None else propensities
        self.totals = np.bincount(blocks, self.propensities, n_blocks)
        self.largest = np.zeros(n_blocks)
        np.maximum.at(self.largest, blocks, self.propensities)
        self._keys = self._key(blocks, self.propensities)
        self._order = np.argsort(self._keys, kind="stable")
        self.sizes = np.bincount(blocks, minlength=n_blocks)
        self._starts = np.append(0, self.sizes.cumsum())

    @cached_property
    def lottery(self) -> Lottery:
        shape = len(self.totals), len(self.blocks)
        return Lottery(csr(self.propensities[self._order], self._order, self._starts, shape))

    def above(self, blocks: np.ndarray, floors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs (k, node), for at least each node of ``blocks[k]`` that is above ``floors[k]``."""
        ends = np.searchsorted(self._keys[self._order], self._key(blocks, 0.99 * floors))
        counts = ends - self._starts[blocks]
        asked = np.repeat(np.arange(len(blocks)), counts)
        return asked, self._order[np.arange(len(asked)) + (ends - counts.cumsum())[asked]]

    @staticmethod
    def _key(blocks: np.ndarray, propensities: np.ndarray) -> np.ndarray:
        """Rises by block, and within a block as the propensity falls."""
        return blocks + 1 / (2 + propensities)


def draw_network(
    model: TieModel, senders: Nodes, receivers: Nodes, rng: np.random.Generator
) -> sparse.csr_array:
    """All ties among these nodes, with their values, whether or not the data observed the dyad."""
    if model.simulated_size > MAX_EXPECTED_TIES:
        raise InputError(
            f"The fit expects about {model.simulated_size:.2g} ties, and the limit for drawing "
            f"them is {MAX_EXPECTED_TIES:,}."
        )
    network, draw = model.network, _Draw(model, senders, receivers, rng)
    is_count = network.family == "poisson"
    ties = draw.counts() if is_count else draw.matrix([*draw.unlikely_ties(), draw.likely_ties()])
    if model.value_locations is not None:
        cells = senders.blocks[entry_rows(ties)], receivers.blocks[ties.indices]
        scores = rng.normal(model.value_locations[cells], model.value_scale.spread)
        ties.data = model.value_scale.values_at(scores)
    elif not is_count:
        ties.data[:] = 1
    return ties if network.directed else ties + ties.T


class _Draw:
    def __init__(
        self, model: TieModel, senders: Nodes, receivers: Nodes, rng: np.random.Generator
    ) -> None:
        self.model, self.senders, self.receivers, self.rng = model, senders, receivers, rng

    def matrix(self, parts: list[Dyads]) -> sparse.csr_array:
        """How often each dyad is listed."""
        sources, targets = (
            np.concatenate(ends, dtype=np.int32) for ends in zip(*parts, strict=True)
        )
        return from_entries(np.ones(len(sources)), sources, targets, self.model.network.ties.shape)

    def counts(self) -> sparse.csr_array:
        """Between blocks with more events than dyads, it is quicker to visit the dyads."""
        senders, receivers = self.senders, self.receivers
        is_dense = self._cell_rates > np.outer(senders.sizes, receivers.sizes)
        q, r = np.nonzero(is_dense)
        cell, sources = senders.above(q, np.zeros(len(q)))
        source, targets = receivers.above(r[cell], np.zeros(len(cell)))
        dyads = self._proper((sources[source], targets), np.ones(len(targets), bool))
        counts = self.rng.poisson(self._rates(dyads)).astype(float)
        self._cell_rates[is_dense] = 0
        rounds = self._rounds(1)
        events = self.matrix([self._events(1 / rounds) for _ in range(rounds)])
        return events + from_entries(counts, *dyads, events.shape)

    def unlikely_ties(self) -> list[Dyads]:
        rounds = self._rounds(_EVENTS_PER_TIE)
        return [self._thinned(self._events(_EVENTS_PER_TIE / rounds)) for _ in range(rounds)]

    def likely_ties(self) -> Dyads:
        senders, receivers, connectivity = self.senders, self.receivers, self.model.connectivity
        reach = connectivity * receivers.largest
        q, r = np.nonzero(senders.largest[:, None] * reach > 0.99 * _LIKELY)
        cell, sources = senders.above(q, _LIKELY / reach[q, r])
        sent = senders.propensities[sources] * connectivity[q[cell], r[cell]]
        source, targets = receivers.above(r[cell], _LIKELY / sent)
        dyads = sources[source], targets
        rates = self._rates(dyads)
        keep = (rates > _LIKELY) & (self.rng.random(len(rates)) < self.model.means(rates))
        return self._proper(dyads, keep)

    @cached_property
    def _cell_rates(self) -> np.ndarray:
        rates = self.model.connectivity * np.outer(self.senders.totals, self.receivers.totals)
        # An undirected dyad is reached from either end.
        return rates if self.model.network.directed else rates / 2

    def _rounds(self, scale: float) -> int:
        return 1 + int(scale * self._cell_rates.sum()) // _EVENTS_PER_ROUND

    def _events(self, scale: float) -> Dyads:
        counts = self.rng.poisson(scale * self._cell_rates)
        q, r = (np.repeat(blocks, counts[counts > 0]) for blocks in np.nonzero(counts))
        i, j = self.senders.lottery.draw(q, self.rng), self.receivers.lottery.draw(r, self.rng)
        if not self.model.network.directed:
            i, j = np.minimum(i, j), np.maximum(i, j)
        return self._proper((i, j), np.ones(len(i), bool))

    def _thinned(self, events: Dyads) -> Dyads:
        rates = self._rates(events)
        needed = -np.log1p(-self.model.means(rates.clip(max=_LIKELY)))
        keep = (rates <= _LIKELY) & (self.rng.random(len(rates)) * _EVENTS_PER_TIE * rates < needed)
        return events[0][keep], events[1][keep]

    def _rates(self, dyads: Dyads) -> np.ndarray:
        (i, j), senders, receivers = dyads, self.senders, self.receivers
        between = self.model.connectivity[senders.blocks[i], receivers.blocks[j]]
        return between * senders.propensities[i] * receivers.propensities[j]

    def _proper(self, dyads: Dyads, keep: np.ndarray) -> Dyads:
        """The kept dyads, without loops, and an undirected one only from its lower end."""
        (i, j), network = dyads, self.model.network
        if isinstance(network, Adjacency):
            keep = keep & (i != j if network.directed else i < j)
        return i[keep], j[keep]
