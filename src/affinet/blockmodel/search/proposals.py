"""Partitions for VEM to start from: spectral ones, splits, merges, and another level's blocks."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinet._numerics.threads import map_threads
from affinet.blockmodel.merging import merge_gains
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import BLOCK, UNKNOWN, Memberships, Partition
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.search.kmeans import kmeans
from affinet.blockmodel.search.spectral import Embedding, embed
from affinet.blockmodel.tally import Tally

# Of all possible splits and merges of a set, only the most promising are fitted.
_SPLITS, _RESIDUAL_SPLITS = 4, 2
_MERGES = 3


class _Split(NamedTuple):
    gain: float
    block: int
    leaving: np.ndarray


class Proposer:
    """Starts for one network. ``model`` is of that network alone."""

    def __init__(self, model: Model, allowed: Sequence[range], effort: Effort) -> None:
        self.model, self.allowed, self.effort = model, allowed, effort

    @cached_property
    def embeddings(self) -> list[Embedding]:
        blocks = range(max(q.start for q in self.allowed), max(q.stop for q in self.allowed))
        found = embed(self.model, blocks, self.effort.rng, self.effort.threads)
        if not self.model.layers[0].counts.corrected:
            return found
        # Under degree correction a block is a direction, along which hubs lie further out.
        return [each._replace(points=_directions(each.points, each.signals)) for each in found]

    def counts_near(self, count: int) -> tuple[int, ...]:
        return tuple(min(max(count, allowed.start), allowed[-1]) for allowed in self.allowed)

    def spectral(self, n_blocks: Sequence[int]) -> Partition:
        blocks = [
            kmeans(each.points[:, : max(each.signals, q)], q, self.effort.rng)
            if q > 1
            else np.zeros(len(each.points), BLOCK)
            for each, q in zip(self.embeddings, n_blocks, strict=True)
        ]
        return Partition(tuple(blocks), tuple(n_blocks))

    def by_degree(self) -> Partition:
        counts = tuple(max(2, allowed.start) for allowed in self.allowed)
        pairs = zip(self.embeddings, counts, strict=True)
        return Partition(tuple(kmeans(e.activity, q, self.effort.rng) for e, q in pairs), counts)

    @staticmethod
    def merges(model: Model, tally: Tally, current: Partition, own: int) -> list[Partition]:
        """The cheapest, in a partition of any model that has this network."""
        if current.n_blocks[own] == 1:
            return []
        pairs = np.array(list(itertools.combinations(range(current.n_blocks[own]), 2)))
        rule = model.fitted_rule(tally, model.layer_of[own])
        cheapest = np.argsort(-merge_gains(model.graph, tally, rule, own, pairs))[:_MERGES]
        return [current.merged(np.array([[own, *pair]])) for pair in pairs[cheapest]]

    def splits(self, current: Partition, own: int) -> list[Partition]:
        """Halve one set's blocks by their residuals, their place in the embedding, or degree."""
        blocks, q, embedding = current.blocks[own], current.n_blocks[own], self.embeddings[own]
        members = [np.flatnonzero(blocks == block) for block in range(q)]

        def halve(describe: Callable[[], np.ndarray], rng: np.random.Generator) -> list[_Split]:
            features, leaving = describe(), np.zeros(len(blocks), bool)
            for nodes in members:
                if len(nodes) > 1:
                    leaving[nodes] = kmeans(features.take(nodes, axis=0), 2, rng, restarts=2)
            gains = self._split_gains(current, own, leaving)
            return [_Split(gains[b], b, nodes[leaving[nodes]]) for b, nodes in enumerate(members)]

        ways = (
            lambda: self.model.residuals(current)[self.model.rows[own]],
            lambda: embedding.points,
            lambda: embedding.activity,
        )
        streams = zip(ways, self.effort.rng.spawn(len(ways)), strict=True)
        by_residuals, *others = map_threads(lambda way: halve(*way), streams, self.effort.threads)
        # Residuals flatter a split, being the very ties that score it, so they are ranked apart.
        ranked = _best_first(others[0] + others[1])
        chosen = [
            [each] for each in ranked[:_SPLITS] + _best_first(by_residuals)[:_RESIDUAL_SPLITS]
        ]
        if q > _SPLITS:
            # With many blocks, one split a round would take too many rounds.
            more = [count + (other == own) for other, count in enumerate(current.n_blocks)]
            price = self.model.penalty(more) - self.model.penalty(current.n_blocks)
            worthwhile: dict[int, _Split] = {}
            for split in ranked:
                if split.gain > price and len(worthwhile) < q // 2:
                    worthwhile.setdefault(split.block, split)
            if len(worthwhile) > 1:
                chosen.append(list(worthwhile.values()))
        return [current.replace(own, _apply(blocks, q, splits)) for splits in chosen]

    def _split_gains(self, current: Partition, own: int, leaving: np.ndarray) -> np.ndarray:
        """One pass over the ties scores every split: it gains what undoing it would lose."""
        model, q = self.model, current.n_blocks[own]
        halves = Partition.of(current.blocks[own] + BLOCK(q) * leaving, 2 * q)
        tally = model.count(current.replace(own, halves)).tally
        pairs = np.arange(2 * q).reshape(2, q).T.copy()
        return -merge_gains(model.graph, tally, model.fitted_rule(tally, 0), own, pairs)


def _directions(points: np.ndarray, signals: int) -> np.ndarray:
    lengths = np.sqrt((points[:, : max(signals, 2)] ** 2).sum(axis=(1, 2), keepdims=True))
    return points / (lengths + 0.1 * lengths.mean() + 1e-150)


def _best_first(found: list[_Split]) -> list[_Split]:
    return sorted((split for split in found if split.gain > 1e-9), key=lambda split: -split.gain)


def _apply(blocks: np.ndarray, q: int, chosen: list[_Split]) -> Partition:
    blocks = blocks.copy()
    for new_block, split in enumerate(chosen, q):
        blocks[split.leaving] = new_block
    return Partition.of(blocks, q + len(chosen))


def inherited(links: sparse.sparray, memberships: Memberships) -> Partition:
    """Give each row of ``links`` the commonest block among the nodes that it is linked to."""
    votes = links @ memberships.dense()
    blocks = np.where(votes.any(axis=1), votes.argmax(axis=1), UNKNOWN)
    return Partition.of(blocks, memberships.n_blocks)
