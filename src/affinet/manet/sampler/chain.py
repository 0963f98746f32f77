"""One Markov chain, as Python sees it: start it, advance it, and read its ledger."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affinet._numerics.draws import uniform_streams
from affinet._numerics.elementwise import aligned_zeros
from affinet.manet.priors import Priors
from affinet.manet.sampler.allocation import Allocation, Heirs, Tally, new_allocation, new_tally
from affinet.manet.sampler.attendance import Conjugate, Slice
from affinet.manet.sampler.grouping import ABSENT, ATTENDED, Grouping
from affinet.manet.sampler.hamiltonian import Hamiltonian
from affinet.manet.sampler.latent_normals import LatentNormals
from affinet.manet.sampler.ledger import clear_ledger, new_ledger
from affinet.manet.sampler.regression import new_arrows, new_regression
from affinet.manet.sampler.sweep import Sampler, run_sweeps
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
        regressors = self.grouping.regressors
        return len(regressors.names) if regressors else self.grouping.outcomes.n_classes

    @cached_property
    def crowd(self) -> np.ndarray:
        """The share of actors at each event, kept away from 0 and 1."""
        totals = self.grouping.outcomes.counts.sum(axis=0) + 1
        return totals[ATTENDED] / totals.sum(axis=0)

    @cached_property
    def activity(self) -> np.ndarray:
        """A cumulative distribution over actors that favours those who attend most."""
        attended = self.grouping.outcomes.counts[:, ABSENT if self.combine == "max" else ATTENDED]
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
    sampler: Sampler


class Chain:
    """A chain runs in stages, such as a pilot. Each stage has its own burn-in and sums."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng
        self.outcomes = target.grouping.outcomes
        self.streams = uniform_streams(rng)
        self.replicas = [self._new_replica(tempered=False)]
        self.ledger = new_ledger(target.heirs, len(self.outcomes.idle))
        self.ladder = Ladder(1)
        self.pace = 1  # sweeps per iteration
        self.sweep = self.burn_in = 0  # within the stage
        self.tuned = 0  # sweeps of tuning in earlier stages, since the last move

    def _new_replica(self, tempered: bool) -> Replica:
        return Replica(
            new_allocation(self.outcomes, self.target.heirs),
            new_tally(self.outcomes, self.target.heirs),
            _new_sampler(self.target, self.streams, tempered),
        )

    def temper(self) -> None:
        """Add replicas on lower powers of the likelihood, all starting where the chain is."""
        position = self.position()
        self.replicas = [self._new_replica(tempered=True) for _ in range(RUNGS)]
        self.ladder, self.pace = Ladder(RUNGS), SWEEPS_PER_ITERATION
        self.move_to(position)

    def random_position(self) -> Position:
        shape, allowed = self.replicas[0].sampler.values.shape, self.target.heirs.concentration > 0
        weights = allowed / allowed.sum()
        regressors, n_events = self.target.grouping.regressors, self.outcomes.n_classes
        if regressors and regressors.n_intercepts == 1:
            return Position(weights, self.rng.normal(0, 0.3, shape))
        # With a parameter per event, each parent starts halfway between the crowd and one actor.
        actors = np.searchsorted(self.target.activity, self.rng.random(shape[0]))
        chances = (self.target.crowd + self.outcomes.counts[actors, ATTENDED]) / 2
        if regressors is None:
            return Position(weights, chances)
        coefficients = np.zeros(shape)
        # The logit over 1.7 is close to the probit.
        coefficients[:, :n_events] = np.log(chances / (1 - chances))[:, :n_events] / 1.7
        return Position(weights, coefficients)

    def position(self) -> Position:
        allocation, _, sampler = self.replicas[self.ladder.replicas[0]]
        return Position(allocation.weights[: len(allocation.sizes)].copy(), sampler.values.copy())

    def move_to(self, position: Position) -> None:
        """Jump, and start tuning afresh: what suited the old position may not suit this one."""
        self.sweep = self.tuned = 0
        for allocation, _, sampler in self.replicas:
            allocation.weights[: len(position.weights)] = position.weights
            sampler.values[:] = position.values

    def begin(self, burn_in: int, thin: int = 1) -> None:
        """Open a stage. Its burn-in carries on the tuning of the stages before it."""
        clear_ledger(self.ledger)
        self.tuned += min(self.sweep, self.burn_in)
        self.sweep, self.burn_in, self.thin = 0, burn_in * self.pace, thin * self.pace

    def keep_draws(self, reference: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
        """From now on, match labels to the reference and write the draws into these arrays."""
        self.ledger = self.ledger._replace(reference=reference, weights=weights, values=values)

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
            self.outcomes,
            self.target.heirs,
            *replica,
            self.ledger,
            self.streams,
            self.rng,
            (self.tuned + self.sweep, self.tuned + stop, self.tuned + self.burn_in, self.thin),
            self.target.sampler == "exact",
            power,
        )

    def mean_log_likelihood(self) -> float:
        total = self.ledger.log_likelihoods[: len(self.outcomes.counts)].sum()
        return total / (self.sweep - self.burn_in)

    def log_mean_likelihoods(self) -> np.ndarray:
        """For each actor, the log of the posterior mean of f(y | θ)."""
        means = self.ledger.scaled_likelihoods / (self.sweep - self.burn_in)
        return (self.ledger.peaks + np.log(means))[: len(self.outcomes.counts)]


def _new_sampler(target: Target, streams: np.ndarray, tempered: bool) -> Sampler:
    regressors, n_clusters = target.grouping.regressors, target.n_clusters
    exact = target.sampler == "exact"
    if regressors is None:
        values = aligned_zeros(n_clusters, target.grouping.outcomes.counts.shape[2])
        attend, stay = target.priors.attendance
        prior = (attend, stay) if target.combine == "min" else (stay, attend)
        if exact:
            return Slice(values, prior, streams)
        return Conjugate(values, prior, np.zeros((n_clusters, 2)))
    regression = new_regression(regressors, n_clusters, target.priors)
    values, *working = np.zeros((4, n_clusters, target.n_parameters))
    matrix, factor = new_arrows(regressors, n_clusters), new_arrows(regressors, n_clusters)
    if exact:
        return Hamiltonian(values, regression, tempered, matrix, factor, np.zeros(1), *working)
    latents, owners = aligned_zeros(2, regression.event_effects.shape[1])
    return LatentNormals(values, regression, matrix, factor, latents, owners)
