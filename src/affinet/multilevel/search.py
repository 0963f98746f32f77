"""The search over block counts. One procedure serves the plain and the multilevel model."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from affinet.multilevel import proposals
from affinet.multilevel.merging import Merger
from affinet.multilevel.model import Model, Partition, Solution
from affinet.multilevel.spectral import Embedding
from affinet.threads import each_result

# VEM runs until a sweep gains this much per node; contenders then run on to the finer figure.
_ROUGH, _FINE = 2e-4, 1e-6
# A rough fit this close to the best so far is a contender.
_CONTENTION = 3.0
# Smaller gains in the criterion are not worth another round.
_PROGRESS = 0.1
# Of solutions that differ by less, the first is kept.
_ROUNDING = 1e-8
# A climb that has stalled tries the neighbours of this many runners-up before it ends.
_RIVALS = 3


@dataclass(frozen=True)
class Effort:
    """What all the searches of one analysis share. Sequences run over the whole chain's levels."""

    criterion: str
    allowed: Sequence[range]
    alone: Sequence[Model]
    embeddings: Sequence[Embedding]
    rng: np.random.Generator
    threads: int
    tick: Callable[[], None]


@dataclass(frozen=True, eq=False)
class Visit:
    """The best fit seen at some block counts, without its bulky τ."""

    partition: Partition
    estimates: np.ndarray
    icl: float
    bic: float
    bound: float


class Search:
    """Keeps the best solution of one model, and improves it by splits and merges."""

    def __init__(self, model: Model, effort: Effort) -> None:
        self.model, self.effort = model, effort
        self.allowed = [effort.allowed[level] for level in model.levels]
        self.visits: dict[tuple[int, ...], Visit] = {}
        self.score = -math.inf
        self.best: Solution
        self._expanded: dict[tuple[int, ...], float] = {}
        self._tried: set[int] = set()

    def explore(self, starts: Iterable[Partition]) -> None:
        """Fit each start. All face the same score to beat, so threads cannot change the result."""
        fresh = [start for start in starts if self._is_new(start)]
        descend = functools.partial(self._descend, to_beat=self.score)
        for solutions in each_result(descend, fresh, self.effort.threads):
            for solution in solutions:
                self._record(solution)
            self.effort.tick()

    def climb(self) -> None:
        """Try the neighbours of the best solution and of its close rivals, until none is better."""
        while visit := self._next_to_expand():
            self._expanded[visit.partition.n_blocks] = self._value(visit)
            for level in range(len(self.allowed)):
                before, current = self.score, visit.partition
                self.explore(current.replace(level, new) for new in self._neighbours(visit, level))
                if self.score > before + _PROGRESS:
                    visit = self.visits[self.best.n_blocks]

    def _next_to_expand(self) -> Visit | None:
        """ICL is rugged where blocks are faint, so a rival may be close in either criterion."""
        for visit in sorted(self.visits.values(), key=self._value, reverse=True)[: 1 + _RIVALS]:
            value = self._value(visit)
            is_close = value > self.score - _CONTENTION or visit.bic > self.best.bic - _CONTENTION
            if (
                is_close
                and value > self._expanded.get(visit.partition.n_blocks, -math.inf) + _PROGRESS
            ):
                return visit
        return None

    def _neighbours(self, visit: Visit, level: int) -> Iterator[Partition]:
        effort, position, current = (
            self.effort,
            self.model.levels[level],
            visit.partition.level(level),
        )
        yield from proposals.merges(self.model.networks[level], current, visit.estimates[level])
        if self.allowed[level][-1] > 1:
            alone, embedding = effort.alone[position], effort.embeddings[position]
            yield from proposals.splits(alone, embedding, current, effort.rng, effort.threads)

    def _is_new(self, start: Partition) -> bool:
        key = hash((start.n_blocks, *(blocks.tobytes() for blocks in start.blocks)))
        known = key in self._tried
        self._tried.add(key)
        pairs = zip(start.n_blocks, self.allowed, strict=True)
        return not known and all(q >= allowed.start for q, allowed in pairs)

    def _descend(self, start: Partition, to_beat: float) -> list[Solution]:
        """Fit a start, then fit again for as long as dropping blocks looks worthwhile."""
        model, solutions = self.model, []
        following: Partition | None = start
        while following is not None:
            capped = tuple(map(min, following.n_blocks, (allowed[-1] for allowed in self.allowed)))
            # The bound is no lower than the likelihood at any one partition, so this suits ICL too.
            solution = model.fit(following, _ROUGH * model.size, to_beat + model.penalty(capped))
            if solution.n_blocks == capped:
                if (
                    solution.bic > to_beat - _CONTENTION
                    and self._value(solution) > to_beat - _CONTENTION
                ):
                    solution = model.resume(solution, _FINE * model.size)
                _ = solution.icl
                solutions.append(solution)
            following = self._without_surplus(solution, to_beat)
        return solutions

    def _without_surplus(self, solution: Solution, to_beat: float) -> Partition | None:
        """Merge the blocks that are too many or do not pay their penalty, if that could win."""
        model, n_blocks, bound = self.model, list(solution.n_blocks), solution.bounds[-1]
        partition = solution.partition
        for level, allowed in enumerate(self.allowed):
            merger = Merger(solution.estimates[level], n_blocks[level], model.networks[level])
            while merger.n_blocks > allowed.start:
                pair, before = merger.cheapest(), model.penalty(n_blocks)
                fewer = [q - (other == level) for other, q in enumerate(n_blocks)]
                if merger.n_blocks in allowed and merger.losses[pair] > before - model.penalty(
                    fewer
                ):
                    break
                bound -= merger.losses[pair]
                merger.merge(*pair)
                n_blocks = fewer
            if merger.n_blocks < solution.n_blocks[level]:
                blocks = merger.target[partition.blocks[level]]
                partition = partition.replace(level, Partition.of(blocks, merger.n_blocks))
        if partition is solution.partition:
            return None
        return partition if bound - model.penalty(n_blocks) > to_beat + _PROGRESS else None

    def _value(self, fit: Solution | Visit) -> float:
        return fit.icl if self.effort.criterion == "icl" else fit.bic

    def _record(self, solution: Solution) -> None:
        value, earlier = self._value(solution), self.visits.get(solution.n_blocks)
        if earlier is None or value > self._value(earlier) + _ROUNDING:
            self.visits[solution.n_blocks] = Visit(
                solution.partition,
                solution.estimates,
                solution.icl,
                solution.bic,
                float(solution.bounds[-1]),
            )
        if value > self.score + _ROUNDING:
            self.best, self.score = solution, value
