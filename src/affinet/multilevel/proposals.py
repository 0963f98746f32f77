"""Partitions for VEM to start from: spectral ones, splits, merges, and another level's blocks."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from affinet.multilevel.kmeans import kmeans
from affinet.multilevel.merging import Merger, merged
from affinet.multilevel.model import UNKNOWN, Model, Partition, Solution
from affinet.multilevel.spectral import Embedding

# Of all possible splits and merges of a level, only the most promising are fitted.
_SPLITS = 4
_MERGES = 2


def spectral(embedding: Embedding, n_blocks: int, rng: np.random.Generator) -> Partition:
    if n_blocks == 1:
        return Partition.of(np.zeros(len(embedding.points), np.int8), 1)
    dimensions = max(embedding.signals, n_blocks)
    return Partition.of(kmeans(embedding.points[:, :dimensions], n_blocks, rng), n_blocks)


def merges(solution: Solution, level: int) -> Iterator[Partition]:
    q, blocks = solution.n_blocks[level], solution.partition.blocks[level]
    losses = Merger(solution.estimates[level], q, solution.model.networks[level]).losses
    for pair in np.argsort(losses, axis=None)[: min(_MERGES, q * (q - 1) // 2)]:
        yield Partition.of(merged(blocks, *divmod(int(pair), q)), q - 1)


def splits(
    alone: Model, embedding: Embedding, current: Partition, rng: np.random.Generator
) -> list[Partition]:
    """Halve blocks by their place in the embedding, or by degree. ``alone`` is that one level."""
    (blocks,), (q,) = current.blocks, current.n_blocks
    members = [np.flatnonzero(blocks == block) for block in range(q)]
    scored = []
    for features in embedding.points, np.sqrt(embedding.degrees):
        leaving = np.zeros(len(blocks), bool)
        for nodes in members:
            if len(nodes) > 1:
                leaving[nodes] = kmeans(features[nodes], 2, rng, restarts=2)
        gains = _split_gains(alone, blocks, q, leaving)
        scored += [(gains[block], block, leaving) for block in range(q) if gains[block] > 0]
    scored.sort(key=lambda split: -split[0])
    return [
        Partition.of(np.where(leaving & (blocks == block), np.int8(q), blocks), q + 1)
        for _, block, leaving in scored[:_SPLITS]
    ]


def _split_gains(alone: Model, blocks: np.ndarray, q: int, leaving: np.ndarray) -> np.ndarray:
    """One pass over the ties scores every split: it gains what undoing it would lose."""
    halves = np.where(leaving, blocks + np.int16(q), blocks).astype(np.int8)
    _, estimates = alone.count(Partition.of(halves, 2 * q))
    return Merger(estimates[0], 2 * q, alone.networks[0]).losses.diagonal(q)


def inherited(links: sparse.sparray, probabilities: np.ndarray) -> Partition:
    """Give each row of ``links`` the commonest block among the nodes that it is linked to."""
    votes = links @ probabilities
    blocks = np.where(votes.any(axis=1), votes.argmax(axis=1), UNKNOWN).astype(np.int8)
    return Partition.of(blocks, probabilities.shape[1])
