"""Running all chains of one fit: pilots, a common labelling, then the draws."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from affinet.manet.chain import Chain, Target
from affinet.threads import map_threads

PILOTS = 8
PILOT_SWEEPS = 50
# The best pilot goes on for this long. That gives the reference for relabelling.
SETTLING_SWEEPS = 100
WARM_UP_SWEEPS = PILOTS * PILOT_SWEEPS + SETTLING_SWEEPS

# Unless `thin` is given, a fit keeps at most about this many numbers (128 MB) as draws.
_STORED_NUMBERS = 2**24
_FEWEST_DRAWS = 100

# Python regains control, for progress and Ctrl-C, after about this many multiplications.
_WORK_PER_ROUND = 2 * 10**9


@dataclass(frozen=True)
class Schedule:
    chains: int
    iterations: int
    burn_in: int
    thin: int | None
    threads: int


@dataclass(frozen=True, eq=False)
class Posterior:
    weights: np.ndarray  # chains × draws × 2^K
    values: np.ndarray  # chains × draws × K × parameters
    heir_probabilities: np.ndarray  # actors × 2^K
    dic: float
    thin: int


def sample(
    target: Target, schedule: Schedule, rng: np.random.Generator, report: Callable[[int], None]
) -> Posterior:
    """Run the chains. ``report`` is told how many sweeps, over all chains, have just finished."""
    chains = [Chain(target, own) for own in rng.spawn(schedule.chains)]

    def advance(sweeps: int) -> None:
        # Chains share nothing, so neither the rounds nor the threads can change a result.
        per_round = _sweeps_per_round(target)
        for done in range(0, sweeps, per_round):
            length = min(per_round, sweeps - done)
            map_threads(lambda chain, n=length: chain.advance(n), chains, schedule.threads)
            report(length * len(chains))

    _start_from_best_pilots(chains, advance)
    reference = _settle(chains, advance)

    shape = 2**target.n_clusters, target.n_clusters, target.n_parameters
    kept = schedule.iterations - schedule.burn_in
    affordable = _STORED_NUMBERS // (schedule.chains * (shape[0] + shape[1] * shape[2]))
    thin = schedule.thin or -(-kept // max(affordable, _FEWEST_DRAWS))
    n_draws = -(-kept // thin)
    weights = np.zeros((schedule.chains, n_draws, shape[0]))
    values = np.zeros((schedule.chains, n_draws, *shape[1:]))
    for chain, *draws in zip(chains, weights, values, strict=True):
        chain.begin(schedule.burn_in, reference, tuple(draws), thin)
    advance(schedule.iterations)

    if target.combine == "max":
        np.subtract(1 if target.grouping.design is None else 0, values, out=values)
    return Posterior(weights, values, _heir_probabilities(chains), _dic(chains, kept), thin)


def _sweeps_per_round(target: Target) -> int:
    cells, n_heirs = target.grouping.cells, len(target.heirs.bits)
    work = (cells.outcomes.size + 500 * cells.outcomes.shape[2]) * n_heirs
    if target.grouping.design is not None:
        n_cells = len(cells.group_starts) * cells.outcomes.shape[2]
        work += 500 * n_cells * target.n_clusters
        if target.sampler == "published":
            work += 500 * int(cells.outcomes[0].sum()) * len(cells.outcomes)
    return max(1, _WORK_PER_ROUND // work)


def _start_from_best_pilots(chains: list[Chain], advance: Callable[[int], None]) -> None:
    """A random start can stick in a poor mode, so each chain takes the best of several.

    Chains share no pilots. If they end in different modes, R-hat can then show it.
    """
    pilots: list[list[tuple[float, list[np.ndarray]]]] = [[] for _ in chains]
    for _ in range(PILOTS):
        for chain in chains:
            chain.scatter()
            chain.begin(burn_in=PILOT_SWEEPS * 3 // 4)
        advance(PILOT_SWEEPS)
        for chain, own in zip(chains, pilots, strict=True):
            own.append((chain.mean_log_likelihood(), chain.position()))
    for chain, own in zip(chains, pilots, strict=True):
        chain.move_to(max(own, key=lambda pilot: pilot[0])[1])


def _settle(chains: list[Chain], advance: Callable[[int], None]) -> np.ndarray:
    """Tune the chains. Returns the best one's memberships, parents × actors, largest first."""
    for chain in chains:
        chain.begin(burn_in=SETTLING_SWEEPS * 3 // 4)
    advance(SETTLING_SWEEPS)
    best = max(chains, key=Chain.mean_log_likelihood)
    sums, held = best.record.probabilities, best.target.heirs.without >= 0
    memberships = np.array([sums[heirs].sum(axis=0) for heirs in held.T])
    memberships[:, len(best.cells.outcomes) :] = 0
    return memberships[np.argsort(-memberships.sum(axis=1), kind="stable")]


def _heir_probabilities(chains: list[Chain]) -> np.ndarray:
    target = chains[0].target
    order = target.grouping.actor_order
    sums = sum(chain.record.probabilities for chain in chains)[:, : len(order)]
    probabilities = np.zeros((len(order), 2**target.n_clusters))
    probabilities[order[:, None], target.heirs.bits] = (sums / sums.sum(axis=0)).T
    return probabilities


def _dic(chains: list[Chain], kept: int) -> float:
    """DIC₃ = -4 E[log f(y | θ)] + 2 log f̂(y), of Celeux et al. (2006)."""
    n_actors = len(chains[0].cells.outcomes)
    log_sums = [chain.record.peaks + np.log(chain.record.scaled_likelihoods) for chain in chains]
    log_means = np.logaddexp.reduce(log_sums)[:n_actors] - np.log(kept * len(chains))
    expected = np.mean([chain.mean_log_likelihood() for chain in chains])
    return float(-4 * expected + 2 * log_means.sum())
