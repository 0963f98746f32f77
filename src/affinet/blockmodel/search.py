"""The search over block counts. One procedure serves the plain and the multilevel model."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from affinet._numerics.threads import each_result
from affinet.blockmodel import proposals
from affinet.blockmodel.merging import Merger
from affinet.blockmodel.model import Model, Outline, Partition, Solution
from affinet.blockmodel.spectral import Embedding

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
# Asked for more blocks than the data hold, ICL would leave some empty. That is the last resort.
_EMPTY_BLOCK = 1e6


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


class Search:
    """Keeps the best solution of one model, and improves it by splits and merges.

    ``visits`` has the best fit seen at each set of block counts.
    """

    def __init__(self, model: Model, effort: Effort) -> None:
        self.model, self.effort = model, effort
        self.allowed = [effort.allowed[level] for level in model.levels]
        self.visits: dict[tuple[int, ...], Outline] = {}
        self.solution: Solution
        self._score = -math.inf
        self._expanded: dict[tuple[int, ...], float] = {}
        self._tried: set[int] = set()

    @property
    def best(self) -> Outline:
        return self.solution.outline

    def explore(self, starts: Iterable[Partition]) -> None:
        """Fit each start. All face the same score to beat, so threads cannot change the result."""
        fresh = list(filter(self._is_worth_trying, starts))
        descend = functools.partial(self._descend, to_beat=self._score)
        for solutions in each_result(descend, fresh, self.effort.threads):
            for solution in solutions:
                self._record(solution)
            self.effort.tick()

    def climb(self) -> None:
        """Try the neighbours of the best solution and of its close rivals, until none is better."""
        while fit := self._next_to_expand():
            self._expanded[fit.n_blocks] = self._score_of(fit)
            for level in range(len(self.allowed)):
                before = self._score
                self.explore(
                    fit.partition.replace(level, new) for new in self._neighbours(fit, level)
                )
                if self._score > before + _PROGRESS:
                    fit = self.best

    def _next_to_expand(self) -> Outline | None:
        """ICL is rugged where blocks are faint, so a rival may be close in either criterion."""
        for fit in sorted(self.visits.values(), key=self._score_of, reverse=True)[: 1 + _RIVALS]:
            score = self._score_of(fit)
            is_close = max(score - self._score, fit.bic - self.best.bic) > -_CONTENTION
            if is_close and score > self._expanded.get(fit.n_blocks, -math.inf) + _PROGRESS:
                return fit
        return None

    def _neighbours(self, fit: Outline, level: int) -> Iterator[Partition]:
        effort, position = self.effort, self.model.levels[level]
        current = fit.partition.level(level)
        yield from proposals.merges(self.model.networks[level], current, fit.estimates[level])
        if self.allowed[level][-1] > 1:
            alone, embedding = effort.alone[position], effort.embeddings[position]
            yield from proposals.splits(alone, embedding, current, effort.rng, effort.threads)

    def _is_worth_trying(self, start: Partition) -> bool:
        """Too many blocks are no obstacle: a split and then a merge is a useful move."""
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
            # The bound exceeds the likelihood at Ẑ, so a bound too low for BIC is too low for ICL.
            solution = model.fit(following, _ROUGH * model.size, to_beat + model.penalty(capped))
            if following.n_blocks == capped:
                if self._score_of(solution.outline) > to_beat - _CONTENTION:
                    solution = model.resume(solution, _FINE * model.size)
                solutions.append(solution)
            following = self._without_surplus(solution.outline, to_beat)
        return solutions

    def _without_surplus(self, fit: Outline, to_beat: float) -> Partition | None:
        """Merge the blocks that are too many or do not pay their penalty, if that could win."""
        model, partition, n_blocks, bound = self.model, fit.partition, list(fit.n_blocks), fit.bound
        for level, allowed in enumerate(self.allowed):
            merger = Merger(fit.estimates[level], n_blocks[level], model.networks[level])
            while merger.n_blocks > allowed.start:
                fewer = [q - (other == level) for other, q in enumerate(n_blocks)]
                pair, saving = merger.cheapest(), model.penalty(n_blocks) - model.penalty(fewer)
                if merger.n_blocks in allowed and merger.losses[pair] > saving:
                    break
                n_blocks, bound = fewer, bound - merger.losses[pair]
                merger.merge(*pair)
            if merger.n_blocks < fit.n_blocks[level]:
                blocks = merger.target[partition.blocks[level]]
                partition = partition.replace(level, Partition.of(blocks, merger.n_blocks))
        could_win = bound - model.penalty(n_blocks) > to_beat + _PROGRESS
        return partition if could_win and partition is not fit.partition else None

    def _score_of(self, fit: Outline) -> float:
        return getattr(fit, self.effort.criterion) - _EMPTY_BLOCK * fit.empty_blocks

    def _record(self, solution: Solution) -> None:
        fit = solution.outline
        score, earlier = self._score_of(fit), self.visits.get(fit.n_blocks)
        if earlier is None or score > self._score_of(earlier) + _ROUNDING:
            self.visits[fit.n_blocks] = fit
        if score > self._score + _ROUNDING:
            self.solution, self._score = solution, score
