"""One Markov chain, as Python sees it: start it, advance it, and read its record."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affinet._numerics.lanes import LANES, aligned_zeros
from affinet.manet.priors import Priors
from affinet.manet.sampler.allocation import Allocation, Heirs, Tally, new_allocation, new_tally
from affinet.manet.sampler.attendance import Conjugate, Slice
from affinet.manet.sampler.cells import ABSENT, ATTENDED, Grouping
from affinet.manet.sampler.hamiltonian import Hamiltonian
from affinet.manet.sampler.latent_normals import LatentNormals
from affinet.manet.sampler.record import clear_record, new_record
from affinet.manet.sampler.regression import new_arrows, new_regression
from affinet.manet.sampler.streams import uniform_streams
from affinet.manet.sampler.sweep import Parents, run_sweeps
from affinet.manet.sampler.tempering import RUNGS, SWEEPS_PER_EXCHANGE, SWEEPS_PER_ITERATION, Ladder


@dataclass(frozen=True, eq=False)
class Target:
    """What all chains of a fit sample, and with which sampler."""

    grouping: Grouping
    heirs: Heirs
    priors: Priors
    combine: str
    sampler: str

    @property
    def n_clusters(self) -> int:
        return len(self.heirs.alone)

    @property
    def n_parameters(self) -> int:
        """Of each parent."""
        design = self.grouping.design
        return len(design.names) if design else self.grouping.cells.n_classes

    @cached_property
    def crowd(self) -> np.ndarray:
        """The share of actors at each event, kept away from 0 and 1."""
        totals = self.grouping.cells.outcomes.sum(axis=0) + 1
        return totals[ATTENDED] / totals.sum(axis=0)

    @cached_property
    def activity(self) -> np.ndarray:
        """A cumulative distribution over actors that favours those who attend most."""
        attended = self.grouping.cells.outcomes[:, ABSENT if self.combine == "max" else ATTENDED]
        totals = np.cumsum(attended.sum(axis=1) + 0.01)
        return totals / totals[-1]


class Position(NamedTuple):
    """Where a chain is. Allocations are no part of it, since each sweep draws them first."""

    weights: np.ndarray
    values: np.ndarray


class Replica(NamedTuple):
    """One state of the sampler. A tempered chain has several."""

    allocation: Allocation
    tally: Tally
    parents: Parents


class Chain:
    """A chain runs in stages, such as a pilot. Each stage has its own burn-in and sums."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng
        self.cells = target.grouping.cells
        self.streams = uniform_streams(rng)
        self.replicas = [self._new_replica(tempered=False)]
        self.record = new_record(target.heirs, len(self.cells.idle))
        self.ladder = Ladder(1)
        self.pace = 1  # sweeps per iteration
        self.sweep = self.burn_in = 0  # within the stage
        self.tuned = 0  # sweeps of tuning in earlier stages, since the last move

    def _new_replica(self, tempered: bool) -> Replica:
        return Replica(
            new_allocation(self.cells, self.target.heirs),
            new_tally(self.cells, self.target.heirs),
            _new_parents(self.target, self.streams, tempered),
        )

    def temper(self) -> None:
        """Add replicas on lower powers of the likelihood, all starting where the chain is."""
        position = self.position()
        self.replicas = [self._new_replica(tempered=True) for _ in range(RUNGS)]
        self.ladder, self.pace = Ladder(RUNGS), SWEEPS_PER_ITERATION
        self.move_to(position)

    def random_position(self) -> Position:
        shape, allowed = self.replicas[0].parents.values.shape, self.target.heirs.concentration > 0
        weights = allowed / allowed.sum()
        design, n_events = self.target.grouping.design, self.cells.n_classes
        if design and design.n_intercepts == 1:
            return Position(weights, self.rng.normal(0, 0.3, shape))
        # With a parameter per event, each parent starts halfway between the crowd and one actor.
        actors = np.searchsorted(self.target.activity, self.rng.random(shape[0]))
        chances = (self.target.crowd + self.cells.outcomes[actors, ATTENDED]) / 2
        if design is None:
            return Position(weights, chances)
        coefficients = np.zeros(shape)
        # The logit over 1.7 is close to the probit.
        coefficients[:, :n_events] = np.log(chances / (1 - chances))[:, :n_events] / 1.7
        return Position(weights, coefficients)

    def position(self) -> Position:
        allocation, _, parents = self.replicas[self.ladder.replicas[0]]
        return Position(allocation.weights[: len(allocation.sizes)].copy(), parents.values.copy())

    def move_to(self, position: Position) -> None:
        """Jump, and start tuning afresh: what suited the old position may not suit this one."""
        self.sweep = self.tuned = 0
        for allocation, _, parents in self.replicas:
            allocation.weights[: len(position.weights)] = position.weights
            parents.values[:] = position.values

    def begin(self, burn_in: int, thin: int = 1) -> None:
        """Open a stage. Its burn-in carries on the tuning of the stages before it."""
        clear_record(self.record)
        self.tuned += min(self.sweep, self.burn_in)
        self.sweep, self.burn_in, self.thin = 0, burn_in * self.pace, thin * self.pace

    def keep_draws(self, reference: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
        """From now on, match labels to the reference and write the draws into these arrays."""
        self.record = self.record._replace(reference=reference, weights=weights, values=values)

    def advance(self, iterations: int) -> None:
        end, ladder = self.sweep + iterations * self.pace, self.ladder
        period = SWEEPS_PER_EXCHANGE if len(self.replicas) > 1 else end
        while self.sweep < end:
            stop = min(end, (self.sweep // period + 1) * period)
            rungs = zip(ladder.replicas, ladder.powers, strict=True)
            log_likelihoods = [self._run(self.replicas[at], power, stop) for at, power in rungs]
            self.sweep = stop
            if stop % period == 0:
                ladder.exchange(log_likelihoods, stop < self.burn_in, self.rng)

    def _run(self, replica: Replica, power: float, stop: int) -> float:
        return run_sweeps(
            self.cells,
            self.target.heirs,
            *replica,
            self.record,
            self.streams,
            self.rng,
            (self.tuned + self.sweep, self.tuned + stop, self.tuned + self.burn_in, self.thin),
            self.target.sampler == "exact",
            power,
        )

    def mean_log_likelihood(self) -> float:
        total = self.record.log_likelihoods[: len(self.cells.outcomes)].sum()
        return total / (self.sweep - self.burn_in)

    def log_mean_likelihoods(self) -> np.ndarray:
        """For each actor, the log of the posterior mean of f(y | θ)."""
        means = self.record.scaled_likelihoods / (self.sweep - self.burn_in)
        return (self.record.peaks + np.log(means))[: len(self.cells.outcomes)]


def _new_parents(target: Target, streams: np.ndarray, tempered: bool) -> Parents:
    design, n_clusters, exact = target.grouping.design, target.n_clusters, target.sampler == "exact"
    if design is None:
        values = aligned_zeros(n_clusters, target.grouping.cells.outcomes.shape[2])
        attend, stay = target.priors.attendance
        prior = (attend, stay) if target.combine == "min" else (stay, attend)
        if exact:
            return Slice(values, prior, streams)
        return Conjugate(values, prior, np.zeros((n_clusters, 2)))
    regression = new_regression(design, n_clusters, target.priors)
    values, *working = np.zeros((4, n_clusters, target.n_parameters))
    matrix, factor = new_arrows(design, n_clusters), new_arrows(design, n_clusters)
    if exact:
        return Hamiltonian(values, regression, tempered, matrix, factor, np.zeros(1), *working)
    return LatentNormals(values, regression, matrix, factor, aligned_zeros(LANES))
