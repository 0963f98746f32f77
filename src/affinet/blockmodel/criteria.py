"""The criteria that choose between states. Larger is better."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from affinet._numerics.rows import aligned_zeros
from affinet.blockmodel import vem
from affinet.blockmodel.evidence.repeats import without_repeats
from affinet.blockmodel.evidence.shares import (
    Mixing,
    colleague_fields,
    mixing_evidence,
    unaffiliated_evidence,
)
from affinet.blockmodel.evidence.ties import tie_evidence
from affinet.blockmodel.graph import AFFILIATED, EXPOSURE, NO_LAYER, TOTAL, UNAFFILIATED
from affinet.blockmodel.hierarchy import Tree
from affinet.blockmodel.model import Model, State
from affinet.blockmodel.partition import Memberships, Partition
from affinet.blockmodel.tally import BY_FIELD, BY_PROPORTIONS, Smoothing

# A contender's VEM runs until a sweep gains this little for each node.
_FINE = 1e-6
# The evidence learns its priors again until a round gains less than this, and this for each node.
_SETTLED, _SETTLED_PER_NODE, _MOST_ROUNDS = 0.1, 2e-4, 30


@dataclass(frozen=True, eq=False)
class Priors:
    """What the evidence learnt from a state. ``trees`` has each layer's, where nesting won."""

    smoothing: Smoothing
    mixings: tuple[Mixing | None, ...]
    trees: tuple[Tree | None, ...]


@dataclass(frozen=True, eq=False)
class Solution:
    """A state, its score, and the variational bound on the log-likelihood there.

    ``soft_score`` does not depend on Ẑ, which makes it smoother. ``trace`` is of what the last
    steps maximized. Levels that were only scored together have their own solutions as ``parts``.
    """

    model: Model
    state: State
    score: float
    soft_score: float
    bound: float
    trace: np.ndarray
    converged: bool = True
    priors: Priors | None = None
    parts: tuple["Solution", ...] = ()

    @property
    def n_blocks(self) -> tuple[int, ...]:
        return self.state.partition.n_blocks

    def memberships(self, own: int) -> Memberships:
        return (
            self.parts[own].memberships(0)
            if self.parts
            else _memberships(self.model, self.state, own)
        )


class Criterion(ABC):
    name: ClassVar[str]
    # A rough fit this close to the best so far is worth refining.
    contention: ClassVar[float]
    # Blocks are offered for merging if they gain less than this share of ICL's penalty.
    harshness: ClassVar[float]

    @abstractmethod
    def judge(self, model: Model, state: State, trace: np.ndarray, converged: bool) -> Solution:
        """Score a state whose last bound ends ``trace``."""

    @abstractmethod
    def refine(self, rough: Solution, is_late: Callable[[], bool]) -> Solution:
        """Take a soft solution further. The old one is spent."""

    @abstractmethod
    def needed(
        self, model: Model, n_blocks: Sequence[int], best: Sequence[int], score: float, bound: float
    ) -> float:
        """The bound that ``n_blocks`` need, to beat a fit with these counts, score and bound."""

    def judge_as_is(self, model: Model, state: State) -> Solution:
        return self.judge(model, state, np.array([model.bound(state)]), True)


class BIC(Criterion):
    """The variational bound, less the slides' penalty."""

    name, contention, harshness = "bic", 3.0, 1.0

    def judge(self, model: Model, state: State, trace: np.ndarray, converged: bool) -> Solution:
        bound = float(trace[-1])
        score = bound - model.penalty(state.partition.n_blocks)
        return Solution(model, state, score, score, bound, trace, converged)

    def refine(self, rough: Solution, is_late: Callable[[], bool]) -> Solution:
        model, probabilities = rough.model, rough.state.probabilities
        assert probabilities is not None
        if is_late():
            return rough
        state, trace, converged = model.run(rough.n_blocks, probabilities, _FINE, is_late=is_late)
        return self.judge(model, state, np.concatenate([rough.trace, trace]), converged)

    def needed(
        self, model: Model, n_blocks: Sequence[int], best: Sequence[int], score: float, bound: float
    ) -> float:
        return score + model.penalty(n_blocks)


class ICL(BIC):
    """The complete log-likelihood at Ẑ, which the bound exceeds, less the same penalty."""

    name = "icl"

    def judge(self, model: Model, state: State, trace: np.ndarray, converged: bool) -> Solution:
        bound, partition = float(trace[-1]), state.partition
        soft_score = bound - model.penalty(partition.n_blocks)
        return Solution(model, state, model.icl(partition), soft_score, bound, trace, converged)


class Evidence(Criterion):
    """A lower bound on the log marginal likelihood, with every parameter integrated out."""

    name, contention, harshness = "evidence", 5.0, 0.5

    def judge(self, model: Model, state: State, trace: np.ndarray, converged: bool) -> Solution:
        graph, tally = model.graph, state.tally
        learnt = Smoothing(*(part.copy() for part in model.unsmoothed))
        ties = [tie_evidence(graph, tally, *layer, learnt) for layer in enumerate(model.densities)]
        score = model.evidence_constant + state.entropy + sum(part.value for part in ties)
        memberships = [_memberships(model, state, own) for own in range(len(model.rows))]
        for layer, sets in enumerate(model.sets):
            ends = memberships[sets[0]], memberships[sets[-1]]
            score += without_repeats(model, tally, layer, *ends)
        for own, members in enumerate(memberships):
            found, learnt.shares[own, UNAFFILIATED] = unaffiliated_evidence(
                tally.members[own, UNAFFILIATED], members
            )
            score += found
        mixings = _mixings(model, memberships)
        score += _sum(mixings)
        priors = Priors(learnt, mixings, tuple(part.tree for part in ties))
        bound = float(trace[-1])
        return Solution(model, state, score, score, bound, np.array([score]), converged, priors)

    def refine(self, rough: Solution, is_late: Callable[[], bool]) -> Solution:
        """Alternate between learning the priors, and EM under them."""
        best, trace, model = rough, [rough.score], rough.model
        enough = _SETTLED + _SETTLED_PER_NODE * model.size
        for _ in range(_MOST_ROUNDS):
            if is_late() or max(best.n_blocks) == 1:
                break
            state = _under_priors(best, enough, is_late)
            found = self.judge_as_is(model, state)
            if found.score > best.score:
                best = found
                trace.append(found.score)
            if found is not best or trace[-1] - trace[-2] < enough * 5:
                break
        return replace(best, trace=np.array(trace))

    def needed(
        self, model: Model, n_blocks: Sequence[int], best: Sequence[int], score: float, bound: float
    ) -> float:
        """Blocks cost something, but less than under ICL."""
        return bound - max(model.penalty(best) - model.penalty(n_blocks), 0)

    def together(self, model: Model, parts: Sequence[Solution]) -> Solution:
        """The levels just as they were fitted alone, under the model that joins them."""
        state = model.count(Partition.join([part.state.partition for part in parts]))
        mixings = _mixings(model, [part.memberships(0) for part in parts])
        score = _sum(mixings) + sum(part.score - _sum(_priors(part).mixings) for part in parts)
        priors = Priors(model.unsmoothed, mixings, tuple(_priors(p).trees[0] for p in parts))
        converged = all(part.converged for part in parts)
        trace, bound = np.array([score]), model.bound(state)
        return Solution(model, state, score, score, bound, trace, converged, priors, tuple(parts))


CRITERIA = {criterion.name: criterion for criterion in (Evidence(), ICL(), BIC())}


def _priors(solution: Solution) -> Priors:
    assert solution.priors is not None
    return solution.priors


def _memberships(model: Model, state: State, own: int) -> Memberships:
    n_blocks = state.partition.n_blocks[own]
    if state.probabilities is None:
        return Memberships.hard(state.partition.blocks[own], n_blocks)
    return Memberships.soft(state.probabilities[model.rows[own]], n_blocks)


def _mixings(model: Model, memberships: Sequence[Memberships]) -> tuple[Mixing | None, ...]:
    above = [*memberships[1 : len(model.layers)], None]
    return tuple(
        mixing_evidence(affiliation.totals, members, hosts) if affiliation else None
        for affiliation, members, hosts in zip(model.affiliations, memberships, above, strict=False)
    )


def _sum(mixings: Sequence[Mixing | None]) -> float:
    return sum(mixing.value for mixing in mixings if mixing)


def _under_priors(solution: Solution, tolerance: float, is_late: Callable[[], bool]) -> State:
    """EM from a copy of τ. The colleague effect enters as a field, which one sweep outdates."""
    model, priors, before = solution.model, _priors(solution), solution.state.probabilities
    assert before is not None
    smoothing, field, sides = priors.smoothing, np.empty((0, 0)), model.graph.sides
    for own, (affiliation, mixing) in enumerate(
        zip(model.affiliations, priors.mixings, strict=True)
    ):
        if affiliation is None or mixing is None:
            continue
        q, is_linked = solution.n_blocks[own], len(mixing.columns) > 1
        link = (sides["layer"] == NO_LAYER) & (sides["own"] == own) & sides["leads"]
        smoothing.cells[link, :, TOTAL] = smoothing.shares[own, AFFILIATED] = mixing.weight
        smoothing.cells[link, :, EXPOSURE] = q * mixing.weight
        if mixing.concentration < math.inf:
            smoothing.source[own] = BY_FIELD
            field = field if len(field) else aligned_zeros(*before.shape)
            hosts = before[model.rows[own + 1]] if is_linked else None
            for_members, for_hosts = colleague_fields(
                affiliation.totals.by_row, before[model.rows[own], :q], hosts, mixing
            )
            field[model.rows[own], :q] += for_members
            if is_linked:
                field[model.rows[own + 1], : for_hosts.shape[1]] += for_hosts
        elif not is_linked:
            smoothing.source[own] = BY_PROPORTIONS
    probabilities = aligned_zeros(*before.shape)
    probabilities[:] = before
    run = vem.maximize_bound(
        model.graph,
        solution.n_blocks,
        probabilities,
        smoothing,
        tolerance / 10,
        field=field,
        most_sweeps=2 if len(field) else vem.MAX_SWEEPS,
        is_late=is_late,
    )
    return model.state_of(run, probabilities)
