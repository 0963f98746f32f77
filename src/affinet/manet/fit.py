"""Fitting manet and manet+cov."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from affinet._numerics.threads import thread_count
from affinet.checks import counts, one_of, whole_number
from affinet.data.attendance import as_attendance
from affinet.data.validated import Attendance
from affinet.errors import InputError
from affinet.manet.heirs import MAX_CLUSTERS
from affinet.manet.priors import Priors, as_priors
from affinet.manet.regressors import regressors_of
from affinet.manet.result import ManetFit
from affinet.manet.sampler.allocation import list_heirs
from affinet.manet.sampler.chain import Target
from affinet.manet.sampler.grouping import group_data
from affinet.manet.sampler.sampling import WARM_UP_SWEEPS, Posterior, Schedule, sample

# An actor's outcomes are counted in 16 bits.
MAX_EVENTS = 30_000
# Each chain holds two tables of actors × heirs. This many entries take 4 GB.
MAX_ALLOCATIONS = 250_000_000


def fit_manet(
    attendance: Any,
    n_clusters: int | Iterable[int] = 2,
    *,
    actors: Any = None,
    events: Any = None,
    combine: str = "min",
    overlap: bool = True,
    sampler: str = "exact",
    tempering: bool | None = None,
    priors: Priors | Mapping[str, Any] | None = None,
    chains: int = 4,
    iterations: int = 10_000,
    burn_in: int = 4_000,
    thin: int | None = None,
    seed: int | np.random.Generator = 0,
    threads: int | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> ManetFit:
    """Find overlapping clusters of actors from the events that they attend.

    The model is that of Ranciati, Vinciotti and Wit, with the covariates of Ranciati,
    Galimberti, Wit and Vinciotti.

    Args:
        attendance: Actors × events, of 0 and 1, with NaN where unobserved. An array, a sparse
            array, a DataFrame or a two-mode NetworkX graph.
        n_clusters: The number of parent clusters K, up to 10. Or several, to choose from by DIC.
        actors: Actor covariates. Either kind of covariate makes the model manet+cov.
        events: Event covariates. With only ``actors``, each event has its own intercept.
        combine: Whether an heir takes the "min" or the "max" of its parents' probabilities.
        overlap: If False, each actor is in exactly one cluster: a Bernoulli mixture.
        sampler: "exact" targets the posterior. "published" is the papers' approximation.
        tempering: Whether the exact sampler uses parallel tempering to move between modes. By
            default it does when a fit is small and one cluster lies almost inside another.
        priors: An ``affinet.Priors``, or a mapping of its fields, to replace the defaults.
        chains: The number of independent chains.
        iterations: The length of each chain, burn-in included.
        burn_in: The number of first iterations to discard.
        thin: Keep one draw in this many. By default all are kept, up to 128 MB, or 1 GB if
            R-hat needs it. Heir probabilities and DIC use every iteration after burn-in.
        seed: A whole number or a NumPy generator.
        threads: How many chains run at once. It does not change the result.
        progress: Called now and then with the sweeps done and their total.

    >>> fit = fit_manet([[1, 1, 0, 0]] * 20 + [[0, 0, 1, 1]] * 10, n_clusters=2)
    >>> fit.memberships.sum().tolist()
    [20, 10]
    """
    candidates = counts("n_clusters", n_clusters)
    combine = one_of("combine", combine, ("min", "max"))
    overlap = one_of("overlap", overlap, (True, False))
    sampler = one_of("sampler", sampler, ("exact", "published"))
    tempering = one_of("tempering", tempering, (None, True, False))
    if tempering and sampler != "exact":
        raise InputError("Only the exact sampler can be tempered. Leave tempering out.")
    priors = as_priors(priors)
    schedule = _schedule(chains, iterations, burn_in, thin, threads, tempering)
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(2**53))
    seed = whole_number("seed", seed, 0)
    data = as_attendance(attendance, actors, events)
    _check_size(data, candidates[-1], schedule.chains)

    design = regressors_of(data)
    grouping = group_data(data, design, combine)
    heirs = {k: list_heirs(k, overlap, priors.concentrations(k)) for k in candidates}
    report = _reporter(
        progress, len(candidates) * schedule.chains * (WARM_UP_SWEEPS + schedule.iterations)
    )
    dics: dict[int, float] = {}
    dic_errors: dict[int, float] = {}
    best: Posterior | None = None
    for k in candidates:
        # Each K has its own seed, so its fit does not depend on the other candidates.
        rng = np.random.default_rng([seed, k])
        latest = sample(Target(grouping, heirs[k], priors, combine, sampler), schedule, rng, report)
        dics[k], dic_errors[k] = latest.dic, latest.dic_error
        best = latest if best is None or latest.dic < best.dic else best
    assert best is not None

    return ManetFit(
        data=data,
        draws={"weights": best.weights, "coefficients" if design else "attendance": best.values},
        mean_allocations=best.heir_probabilities,
        dics=dics,
        dic_errors=dic_errors,
        coefficient_names=design.names if design else (),
        settings={
            "n_clusters": candidates,
            "combine": combine,
            "overlap": overlap,
            "sampler": sampler,
            "tempering": best.tempered,
            "priors": dict(vars(priors)),
            "chains": schedule.chains,
            "iterations": schedule.iterations,
            "burn_in": schedule.burn_in,
            "thin": best.thin,
            "seed": seed,
        },
    )


def _schedule(
    chains: int,
    iterations: int,
    burn_in: int,
    thin: int | None,
    threads: int | None,
    tempering: bool | None,
) -> Schedule:
    chains = whole_number("chains", chains, 1)
    iterations = whole_number("iterations", iterations, 1)
    burn_in = whole_number("burn_in", burn_in, 0)
    if burn_in >= iterations:
        raise InputError(
            f"burn_in ({burn_in:,}) must be less than iterations ({iterations:,}), which include "
            "it. Lower burn_in or raise iterations."
        )
    thin = None if thin is None else whole_number("thin", thin, 1)
    return Schedule(
        chains, iterations, burn_in, thin, min(chains, thread_count(threads)), tempering
    )


def _check_size(data: Attendance, n_clusters: int, chains: int) -> None:
    n_actors, n_events = data.values.shape
    if n_clusters > MAX_CLUSTERS:
        raise InputError(
            f"n_clusters can be at most {MAX_CLUSTERS}, not {n_clusters}: the work doubles with "
            f"each cluster, and {MAX_CLUSTERS} already make {2**MAX_CLUSTERS:,} heirs."
        )
    if n_events > MAX_EVENTS:
        raise InputError(
            f"There are {n_events:,} events, and at most {MAX_EVENTS:,} are allowed. "
            "Leave out rare events, or check that actors are the rows."
        )
    if n_actors * 2**n_clusters * chains > MAX_ALLOCATIONS:
        raise InputError(
            f"{n_actors:,} actors × {2**n_clusters:,} heirs × {chains:,} chains is more than the "
            f"{MAX_ALLOCATIONS:,} allowed. Use fewer clusters or chains."
        )


def _reporter(
    progress: Callable[[int, int | None], None] | None, total: int
) -> Callable[[int], None]:
    """Turn counts of finished sweeps into calls of ``progress(done, total)``."""
    done = 0

    def report(sweeps: int) -> None:
        nonlocal done
        done += sweeps
        if progress is not None:
            progress(done, total)

    return report
