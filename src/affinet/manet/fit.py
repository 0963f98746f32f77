"""Fitting manet and manet+cov."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from affinet.checks import thread_count, whole_number
from affinet.data.attendance import as_attendance
from affinet.data.validated import Attendance
from affinet.errors import ConvergenceWarning, InputError
from affinet.manet.choice import choose, list_candidates
from affinet.manet.regressors import regressors_of
from affinet.manet.result import ManetFit
from affinet.manet.sampler.crew import Report
from affinet.manet.sampler.sampling import sample
from affinet.manet.sampler.stage import Posterior
from affinet.manet.sampler.target import new_target
from affinet.manet.settings import ManetSettings
from affinet.settings import as_list, takes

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
        progress: Called now and then with the iterations done and an estimate of their total.

    >>> fit = fit_manet([[1, 1, 0, 0]] * 20 + [[0, 0, 1, 1]] * 10, n_clusters=2)
    >>> fit.memberships.sum().tolist()
    [20, 10]
    """
    chosen = ManetSettings({"n_clusters": n_clusters, **settings})
    threads = min(chosen.chains, thread_count(threads))
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(2**53))
    seed = whole_number("seed", seed, 0)
    data = as_attendance(attendance, actors, events)
    _check_size(data, chosen.n_clusters[-1], chosen.chains)
    candidates = list_candidates(chosen.n_clusters, as_list(chosen.combine), chosen.overlap)
    regressors, report = regressors_of(data, chosen.formula), _reporter(progress, len(candidates))

    def sample_candidate(n_clusters: int, combine: str) -> Posterior:
        # Each K has its own seed, so its fit does not depend on the other candidates.
        rng = np.random.default_rng([seed, n_clusters])
        target = new_target(data, regressors, n_clusters, combine, chosen)
        return sample(target, chosen, threads, rng, report)

    best, combine, table = choose(sample_candidate, candidates, chosen.criterion)
    fit = ManetFit(
        data=data,
        draws=best.draws,
        mean_allocations=best.heir_probabilities,
        combine=combine,
        candidates=table,
        coefficient_names=regressors.names if regressors else (),
        settings={
            **chosen.keywords(ManetSettings),
            "tempering": best.tempered,
            "priors": dict(vars(chosen.priors)),
            "thin": best.run["thin"] if chosen.iterations else chosen.thin,
            "seed": seed,
        },
        rivals=best.rivals,
        run=best.run,
    )
    if best.diagnostics is not None:
        vars(fit)["_diagnostics"] = best.diagnostics
    if best.run["capped"]:
        warnings.warn(str(fit.warning), ConvergenceWarning, stacklevel=2)
    return fit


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


def _reporter(progress: Callable[[int, int | None], None] | None, n_candidates: int) -> Report:
    """Call ``progress(done, total)``. Later candidates should take as long as this one."""
    earlier = done = 0

    def report(finished: int, to_come: int) -> None:
        nonlocal earlier, done, n_candidates
        done += finished
        if progress is not None:
            progress(earlier + done, earlier + n_candidates * (done + to_come))
        if to_come == 0:
            earlier, done, n_candidates = earlier + done, 0, n_candidates - 1

    return report
