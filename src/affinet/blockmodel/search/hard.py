"""The search on hard partitions, whose cost hardly grows with the number of blocks.

It starts from many small regions, and then moves nodes and merges blocks in turn until no merge
gains. Each further round splits the blocks, comes down again, and is kept if it ends higher.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import sparse

from affinet.blockmodel.criteria import Evidence, Solution
from affinet.blockmodel.evidence.ties import nested_rule
from affinet.blockmodel.hierarchy import Tree, agglomerate, limits_of
from affinet.blockmodel.model import Model, State
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search import halving
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.search.sweeps import Sweeper

# More regions than this would push the blocks' matrix out of cache. Later rounds can double them.
_REGIONS_PER_ROOT, _MOST_REGIONS = 3, 1000
_MERGED_AT_ONCE = 0.3
# Temperatures of the sweeps after a start or a split, after merges, and at the end.
_OPENING, _BETWEEN, GREEDY = (1.0, 1.0, 1.0, 0.0), (1.0, 0.0), (0.0,) * 8
# Sweeps end early once this small a share of the nodes moves.
_STILL = 0.002
# The search ends after this many rounds in a row that add under this share to the blocks' gain.
_PATIENCE, _PROGRESS, _MOST_ROUNDS = 2, 0.003, 16
_WAYS = halving.by_regions, halving.by_degree, halving.by_regions, halving.at_random
_EVIDENCE = Evidence()


class HardSearch:
    """Of a model with one layer. Whatever the analysis's criterion, the evidence judges here."""

    def __init__(self, model: Model, allowed: Sequence[range], effort: Effort) -> None:
        self.model, self.allowed, self.effort = model, allowed, effort

    def from_regions(self) -> Solution:
        count = min(round(_REGIONS_PER_ROOT * math.sqrt(self.model.size)), _MOST_REGIONS)
        count = min(max(count, *(2 * allowed.start for allowed in self.allowed)), self.model.size)
        found = halving.regions(self.model.graph, count, self.effort.rng)
        parts = [self._enough(own, found[rows]) for own, rows in enumerate(self.model.rows)]
        return self.descend(Partition.join(parts), _OPENING)

    def from_halves(self, partition: Partition, way: Callable[..., np.ndarray]) -> Solution:
        halves = halving.halved(partition, way(self.model, partition, self.effort.rng))
        return self.descend(halves, _OPENING, has_twins=True)

    def rounds(self, best: Solution) -> Iterator[Solution]:
        """Each round's result, while they gain."""
        no_blocks = [Partition.compact(blocks * 0) for blocks in best.state.partition.blocks]
        floor, idle = judge(self.model, Partition.join(no_blocks)).score, 0
        for way in itertools.islice(itertools.cycle(_WAYS), _MOST_ROUNDS):
            if idle == _PATIENCE or self.effort.is_late():
                return
            found = self.from_halves(best.state.partition, way)
            yield found
            gain = found.score - best.score
            best = found if gain > 0 else best
            idle = idle + 1 if gain < max(_PROGRESS * (best.score - floor), 1) else 0

    def descend(
        self, partition: Partition, temperatures: Sequence[float] = GREEDY, has_twins: bool = False
    ) -> Solution:
        model, effort, is_awake = self.model, self.effort, np.ones(self.model.size, bool)
        partition = settle(model, partition, temperatures, effort, is_awake, has_twins)
        while True:
            partition = self._merge_down(partition, is_awake)
            solution = judge(model, settle(model, partition, GREEDY, effort))
            effort.tick()
            # Noise can hold up each merge, and still be worth less than all of them together.
            coarser = self._best_cut(solution.state, self._tree_of(solution))
            if coarser is None:
                return solution
            partition = coarser

    def _merge_down(self, partition: Partition, is_awake: np.ndarray) -> Partition:
        while not self.effort.is_late():
            most, state = (
                math.ceil(_MERGED_AT_ONCE * sum(partition.n_blocks)),
                self.model.count(partition),
            )
            coarser = self._best_cut(state, self._tree(state, most)) or partition
            if sum(partition.n_blocks) - sum(coarser.n_blocks) < most / 2:
                return coarser
            partition = settle(self.model, coarser, _BETWEEN, self.effort, is_awake)
        return partition

    def _tree(self, state: State, most: int) -> Tree:
        graph, limits = self.model.graph, limits_of(self.allowed)
        return agglomerate(graph, state.tally, nested_rule(graph, state.tally, 0), limits, most)

    def _tree_of(self, solution: Solution) -> Tree:
        """The evidence's own tree, unless the block counts restrict the merges."""
        pairs = zip(solution.n_blocks, self.allowed, strict=True)
        is_free = all(allowed.start == 1 and q in allowed for q, allowed in pairs)
        tree = solution.priors.trees[0] if solution.priors and is_free else None
        return tree or self._tree(solution.state, self.model.size)

    def _best_cut(self, state: State, tree: Tree) -> Partition | None:
        """After the run of merges that gains most, if any does or there are too many blocks."""
        pairs = zip(state.partition.n_blocks, self.allowed, strict=True)
        fewest = min(sum(max(q - allowed[-1], 0) for q, allowed in pairs), len(tree.gains))
        taken = fewest + int(np.append(0, tree.gains.cumsum())[fewest:].argmax())
        return state.partition.merged(tree.merges[:taken]) if taken else None

    def _enough(self, own: int, labels: np.ndarray) -> Partition:
        """Regions as blocks, unless they missed so much of a set that they are too few."""
        partition, fewest = Partition.compact(labels), self.allowed[own].start
        if partition.n_blocks[0] >= fewest:
            return partition
        return Partition.of(self.effort.rng.permutation(len(labels)) % fewest, fewest)


def judge(model: Model, partition: Partition) -> Solution:
    """The evidence of a hard partition. Reordering keeps its labels from settling any tie."""
    return _EVIDENCE.judge_as_is(model, model.count(model.in_stable_order(partition)))


def memberships_of(model: Model, state: State, own: int, threads: int) -> sparse.csr_array:
    """Sparse τ for one set of a hard state, whose most probable blocks are that state's."""
    sweeper = _sweeper(model, state, np.concatenate(state.partition.blocks), None, threads)
    return sweeper.memberships(model.rows[own])


def settle(
    model: Model,
    partition: Partition,
    temperatures: Sequence[float],
    effort: Effort,
    is_awake: np.ndarray | None = None,
    has_twins: bool = False,
) -> Partition:
    """Sweep once at each temperature. No block is left empty, and ``is_awake`` is kept current."""
    if max(partition.n_blocks) == 1 or effort.is_late():
        return partition
    blocks = np.concatenate(partition.blocks)
    sweeper = _sweeper(model, model.count(partition), blocks, is_awake, effort.threads)
    for temperature in temperatures:
        moved = sweeper.sweep(temperature, effort.rng, has_twins, effort.is_late)
        if moved <= _STILL * model.size:
            break
    return Partition(tuple(blocks[rows] for rows in model.rows), partition.n_blocks)


def _sweeper(
    model: Model, state: State, blocks: np.ndarray, is_awake: np.ndarray | None, threads: int
) -> Sweeper:
    rules = [nested_rule(model.graph, state.tally, layer) for layer in range(len(model.layers))]
    is_awake = np.ones(model.size, bool) if is_awake is None else is_awake
    return Sweeper(model.graph, state.tally, blocks, is_awake, rules, threads)
