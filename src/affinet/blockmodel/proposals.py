"""Partitions for VEM to start from: spectral ones, splits, merges, and another level's blocks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinet._numerics.threads import map_threads
from affinet.blockmodel.kmeans import kmeans
from affinet.blockmodel.merging import Merger, merged
from affinet.blockmodel.model import UNKNOWN, Model, Partition
from affinet.blockmodel.settings import MAX_BLOCKS
from affinet.blockmodel.spectral import Embedding
from affinet.data.validated import Adjacency

# Of all possible splits and merges of a level, only the most promising are fitted.
_SPLITS, _RESIDUAL_SPLITS = 4, 2
_MERGES = 3


def spectral(embedding: Embedding, n_blocks: int, rng: np.random.Generator) -> Partition:
    if n_blocks == 1:
        return Partition.of(np.zeros(len(embedding.points), np.int8), 1)
    dimensions = max(embedding.signals, n_blocks)
    return Partition.of(kmeans(embedding.points[:, :dimensions], n_blocks, rng), n_blocks)


def by_degree(embedding: Embedding, n_blocks: int, rng: np.random.Generator) -> Partition:
    return Partition.of(kmeans(embedding.activity, n_blocks, rng), n_blocks)


def merges(network: Adjacency, current: Partition, estimates: np.ndarray) -> list[Partition]:
    (blocks,), (q,) = current.blocks, current.n_blocks
    cheapest = np.argsort(Merger(estimates, q, network).losses, axis=None)
    return [
        Partition.of(merged(blocks, *divmod(int(pair), q)), q - 1)
        for pair in cheapest[: min(_MERGES, q * (q - 1) // 2)]
    ]


def splits(
    alone: Model, embedding: Embedding, current: Partition, rng: np.random.Generator, threads: int
) -> list[Partition]:
    """Halve blocks by place in the embedding, degree or residuals. ``alone`` is that one level."""
    (blocks,), (q,) = current.blocks, current.n_blocks
    members = [np.flatnonzero(blocks == block) for block in range(q)]

    def halve(describe: Callable[[], np.ndarray], rng: np.random.Generator) -> list[_Split]:
        features, leaving = describe(), np.zeros(len(blocks), bool)
        for nodes in members:
            if len(nodes) > 1:
                leaving[nodes] = kmeans(features.take(nodes, axis=0), 2, rng, restarts=2)
        gains = _split_gains(alone, blocks, q, leaving)
        return [_Split(gains[b], b, nodes[leaving[nodes]]) for b, nodes in enumerate(members)]

    ways = (lambda: alone.residuals(current), lambda: embedding.points, lambda: embedding.activity)
    by_residuals, by_place, by_activity = map_threads(
        lambda way: halve(*way), zip(ways, rng.spawn(len(ways)), strict=True), threads
    )
    # Residuals flatter a split, being the very ties that score it, so they are ranked apart.
    ranked = _best_first(by_place + by_activity)
    chosen = ranked[:_SPLITS] + _best_first(by_residuals)[:_RESIDUAL_SPLITS]
    proposed = [_apply(blocks, q, [split]) for split in chosen]
    if q > _SPLITS:
        # With many blocks, one split a round would take too many rounds.
        price, room = alone.penalty([q + 1]) - alone.penalty([q]), min(q // 2, MAX_BLOCKS - q)
        worthwhile: dict[int, _Split] = {}
        for split in ranked:
            if split.gain > price and len(worthwhile) < room:
                worthwhile.setdefault(split.block, split)
        if len(worthwhile) > 1:
            proposed.append(_apply(blocks, q, list(worthwhile.values())))
    return proposed


class _Split(NamedTuple):
    gain: float
    block: int
    leaving: np.ndarray


def _best_first(found: list[_Split]) -> list[_Split]:
    return sorted((split for split in found if split.gain > 0), key=lambda split: -split.gain)


def _apply(blocks: np.ndarray, q: int, chosen: list[_Split]) -> Partition:
    blocks = blocks.copy()
    for new_block, split in enumerate(chosen, q):
        blocks[split.leaving] = new_block
    return Partition.of(blocks, q + len(chosen))


def _split_gains(alone: Model, blocks: np.ndarray, q: int, leaving: np.ndarray) -> np.ndarray:
    """One pass over the ties scores every split: it gains what undoing it would lose."""
    halves = blocks + np.int8(q) * leaving
    _, estimates = alone.count(Partition.of(halves, 2 * q))
    return Merger(estimates[0], 2 * q, alone.networks[0]).losses.diagonal(q)


def inherited(links: sparse.sparray, probabilities: np.ndarray) -> Partition:
    """Give each row of ``links`` the commonest block among the nodes that it is linked to."""
    votes = links @ probabilities
    blocks = np.where(votes.any(axis=1), votes.argmax(axis=1), UNKNOWN).astype(np.int8)
    return Partition.of(blocks, probabilities.shape[1])
