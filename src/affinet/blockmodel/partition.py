"""Hard partitions of a model's node sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel

# Enough for any number of blocks, and small enough for a large partition to stay in cache.
BLOCK = np.int16
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Partition:
    """Each node set's blocks, lowest level first. A start may leave a node UNKNOWN."""

    blocks: tuple[np.ndarray, ...]
    n_blocks: tuple[int, ...]

    @classmethod
    def of(cls, blocks: np.ndarray, n_blocks: int) -> "Partition":
        return cls((blocks.astype(BLOCK, copy=False),), (n_blocks,))

    @classmethod
    def compact(cls, labels: np.ndarray) -> "Partition":
        """From small whole numbers, of which some may be unused."""
        numbers = np.cumsum(np.bincount(labels) > 0)
        return cls.of((numbers - 1)[labels], int(numbers[-1]))

    @classmethod
    def join(cls, parts: Sequence["Partition"]) -> "Partition":
        return cls(sum((p.blocks for p in parts), ()), sum((p.n_blocks for p in parts), ()))

    def part(self, sets: range) -> "Partition":
        return Partition(self.blocks[sets.start : sets.stop], self.n_blocks[sets.start : sets.stop])

    def level(self, own: int) -> "Partition":
        return Partition((self.blocks[own],), (self.n_blocks[own],))

    def replace(self, own: int, other: "Partition") -> "Partition":
        """This partition, with the sets of ``other`` from ``own`` up."""
        end = own + len(other.blocks)
        return Partition(
            self.blocks[:own] + other.blocks + self.blocks[end:],
            self.n_blocks[:own] + other.n_blocks + self.n_blocks[end:],
        )

    def merged(self, merges: np.ndarray) -> "Partition":
        """After the merges of a `Tree`, or the first few of them."""
        partition = self
        for own in set(merges[:, 0].tolist()):
            groups = np.arange(self.n_blocks[own])
            # A kept block may be absorbed later, so the last merge is followed first.
            for kept, absorbed in merges[merges[:, 0] == own, 1:][::-1].tolist():
                groups[absorbed] = groups[kept]
            coarse = Partition.compact(groups)
            blocks = coarse.blocks[0].take(self.blocks[own])
            partition = partition.replace(own, Partition((blocks,), coarse.n_blocks))
        return partition

    def empty_blocks(self) -> int:
        return sum(self.n_blocks) - sum(int(np.count_nonzero(np.bincount(z))) for z in self.blocks)


class Memberships(NamedTuple):
    """Node i is in block ``first[i] + k`` with probability ``chances[i, k]``, if there is one."""

    first: np.ndarray
    chances: np.ndarray
    n_blocks: int

    @classmethod
    def hard(cls, blocks: np.ndarray, n_blocks: int) -> "Memberships":
        return cls(blocks, np.ones((len(blocks), 1)), n_blocks)

    @classmethod
    def soft(cls, probabilities: np.ndarray, n_blocks: int) -> "Memberships":
        return cls(np.zeros(len(probabilities), BLOCK), probabilities, n_blocks)

    def dense(self) -> np.ndarray:
        if self.chances.shape[1] == 1:
            return np.eye(self.n_blocks)[self.first]
        return self.chances[:, : self.n_blocks]


def stable_order(degrees: np.ndarray, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
    """By falling mean degree, then falling size. The blocks' labels make no difference."""
    sizes = np.bincount(blocks, minlength=n_blocks)
    means = np.bincount(blocks, degrees, n_blocks) / np.maximum(sizes, 1)
    first_nodes = np.full(n_blocks, len(blocks))
    first_nodes[blocks[::-1]] = np.arange(len(blocks))[::-1]
    return np.lexsort((first_nodes, -sizes, -means))


@kernel
def spread(probabilities: np.ndarray, blocks: np.ndarray, n_blocks: int, blur: float) -> None:
    """Put each node in its block, but for a share ``blur`` that is spread by block size."""
    sizes, known = np.zeros(n_blocks), 0
    for block in blocks:
        if block != UNKNOWN:
            sizes[block] += 1
            known += 1
    for node in range(len(blocks)):
        share = 1.0 if blocks[node] == UNKNOWN else blur
        scale = share / (known + n_blocks)
        for q in range(n_blocks):
            probabilities[node, q] = scale * (sizes[q] + 1) + (1 - share) * (q == blocks[node])
