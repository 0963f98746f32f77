"""The search on hard partitions, whose cost hardly grows with the number of blocks.

It starts from many small regions, and then moves nodes and merges blocks in turn until no merge
gains. Each further round splits the blocks, comes down again, and is kept if it ends higher.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from affinet.blockmodel.criteria import Evidence, Solution
from affinet.blockmodel.evidence.ties import nested_rule
from affinet.blockmodel.hierarchy import Tree, agglomerate
from affinet.blockmodel.model import Model, State
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.search.sweeps import Sweeper, regions
from affinet.blockmodel.settings import MAX_BLOCKS

_REGIONS_PER_ROOT = 3
_MERGED_AT_ONCE = 0.3
# Temperatures of the sweeps after a start or a split, after merges, and at the end.
_OPENING, _BETWEEN, GREEDY = (1.0, 1.0, 1.0, 0.0), (1.0, 0.0), (0.0,) * 8
# Sweeps end early once this small a share of the nodes moves.
_STILL = 0.002
# Rounds end when they gain less than this share of all that blocks have gained.
_PROGRESS, _MOST_ROUNDS = 0.002, 12
_EVIDENCE = Evidence()


class HardSearch:
    """Of a model with one layer. Whatever the analysis's criterion, the evidence judges here."""

    def __init__(self, model: Model, allowed: Sequence[range], effort: Effort) -> None:
        self.model, self.allowed, self.effort = model, allowed, effort

    def from_regions(self) -> Solution:
        count = min(round(_REGIONS_PER_ROOT * math.sqrt(self.model.size)), MAX_BLOCKS)
        count = min(max(count, *(2 * allowed.start for allowed in self.allowed)), self.model.size)
        found = regions(self.model.graph, count, self.effort.rng)
        parts = [self._enough(own, found[rows]) for own, rows in enumerate(self.model.rows)]
        return self.descend(Partition.join(parts))

    def rounds(self, best: Solution) -> Iterator[Solution]:
        """Each round's result, while they gain."""
        no_blocks = [Partition.compact(blocks * 0) for blocks in best.state.partition.blocks]
        floor = judge(self.model, Partition.join(no_blocks)).score
        for _ in range(_MOST_ROUNDS):
            if self.effort.is_late():
                return
            found = self.descend(self._split(best.state.partition))
            yield found
            gain = found.score - best.score
            best = found if gain > 0 else best
            if gain < max(_PROGRESS * (best.score - floor), 1):
                return

    def descend(self, partition: Partition, gently: bool = False) -> Solution:
        model = self.model
        partition = settle(model, partition, GREEDY if gently else _OPENING, self.effort)
        while True:
            partition = self._merge_down(partition)
            solution = judge(model, settle(model, partition, GREEDY, self.effort))
            self.effort.tick()
            # Noise can hold up each merge, and still be worth less than all of them together.
            coarser = self._best_cut(solution.state, model.size, solution)
            if coarser is None:
                return solution
            partition = coarser

    def _merge_down(self, partition: Partition) -> Partition:
        while not self.effort.is_late():
            most = math.ceil(_MERGED_AT_ONCE * sum(partition.n_blocks))
            coarser = self._best_cut(self.model.count(partition), most)
            if coarser is None:
                break
            merges = sum(partition.n_blocks) - sum(coarser.n_blocks)
            if merges < most / 2:
                return coarser
            partition = settle(self.model, coarser, _BETWEEN, self.effort)
        return partition

    def _best_cut(
        self, state: State, most: int, judged: Solution | None = None
    ) -> Partition | None:
        """After the run of merges that gains most, if any does or there are too many blocks."""
        graph, counts = self.model.graph, state.partition.n_blocks
        surplus = sum(
            max(q - allowed[-1], 0) for q, allowed in zip(counts, self.allowed, strict=True)
        )
        tree: Tree | None = None
        if judged and judged.priors and not surplus and all(q.start == 1 for q in self.allowed):
            tree = judged.priors.trees[0]
        if tree is None:
            rule = nested_rule(graph, state.tally, 0)
            tree = agglomerate(graph, state.tally, rule, self.allowed, most)
        gains = np.append(0, tree.gains.cumsum())
        fewest = min(surplus, len(tree.gains))
        taken = fewest + int(gains[fewest:].argmax())
        return state.partition.merged(tree.merges[:taken]) if taken else None

    def _split(self, partition: Partition) -> Partition:
        """Cut each block by fresh regions, and give each piece to one of two halves."""
        rng, count = self.effort.rng, min(2 * sum(partition.n_blocks), self.model.size)
        found, parts = regions(self.model.graph, count, rng), []
        for rows, blocks, q in zip(
            self.model.rows, partition.blocks, partition.n_blocks, strict=True
        ):
            leaves = rng.random((q, count), np.float32) < 0.5
            leaves[rng.permutation(q)[max(MAX_BLOCKS * 5 // 4 - q, 0) :]] = False
            parts.append(Partition.compact(2 * blocks + leaves[blocks, found[rows]]))
        return Partition.join(parts)

    def _enough(self, own: int, labels: np.ndarray) -> Partition:
        """Regions as blocks, unless they missed so much of a set that they are too few."""
        partition, fewest = Partition.compact(labels), self.allowed[own].start
        if partition.n_blocks[0] >= fewest:
            return partition
        return Partition.of(self.effort.rng.permutation(len(labels)) % fewest, fewest)


def judge(model: Model, partition: Partition) -> Solution:
    """The evidence of a hard partition. Reordering keeps its labels from settling any tie."""
    return _EVIDENCE.judge_hard(model, model.count(model.in_stable_order(partition)))


def _sweeper(model: Model, state: State, blocks: np.ndarray, threads: int) -> Sweeper:
    rules = [nested_rule(model.graph, state.tally, layer) for layer in range(len(model.layers))]
    return Sweeper(model.graph, state.tally, blocks, rules, threads)


def memberships_of(model: Model, state: State, own: int, threads: int) -> sparse.csr_array:
    """Sparse τ for one set of a hard state, whose most probable blocks are that state's."""
    sweeper = _sweeper(model, state, np.concatenate(state.partition.blocks), threads)
    return sweeper.memberships(model.rows[own])


def settle(
    model: Model, partition: Partition, temperatures: Sequence[float], effort: Effort
) -> Partition:
    """Sweep once at each temperature. No block is left empty."""
    if max(partition.n_blocks) == 1:
        return partition
    blocks = np.concatenate(partition.blocks)
    sweeper = _sweeper(model, model.count(partition), blocks, effort.threads)
    for temperature in temperatures:
        if effort.is_late() or sweeper.sweep(temperature, effort.rng) <= _STILL * model.size:
            break
    return Partition(tuple(blocks[rows] for rows in model.rows), partition.n_blocks)
