"""How far independent searches put each node with the same companions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from affinet.blockmodel.node_blocks import NodeBlocks

SEARCHES = 4
# Up to this many nodes and ties in all, the searches are quick enough to run unasked.
QUICK_SIZE = 100_000
# Below this agreement, a node mostly has other companions.
UNSTABLE = 0.5


def by_node(levels: Sequence[NodeBlocks], others: Sequence[Sequence[np.ndarray]]) -> pd.Series:
    """``others`` has each search's blocks, level by level."""
    found = [
        pd.Series(
            np.mean([overlap(level.blocks.to_numpy(), other[number]) for other in others], axis=0),
            level.nodes,
            name="stability",
        )
        for number, level in enumerate(levels)
    ]
    if len(found) == 1:
        return found[0]
    numbers = np.repeat(range(len(found)), list(map(len, found)))
    stacked = pd.concat(found)
    index = pd.MultiIndex.from_arrays([numbers, stacked.index], names=["level", "node"])
    return stacked.set_axis(index)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each node, the Jaccard index of its block in one partition and its block in the other."""
    pairs = first.astype(np.int64) * (int(second.max()) + 1) + second
    _, cell, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    shared = counts[cell]
    return shared / (np.bincount(first)[first] + np.bincount(second)[second] - shared)
