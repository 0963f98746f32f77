"""Running all chains of one fit: pilots, a common labelling, then the draws."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from affinet._numerics.threads import map_threads
from affinet.errors import InputError
from affinet.manet.diagnostics import ENOUGH_DRAWS
from affinet.manet.heirs import heir_parents, permute_heirs
from affinet.manet.sampler.chain import Chain, Position, Target
from affinet.manet.sampler.tempering import has_nested_parents

# A knock-out among random starts: how many pilots are in each round, and the sweeps they get.
# The winner's last round gives the reference for relabelling.
_PILOT_ROUNDS = ((16, 24), (4, 60), (1, 100))
# New replicas are tuned for this long, in case there is no burn-in to do it.
_LADDER_TUNING = 100
WARM_UP_SWEEPS = sum(pilots * sweeps for pilots, sweeps in _PILOT_ROUNDS)

# Unless `thin` is given, a fit keeps about this many numbers (128 MB) as draws, or up to 1 GB
# if R-hat needs them.
_STORED_NUMBERS, _STORED_FOR_R_HAT = 2**24, 2**27
_FEWEST_DRAWS = 100
_MOST_STORED_NUMBERS = 10**9

# Python regains control, for progress and Ctrl-C, after about this many multiplications.
_WORK_PER_ROUND = 2 * 10**9
_MOST_WORK_TO_TEMPER = 5 * 10**5


@dataclass(frozen=True)
class Schedule:
    chains: int
    iterations: int
    burn_in: int
    thin: int | None
    threads: int
    tempering: bool | None


@dataclass(frozen=True, eq=False)
class Posterior:
    weights: np.ndarray  # chains × draws × 2^K
    values: np.ndarray  # chains × draws × K × parameters
    heir_probabilities: np.ndarray  # actors × 2^K
    dic: float
    dic_error: float
    thin: int
    tempered: bool


def sample(
    target: Target, schedule: Schedule, rng: np.random.Generator, report: Callable[[int], None]
) -> Posterior:
    """Run the chains. ``report`` is told how many iterations have just finished in all."""
    weights, values, thin = _room_for_draws(target, schedule)
    chains = [Chain(target, own) for own in rng.spawn(schedule.chains)]

    def advance(iterations: int, counted: bool = True) -> None:
        # Chains share nothing, so the number of threads cannot change a result.
        sweeps_per_iteration = len(chains[0].replicas) * chains[0].pace
        per_round = max(1, _WORK_PER_ROUND // (_work_per_sweep(target) * sweeps_per_iteration))
        for done in range(0, iterations, per_round):
            length = min(per_round, iterations - done)
            map_threads(operator.methodcaller("advance", length), chains, schedule.threads)
            report(length * len(chains) if counted else 0)

    _start_from_best_pilots(chains, advance)
    reference = _reference(chains)
    tempered = _needs_tempering(chains) if schedule.tempering is None else schedule.tempering
    if tempered:
        for chain in chains:
            chain.temper()
            chain.begin(burn_in=_LADDER_TUNING)
        advance(_LADDER_TUNING, counted=False)

    for chain, *draws in zip(chains, weights, values, strict=True):
        chain.keep_draws(reference, *draws)
        chain.begin(schedule.burn_in, thin)
    advance(schedule.iterations)

    if target.combine == "max":
        np.subtract(1 if target.grouping.regressors is None else 0, values, out=values)
    probabilities = _heir_probabilities(chains)
    _number_from_largest(weights, values, probabilities)
    dic, dic_error = _dic(chains), _dic_error(chains)
    return Posterior(weights, values, probabilities, dic, dic_error, thin, tempered)


def _room_for_draws(target: Target, schedule: Schedule) -> tuple[np.ndarray, np.ndarray, int]:
    """Arrays for the weights and the parents' parameters, and the thinning that fills them."""
    n_heirs, shape = 2**target.n_clusters, (target.n_clusters, target.n_parameters)
    numbers_per_draw = schedule.chains * (n_heirs + math.prod(shape))
    kept = schedule.iterations - schedule.burn_in
    thin = schedule.thin or _automatic_thin(kept, schedule.chains, numbers_per_draw)
    n_draws = math.ceil(kept / thin)
    if n_draws * numbers_per_draw > _MOST_STORED_NUMBERS:
        raise InputError(
            f"The draws would be {n_draws * numbers_per_draw:,} numbers, more than the "
            f"{_MOST_STORED_NUMBERS:,} allowed. Raise thin, or leave it out."
        )
    weights = np.zeros((schedule.chains, n_draws, n_heirs))
    return weights, np.zeros((schedule.chains, n_draws, *shape)), thin


def _automatic_thin(iterations: int, chains: int, numbers_per_draw: int) -> int:
    def to_fit_in(numbers: int) -> int:
        return math.ceil(iterations / max(numbers // numbers_per_draw, _FEWEST_DRAWS))

    for_r_hat = iterations * chains // ENOUGH_DRAWS
    return max(min(to_fit_in(_STORED_NUMBERS), for_r_hat), to_fit_in(_STORED_FOR_R_HAT))


def _work_per_sweep(target: Target) -> int:
    """Roughly how many multiplications a sweep is worth."""
    outcomes, n_heirs = target.grouping.outcomes, len(target.heirs.bits)
    work = (
        outcomes.counts.size + 50 * len(outcomes.idle) + 500 * outcomes.counts.shape[2]
    ) * n_heirs
    if target.grouping.regressors is not None:
        n_cells = len(outcomes.group_starts) * outcomes.counts.shape[2]
        work += 500 * n_cells * target.n_clusters
        if target.sampler == "published":
            work += 500 * int(outcomes.counts[0].sum()) * len(outcomes.counts)
    return work


def _needs_tempering(chains: list[Chain]) -> bool:
    """Whether the pilots found nested clusters, in a fit small enough to take much longer."""
    target, n_actors = chains[0].target, len(chains[0].outcomes.counts)
    if target.sampler != "exact" or _work_per_sweep(target) > _MOST_WORK_TO_TEMPER:
        return False
    sizes = (chain.ledger.probabilities[:, :n_actors].sum(axis=1) for chain in chains)
    return any(has_nested_parents(target.heirs, own) for own in sizes)


def _start_from_best_pilots(chains: list[Chain], advance: Callable[[int], None]) -> None:
    """A random start can stick in a poor mode, so each chain takes the best of several.

    Chains share no pilots. If they end in different modes, R-hat can then show it.
    """
    starts = [[chain.random_position() for _ in range(_PILOT_ROUNDS[0][0])] for chain in chains]
    for n_pilots, sweeps in _PILOT_ROUNDS:
        ends: list[list[tuple[float, Position]]] = [[] for _ in chains]
        for pilot in range(n_pilots):
            for chain, own in zip(chains, starts, strict=True):
                chain.move_to(own[pilot])
                chain.begin(burn_in=sweeps // 2)
            advance(sweeps)
            for chain, results in zip(chains, ends, strict=True):
                results.append((chain.mean_log_likelihood(), chain.position()))
        starts = [[end for _, end in sorted(own, key=lambda pilot: -pilot[0])] for own in ends]


def _reference(chains: list[Chain]) -> np.ndarray:
    """The best chain's memberships, parents × actors, with the largest parent first."""
    best = max(chains, key=Chain.mean_log_likelihood)
    sums, held = best.ledger.probabilities, best.target.heirs.without >= 0
    memberships = np.array([sums[heirs].sum(axis=0) for heirs in held.T])
    memberships[:, len(best.outcomes.counts) :] = 0
    return memberships[np.argsort(-memberships.sum(axis=1), kind="stable")]


def _heir_probabilities(chains: list[Chain]) -> np.ndarray:
    target = chains[0].target
    order = target.grouping.actor_order
    each = (chain.ledger.probabilities[:, : len(order)] for chain in chains)
    sums = functools.reduce(np.add, each)
    probabilities = np.zeros((len(order), 2**target.n_clusters))
    probabilities[order[:, None], target.heirs.bits] = (sums / sums.sum(axis=0)).T
    return probabilities


def _number_from_largest(
    weights: np.ndarray, values: np.ndarray, probabilities: np.ndarray
) -> None:
    """Reorder the parents in place, by their members and then by their expected members."""
    held = heir_parents(values.shape[2])
    members = np.bincount(probabilities.argmax(axis=1), minlength=len(held)) @ held
    order = np.lexsort((-probabilities.sum(axis=0) @ held, -members))
    if (np.diff(order) > 0).all():
        return
    heirs = permute_heirs(order)
    # One chain at a time, to spare a copy of all the draws.
    for chain in range(len(values)):
        weights[chain], values[chain] = weights[chain][:, heirs], values[chain][:, order]
    probabilities[:] = probabilities[:, heirs]


def _dic(chains: list[Chain]) -> float:
    """DIC₃ = -4 E[log f(y | θ)] + 2 log f̂(y), of Celeux et al. (2006)."""
    expected = np.mean([chain.mean_log_likelihood() for chain in chains])
    log_sums = np.logaddexp.reduce([chain.log_mean_likelihoods() for chain in chains])
    return float(-4 * expected + 2 * (log_sums - np.log(len(chains))).sum())


def _dic_error(chains: list[Chain]) -> float:
    """The Monte Carlo standard error of DIC, from the spread of the chains' own values."""
    if len(chains) == 1:
        return math.nan
    return float(np.std([_dic([chain]) for chain in chains], ddof=1) / math.sqrt(len(chains)))
