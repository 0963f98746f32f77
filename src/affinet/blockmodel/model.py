"""A model of some networks and their affiliations, and the states that a search passes through."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import entr

from affinet._numerics.rows import aligned_zeros, padded
from affinet.blockmodel import vem
from affinet.blockmodel.degrees import degree_evidence
from affinet.blockmodel.families import BERNOULLI, NEGLIGIBLE, NORMAL
from affinet.blockmodel.graph import EXPOSURE, TOTAL, pack
from affinet.blockmodel.merging import Rule
from affinet.blockmodel.partition import BLOCK, Memberships, Partition, spread, stable_order
from affinet.blockmodel.structure import Layer, Relation
from affinet.blockmodel.tally import Tally, count, likelihood_of, no_smoothing

# A start is blurred a little: EM could never leave a probability of exactly zero.
_BLUR = 0.05


@dataclass(frozen=True, eq=False)
class State:
    """Blocks and their statistics. A soft state has τ, and its partition is τ's most probable."""

    partition: Partition
    tally: Tally
    probabilities: np.ndarray | None = None
    entropy: float = 0.0


class Model:
    """Consecutive levels of a chain, cut off from the rest, or one two-mode network.

    ``affiliations[l]`` leads up from layer l. The top layer's may lead out of the model, and then
    only says who is whose colleague.
    """

    def __init__(self, layers: Sequence[Layer], affiliations: Sequence[Relation | None]) -> None:
        self.layers, self.affiliations = tuple(layers), tuple(affiliations)
        self.graph = pack(layers, affiliations)
        first = self.graph.first.tolist()
        self.size, self.rows = first[-1], list(itertools.starmap(slice, itertools.pairwise(first)))
        # By layer, its node sets; and by set, its layer.
        self.sets = [range(at, at + len(layer.sizes)) for at, layer in enumerate(layers)]
        self.layer_of = [at for at, sets in enumerate(self.sets) for _ in sets]
        self.constant = sum(layer.constant for layer in layers)
        self.unsmoothed = no_smoothing(self.graph)
        self.sides = [self.side(at, layer.counts.family) for at, layer in enumerate(layers)]
        self._penalties: dict[tuple[int, ...], float] = {}

    @cached_property
    def uncorrected(self) -> "Model":
        """The slides' model of the same data."""
        layers = tuple(layer.uncorrected or layer for layer in self.layers)
        return self if layers == self.layers else Model(layers, self.affiliations)

    def side(self, layer: int, family: int) -> int:
        """The number of the rows' side, in the layer's relation of this family."""
        sides = self.graph.sides[["layer", "family", "leads"]].tolist()
        return int(sides.index((layer, family, True)))

    def degrees(self, own: int) -> np.ndarray:
        layer = self.layer_of[own]
        return self.layers[layer].degrees[own - layer]

    def penalty(self, n_blocks: Sequence[int]) -> float:
        """Half of each parameter count, times the log of the observations that inform it."""
        key = tuple(n_blocks)
        if key not in self._penalties:
            self._penalties[key] = (self._of_ties(key) + self._of_shares(key)) / 2
        return self._penalties[key]

    def _of_ties(self, n_blocks: tuple[int, ...]) -> float:
        total = 0.0
        for layer, sets in zip(self.layers, self.sets, strict=True):
            q, r, relation = n_blocks[sets[0]], n_blocks[sets[-1]], layer.counts
            cells = q * (q + 1) / 2 if relation.symmetric else q * r
            total += cells * _log(layer.dyads)
            if len(layer.relations) > 1:
                total += cells * _log(layer.ties)
            if relation.corrected:
                rows, columns = layer.network.ties.shape
                total += (rows - q) * _log(columns)
                total += 0 if relation.symmetric else (columns - r) * _log(rows)
        return total

    def _of_shares(self, n_blocks: tuple[int, ...]) -> float:
        total = 0.0
        for own, (unaffiliated, affiliated) in enumerate(self._group_sizes):
            columns = n_blocks[own + 1] if own + 1 < len(self.layers) else 1
            total += (n_blocks[own] - 1) * (columns * _log(affiliated) + _log(unaffiliated))
        return total

    @cached_property
    def _group_sizes(self) -> list[list[int]]:
        return [np.bincount(self.graph.group[rows], minlength=2).tolist() for rows in self.rows]

    @cached_property
    def densities(self) -> list[float]:
        """By layer: the centre of the connectivity's prior."""
        found = []
        for layer in self.layers:
            relation = layer.counts
            exposure = relation.reach(0, np.ones(layer.sizes[-1])).sum() / (1 + relation.symmetric)
            found.append(
                (layer.ties + 0.5)
                / (max(exposure, 0) + (relation.family == BERNOULLI) + NEGLIGIBLE)
            )
        return found

    @cached_property
    def evidence_constant(self) -> float:
        """With the cost of what the priors take as known: the degrees, or the number of ties."""
        known = (
            degree_evidence(layer)
            if layer.counts.corrected
            else -math.log((layer.ties + 1) * (layer.ties + 2))
            for layer in self.layers
        )
        # Each layer is as likely to be degree-corrected as not.
        return self.constant + sum(known) - len(self.layers) * math.log(2)

    def count(self, partition: Partition) -> State:
        blocks = np.concatenate(partition.blocks)
        return State(partition, count(self.graph, blocks, partition.n_blocks))

    def in_stable_order(self, partition: Partition) -> Partition:
        parts = [
            Partition.of(np.argsort(stable_order(self.degrees(own), blocks, q))[blocks], q)
            for own, (blocks, q) in enumerate(
                zip(partition.blocks, partition.n_blocks, strict=True)
            )
        ]
        return Partition.join(parts)

    def bound(self, state: State) -> float:
        """The variational bound. At a hard state, the complete log-likelihood at its maximum."""
        return (
            likelihood_of(self.graph, state.tally, self.unsmoothed) + state.entropy + self.constant
        )

    def icl(self, partition: Partition) -> float:
        return self.bound(self.count(partition)) - self.penalty(partition.n_blocks)

    def fitted_rule(self, tally: Tally, layer: int) -> Rule:
        """Merges by the likelihood, at the variance that these blocks leave in the ties' values."""
        if len(self.layers[layer].relations) == 1:
            return Rule(layer, False)
        cells = tally.cells[self.side(layer, NORMAL)]
        explained = (cells[TOTAL] ** 2 / cells[EXPOSURE].clip(1e-6)).sum()
        return Rule(layer, False, 1 / max(1 - explained / max(cells[EXPOSURE].sum(), 1), 1e-3))

    def residuals(self, partition: Partition) -> np.ndarray:
        """What a model of one layer leaves unexplained of each node's ties."""
        probabilities = self.spread(partition, 0.0)
        return vem.residuals(self.graph, partition.n_blocks, probabilities, self.unsmoothed)

    def spread(self, partition: Partition, blur: float = _BLUR) -> np.ndarray:
        probabilities = aligned_zeros(self.size, padded(max(partition.n_blocks)))
        for rows, blocks, q in zip(self.rows, partition.blocks, partition.n_blocks, strict=True):
            spread(probabilities[rows], blocks, q, blur)
        return probabilities

    def run(
        self,
        n_blocks: tuple[int, ...],
        probabilities: np.ndarray,
        tolerance: float,
        needed: float = -math.inf,
        is_late: Callable[[], bool] = bool,
    ) -> tuple[State, np.ndarray, bool]:
        """Plain VEM on τ, in place. Also returns its bounds, and whether they settled."""
        run = vem.maximize_bound(
            self.graph,
            n_blocks,
            probabilities,
            self.unsmoothed,
            tolerance * self.size,
            needed - self.constant,
            is_late=is_late,
        )
        return self.state_of(run, probabilities), run.bounds + self.constant, run.converged

    def state_at(self, members: Memberships) -> State:
        """The soft state of a one-set model at this τ."""
        probabilities = aligned_zeros(self.size, padded(members.n_blocks))
        probabilities[:, : members.n_blocks] = members.dense()
        counts = (members.n_blocks,)
        run = vem.maximize_bound(
            self.graph, counts, probabilities, self.unsmoothed, 0.0, most_sweeps=0
        )
        return self.state_of(run._replace(entropy=float(entr(probabilities).sum())), probabilities)

    def state_of(self, run: vem.Run, probabilities: np.ndarray) -> State:
        modes = probabilities.argmax(axis=1).astype(BLOCK)
        blocks = tuple(modes[rows] for rows in self.rows)
        partition = Partition(blocks, tuple(run.tally.n_blocks.tolist()))
        return State(partition, run.tally, probabilities, run.entropy)


def _log(count: float) -> float:
    return math.log(max(count, 1))
