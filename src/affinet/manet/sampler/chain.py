"""One Markov chain, as Python sees it: start it, advance it, and read its ledger."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import specialized
from affinet._numerics.draws import uniform_streams
from affinet._numerics.elementwise import aligned_zeros
from affinet.manet.sampler.allocation import Allocation, Tally, new_allocation, new_tally
from affinet.manet.sampler.attendance import Conjugate, Slice
from affinet.manet.sampler.grouping import ATTENDED
from affinet.manet.sampler.latent_normals import new_latent_normals
from affinet.manet.sampler.leapfrog import new_hamiltonian
from affinet.manet.sampler.ledger import clear_ledger, new_ledger
from affinet.manet.sampler.regression import new_regression
from affinet.manet.sampler.sweep import Sampler, run_sweeps
from affinet.manet.sampler.target import Target
from affinet.manet.sampler.tempering import RUNGS, SWEEPS_PER_EXCHANGE, SWEEPS_PER_ITERATION, Ladder

# A start with given heirs keeps them this long, while the parameters catch up.
_HELD_SWEEPS = 5
_EXCHANGE_SECONDS = 3e-6  # for each sweep


class Position(NamedTuple):
    """Where a chain is. It needs no heirs, since each sweep draws them first."""

    weights: np.ndarray
    values: np.ndarray
    hyperparameters: np.ndarray
    heirs: np.ndarray | None = None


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
        self.first_hyperparameters = self.replicas[0].sampler.hyperparameters.copy()
        self.ledger = new_ledger(target.heirs, len(self.outcomes.idle))
        self.ladder = Ladder(1)
        self._kernel: Callable[..., float] | None = None
        self.pace = 1  # sweeps per iteration
        self.sweep = self.burn_in = self.held = 0  # within the stage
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

    @property
    def iteration_seconds(self) -> float:
        """As `Target.sweep_seconds`. An exchange goes through Python."""
        if len(self.replicas) == 1:
            return self.target.sweep_seconds
        return len(self.replicas) * self.pace * (self.target.sweep_seconds + _EXCHANGE_SECONDS)

    def random_position(self) -> Position:
        shape, allowed = self.replicas[0].sampler.values.shape, self.target.heirs.concentration > 0
        terms, weights = self.target.terms, allowed / allowed.sum()
        if terms and not terms.n_effects:
            return Position(weights, self.rng.normal(0, 0.3, shape), self.first_hyperparameters)
        # With a parameter per event, each parent starts halfway between the crowd and one actor.
        actors = np.searchsorted(self.target.activity, self.rng.random(shape[0]))
        values = (self.target.crowd + self.outcomes.counts[actors, ATTENDED]) / 2
        if terms:
            # The logit over 1.7 is close to the probit.
            effects = np.log(values / (1 - values))[:, : terms.n_effects] / 1.7
            values = np.pad(effects, [(0, 0), (0, len(terms.columns))])
        return Position(weights, values, self.first_hyperparameters)

    def position(self) -> Position:
        allocation, _, sampler = self.replicas[self.ladder.replicas[0]]
        weights = allocation.weights[: len(allocation.sizes)]
        return Position(weights.copy(), sampler.values.copy(), sampler.hyperparameters.copy())

    def move_to(self, position: Position) -> None:
        """Jump, and start tuning afresh: what suited the old position may not suit this one."""
        self.sweep = self.tuned = 0
        self.held = 0 if position.heirs is None else _HELD_SWEEPS
        for allocation, _, sampler in self.replicas:
            allocation.weights[: len(position.weights)] = position.weights
            sampler.values[:] = position.values
            sampler.hyperparameters[:] = position.hyperparameters
            if position.heirs is not None:
                allocation.drawn[: len(position.heirs)] = position.heirs

    def begin(self, burn_in: int) -> None:
        """Open a stage, with no room for draws. Its burn-in carries on earlier tuning."""
        clear_ledger(self.ledger)
        self.tuned += min(self.sweep, self.burn_in)
        self.sweep, self.burn_in = 0, burn_in * self.pace
        self.keep_draws(1, np.empty((0, 0)), np.empty((0, 0, 0)), np.empty((0, 0)))

    def match_labels(self, memberships: np.ndarray) -> None:
        """From now on, number the parents in the ledger as in this table of parents × actors."""
        self.ledger.reference[:, : memberships.shape[1]] = memberships

    def keep_draws(
        self, thin: int, weights: np.ndarray, values: np.ndarray, hyperparameters: np.ndarray
    ) -> None:
        """Write this stage's draws into these arrays."""
        self.thin = thin * self.pace
        self.ledger = self.ledger._replace(
            weights=weights, values=values, hyperparameters=hyperparameters
        )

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
        first, burn_in = self.tuned + self.sweep, self.tuned + self.burn_in
        sweeps = first, self.tuned + stop, self.held, burn_in, self.thin
        state = self.outcomes, self.target.heirs, *replica, self.ledger, self.streams, self.rng
        arguments = *state, sweeps, self.target.sampler == "exact", self.target.alternations, power
        self._kernel = self._kernel or specialized(run_sweeps, arguments)
        return self._kernel(*arguments)

    def mean(self, sums: np.ndarray) -> np.ndarray:
        """One of the ledger's sums as a mean, for the actors alone."""
        return sums[..., : len(self.outcomes.counts)] / (self.sweep - self.burn_in)

    def mean_log_likelihood(self) -> float:
        return self.mean(self.ledger.log_likelihoods).sum()

    def memberships(self) -> np.ndarray:
        """Parents × actors: the probability that each belongs to each."""
        sums, held = self.mean(self.ledger.probabilities), self.target.heirs.without >= 0
        return np.einsum("hk,hi->ki", held, sums)

    def actor_scores(self) -> np.ndarray:
        """For each actor, the mean and variance of log f(y | θ), and the log of f's mean."""
        mean, scaled = map(self.mean, (self.ledger.log_likelihoods, self.ledger.scaled_likelihoods))
        variance = np.maximum(self.mean(self.ledger.squared_logs) - mean**2, 0)
        return np.array([mean, variance, self.ledger.peaks[: len(mean)] + np.log(scaled)])


def _new_sampler(target: Target, streams: np.ndarray, tempered: bool) -> Sampler:
    terms, n_clusters, exact = target.grouping.terms, target.n_clusters, target.sampler == "exact"
    if terms:
        regression = new_regression(terms, n_clusters, target.combine == "mean")
        if exact:
            return new_hamiltonian(regression, terms.sd_variance, tempered)
        return new_latent_normals(regression)
    values = aligned_zeros(n_clusters, target.grouping.outcomes.counts.shape[2])
    learnt = target.n_hyperparameters > 0
    prior = np.ones(2) if learnt else np.array(target.priors.attendance)
    prior = prior[::-1].copy() if target.combine == "max" else prior
    if exact:
        return Slice(values, prior, target.n_parameters if learnt else 0, streams)
    return Conjugate(values, prior, np.zeros((n_clusters, 2)))
