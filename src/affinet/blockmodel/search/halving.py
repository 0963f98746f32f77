"""Ways to cut every block in two at once. Each marks the nodes that leave, through all sets."""

import numpy as np

from affinet._numerics.compilation import kernel
from affinet.blockmodel.graph import TOTAL, Graph
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search.moves import sides_of
from affinet.blockmodel.settings import MAX_BLOCKS

_REGIONS_PER_BLOCK = 4
# On the way to its result, the search may have more blocks than a fit can.
_MOST_HALVES = MAX_BLOCKS * 5 // 4


def by_regions(model: Model, partition: Partition, rng: np.random.Generator) -> np.ndarray:
    """Cut each block by fresh regions, and give each piece to either half."""
    count = min(_REGIONS_PER_BLOCK * sum(partition.n_blocks), model.size, _MOST_HALVES)
    leaves = rng.integers(2, size=(max(partition.n_blocks), count), dtype=bool)
    return leaves[np.concatenate(partition.blocks), regions(model.graph, count, rng)]


def by_degree(model: Model, partition: Partition, rng: np.random.Generator) -> np.ndarray:
    leaves = []
    for own, blocks in enumerate(partition.blocks):
        roots = np.sqrt(model.degrees(own))
        leaves.append(roots > (np.bincount(blocks, roots) / np.bincount(blocks))[blocks])
    return np.concatenate(leaves)


def at_random(model: Model, partition: Partition, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2, size=model.size, dtype=bool)


def halved(partition: Partition, leaves: np.ndarray) -> Partition:
    """Each block's halves become 2q and 2q + 1. Blocks that stay whole come after them."""
    parts, ends = [], np.cumsum([len(blocks) for blocks in partition.blocks])
    for blocks, leaving in zip(partition.blocks, np.split(leaves, ends[:-1]), strict=True):
        counts, sizes = np.bincount(blocks, leaving), np.bincount(blocks)
        is_split = (counts > 0) & (counts < sizes)
        is_split &= is_split.cumsum() <= _MOST_HALVES - len(sizes)
        numbers = np.argsort(np.argsort(~is_split, kind="stable"))
        parts.append(Partition.compact(2 * numbers[blocks] + (leaving & is_split[blocks])))
    return Partition.join(parts)


def regions(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each node's region, of ``count`` that grow along the ties from random seeds."""
    return _grow(graph, rng.permutation(len(graph.group)), count)


@kernel
def _grow(graph: Graph, order: np.ndarray, count: int) -> np.ndarray:
    """Breadth first. Each node joins the smallest region beside it, which keeps them even."""
    unseen, waiting = -2, -1
    found, sizes = np.empty(len(order), np.int16), np.zeros(count, np.int64)
    for node in range(len(order)):
        found[node] = unseen
    queue, queued, seeds, tried = np.empty(len(order), np.int64), 0, 0, 0
    for head in range(len(order)):
        # After the first seeds, another is needed for each piece that they did not reach.
        while tried < len(order) and (seeds < count or head == queued):
            seed, tried = order[tried], tried + 1
            if found[seed] == unseen:
                found[seed], queue[queued] = seeds % count, seed
                queued, seeds = queued + 1, seeds + 1
        node, own = queue[head], 0
        while node >= graph.first[own + 1]:
            own += 1
        smallest = found[node]
        for number in sides_of(graph, own):
            at = graph.sides[number].offset + node
            for entry in range(graph.start[TOTAL, at], graph.start[TOTAL, at + 1]):
                partner = graph.partners[np.uint64(entry)]
                region = found[partner]
                if region == unseen:
                    found[partner], queue[queued] = waiting, partner
                    queued += 1
                elif region >= 0 and (smallest < 0 or sizes[region] < sizes[smallest]):
                    smallest = region
        if found[node] == waiting:
            found[node] = smallest
        sizes[found[node]] += 1
    return found
