"""The search on soft fits: VEM from each start, and then from splits and merges of the best."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from affinet._numerics.threads import each_result
from affinet.blockmodel.criteria import Solution
from affinet.blockmodel.hierarchy import agglomerate, limits_of
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.search.proposals import Proposer
from affinet.blockmodel.tally import Tally

# Beyond this many blocks, a fit's neighbours would cost too much to try.
MOST_CLIMBED = 64
# VEM runs until a sweep gains this much for each node. Only contenders are refined.
ROUGH = 2e-4
# Smaller gains in the criterion are not worth another round.
_PROGRESS = 0.1
# Of solutions that differ by less, the first is kept. A soft one may beat a hard one by less.
_ROUNDING, _HARD_HANDICAP = 1e-8, 0.01
# A climb that has stalled tries the neighbours of this many close runners-up before it ends.
_RIVALS, _CLOSE = 3, 3.0
# Asked for more blocks than the data hold, a fit would leave some empty. That is the last resort.
_EMPTY_BLOCK = 1e6


@dataclass(frozen=True, eq=False)
class Visit:
    """A solution without its bulky τ. The search compares ``rank``: its score, less handicaps."""

    model: Model
    partition: Partition
    tally: Tally | None
    score: float
    soft_score: float
    bound: float
    rank: float

    @classmethod
    def of(cls, solution: Solution) -> "Visit":
        state = solution.state
        handicap = _EMPTY_BLOCK * state.partition.empty_blocks()
        handicap += _HARD_HANDICAP * (state.probabilities is None)
        return cls(
            solution.model,
            state.partition,
            state.tally if max(solution.n_blocks) <= MOST_CLIMBED else None,
            solution.score,
            solution.soft_score,
            solution.bound,
            solution.score - handicap,
        )


class Search:
    """Keeps the best solution of one model. ``visits`` has the best at each set of block counts."""

    def __init__(self, model: Model, proposers: Sequence[Proposer], effort: Effort) -> None:
        self.model, self.proposers, self.effort = model, proposers, effort
        self.allowed = [allowed for proposer in proposers for allowed in proposer.allowed]
        self._limits = limits_of(self.allowed)
        self.visits: dict[tuple[int, ...], Visit] = {}
        self.solution: Solution
        self.best: Visit
        self._expanded: dict[tuple[int, ...], float] = {}
        self._tried: set[int] = set()

    def offer(self, solution: Solution, visit: Visit | None = None) -> None:
        visit = visit or Visit.of(solution)
        earlier = self.visits.get(solution.n_blocks)
        if not self.visits or visit.rank > self.best.rank + _ROUNDING:
            self.solution, self.best = solution, visit
        if earlier is None or visit is self.best or visit.rank > earlier.rank + _ROUNDING:
            self.visits[solution.n_blocks] = visit

    def explore(self, starts: Iterable[Partition]) -> None:
        """Fit each start. All face the same score to beat, so threads cannot change the result."""
        if self.visits and self.effort.is_late():
            return
        fresh = list(filter(self._is_worth_trying, starts))
        best = self.best if self.visits else None
        descend = functools.partial(self._descend, best=best, visits=self.visits.copy())
        for found in each_result(descend, fresh, self.effort.threads):
            for solution, visit in found:
                self.offer(solution, visit)
            self.effort.tick()

    def climb(self, most_blocks: int = MOST_CLIMBED) -> None:
        """Try the neighbours of the best solution and of its close rivals, until none is better."""
        while max(self.best.partition.n_blocks) <= most_blocks and (fit := self._next_to_expand()):
            self._expanded[fit.partition.n_blocks] = fit.rank
            for own in range(len(self.allowed)):
                if self.effort.is_late():
                    return
                before = self.best.rank
                self.explore(self._neighbours(fit, own))
                if self.best.rank > before + _PROGRESS:
                    fit = self.best

    def _next_to_expand(self) -> Visit | None:
        """ICL is rugged where blocks are faint, so a rival may be close in either score."""
        for fit in sorted(self.visits.values(), key=lambda visit: -visit.rank)[: 1 + _RIVALS]:
            is_close = (
                max(fit.rank - self.best.rank, fit.soft_score - self.best.soft_score) > -_CLOSE
            )
            expanded = self._expanded.get(fit.partition.n_blocks, -math.inf)
            if is_close and fit.rank > expanded + _PROGRESS:
                return fit
        return None

    def _neighbours(self, fit: Visit, own: int) -> Iterator[Partition]:
        if fit.tally is None:
            return
        model, layer = self.model, self.model.layer_of[own]
        proposer, sets = self.proposers[layer], model.sets[layer]
        yield from proposer.merges(model, fit.tally, fit.partition, own)
        if self.allowed[own][-1] > 1:
            for split in proposer.splits(fit.partition.part(sets), own - sets.start):
                yield fit.partition.replace(sets.start, split)

    def _is_worth_trying(self, start: Partition) -> bool:
        """Too many blocks are no obstacle: a split and then a merge is a useful move."""
        key = hash((start.n_blocks, *(blocks.tobytes() for blocks in start.blocks)))
        known = key in self._tried
        self._tried.add(key)
        pairs = zip(start.n_blocks, self.allowed, strict=True)
        return not known and all(q >= allowed.start for q, allowed in pairs)

    def _descend(
        self, start: Partition, best: Visit | None, visits: dict[tuple[int, ...], Visit]
    ) -> list[tuple[Solution, Visit]]:
        """Fit a start, then fit again for as long as dropping blocks looks worthwhile."""
        model, criterion, is_late = self.model, self.effort.criterion, self.effort.is_late
        found: list[tuple[Solution, Visit]] = []
        following: Partition | None = start
        while following is not None and not ((best or found) and is_late()):
            counts = following.n_blocks
            capped = tuple(map(min, counts, (allowed[-1] for allowed in self.allowed)))
            needed = self._needed(best, capped)
            state, trace, converged = model.run(
                counts, model.spread(following), ROUGH, needed, is_late
            )
            tally, partition, bound = state.tally, state.partition, float(trace[-1])
            if counts == capped and not self._is_outdone(bound, visits.get(counts), best):
                solution = criterion.judge(model, state, trace, converged)
                visit = Visit.of(solution)
                if best is None or visit.rank > best.rank - criterion.contention:
                    solution = criterion.refine(solution, is_late)
                    visit = Visit.of(solution)
                    tally, partition, bound = solution.state.tally, visit.partition, visit.bound
                found.append((solution, visit))
            following = self._without_surplus(partition, tally, bound, best)
        return found

    def _is_outdone(self, bound: float, earlier: Visit | None, best: Visit | None) -> bool:
        """Whether a fit trails a loser with the same block counts, so that scoring it is futile."""
        if earlier is None or best is None or bound > earlier.bound:
            return False
        likely = earlier.soft_score + bound - earlier.bound
        return likely < best.rank - self.effort.criterion.contention

    def _needed(self, best: Visit | None, n_blocks: Sequence[int]) -> float:
        if best is None or best.rank < best.score - 1:
            return -math.inf
        counts = best.partition.n_blocks
        return self.effort.criterion.needed(self.model, n_blocks, counts, best.score, best.bound)

    def _without_surplus(
        self, partition: Partition, tally: Tally, bound: float, best: Visit | None
    ) -> Partition | None:
        """Merge the blocks that are too many or do not pay their penalty, if that could win."""
        model, n_blocks, taken = self.model, list(partition.n_blocks), []
        for layer, sets in enumerate(model.sets):
            if n_blocks[sets[0]] == n_blocks[sets[-1]] == 1:
                continue
            tree = agglomerate(model.graph, tally, model.fitted_rule(tally, layer), self._limits)
            for merge, gain in zip(tree.merges.tolist(), tree.gains.tolist(), strict=True):
                own = merge[0]
                fewer = [q - (other == own) for other, q in enumerate(n_blocks)]
                saving = model.penalty(n_blocks) - model.penalty(fewer)
                if (
                    n_blocks[own] in self.allowed[own]
                    and -gain > self.effort.criterion.harshness * saving
                ):
                    break
                n_blocks, bound = fewer, bound + gain
                taken.append(merge)
        if taken and bound > self._needed(best, n_blocks) + _PROGRESS:
            return partition.merged(np.array(taken))
        return None
