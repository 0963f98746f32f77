"""Fitting manet and manet+cov."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from affinet.checks import thread_count, whole_number
from affinet.data.attendance import as_attendance
from affinet.data.validated import Attendance
from affinet.errors import InputError
from affinet.manet.priors import Priors
from affinet.manet.regressors import regressors_of
from affinet.manet.result import ManetFit
from affinet.manet.sampler.allocation import list_heirs
from affinet.manet.sampler.chain import Target
from affinet.manet.sampler.grouping import group_data
from affinet.manet.sampler.sampling import WARM_UP_SWEEPS, Posterior, Schedule, sample
from affinet.manet.settings import ManetSettings
from affinet.settings import takes

# An actor's outcomes are counted in 16 bits.
MAX_EVENTS = 30_000
# Each chain holds two tables of actors × heirs. This many entries take 4 GB.
MAX_ALLOCATIONS = 250_000_000


@takes(ManetSettings)
def fit_manet(
    attendance: Any,
    n_clusters: int | Iterable[int] = ManetSettings.n_clusters,
    *,
    actors: Any = None,
    events: Any = None,
    seed: int | np.random.Generator = 0,
    threads: int | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    **settings: Any,
) -> ManetFit:
    """Find overlapping clusters of actors from the events that they attend.

    The model is that of Ranciati, Vinciotti and Wit, with the covariates of Ranciati,
    Galimberti, Wit and Vinciotti.

    Args:
        attendance: Actors × events, of 0 and 1, with NaN where unobserved. An array, a sparse
            array, a DataFrame or a two-mode NetworkX graph.
        actors: Actor covariates. Either kind of covariate makes the model manet+cov.
        events: Event covariates. With only ``actors``, each event has its own intercept.
        seed: A whole number or a NumPy generator.
        threads: How many chains run at once. It does not change the result.
        progress: Called now and then with the sweeps done and their total.

    >>> fit = fit_manet([[1, 1, 0, 0]] * 20 + [[0, 0, 1, 1]] * 10, n_clusters=2)
    >>> fit.memberships.sum().tolist()
    [20, 10]
    """
    chosen = ManetSettings({"n_clusters": n_clusters, **settings})
    candidates, combine, priors = chosen.n_clusters, chosen.combine, chosen.priors or Priors()
    threads = min(chosen.chains, thread_count(threads))
    schedule = Schedule(
        chosen.chains, chosen.iterations, chosen.burn_in, chosen.thin, threads, chosen.tempering
    )
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(2**53))
    seed = whole_number("seed", seed, 0)
    data = as_attendance(attendance, actors, events)
    _check_size(data, candidates[-1], schedule.chains)

    design = regressors_of(data)
    grouping = group_data(data, design, combine)
    heirs = {k: list_heirs(k, chosen.overlap, priors.concentrations(k)) for k in candidates}
    report = _reporter(
        progress, len(candidates) * schedule.chains * (WARM_UP_SWEEPS + schedule.iterations)
    )
    dics: dict[int, float] = {}
    dic_errors: dict[int, float] = {}
    best: Posterior | None = None
    for k in candidates:
        # Each K has its own seed, so its fit does not depend on the other candidates.
        rng = np.random.default_rng([seed, k])
        target = Target(grouping, heirs[k], priors, combine, chosen.sampler)
        latest = sample(target, schedule, rng, report)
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
            **chosen.keywords(ManetSettings),
            "tempering": best.tempered,
            "priors": dict(vars(priors)),
            "thin": best.thin,
            "seed": seed,
        },
    )


def _check_size(data: Attendance, n_clusters: int, chains: int) -> None:
    n_actors, n_events = data.values.shape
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
