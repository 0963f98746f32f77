"""How manet's time and memory grow with actors, events and clusters, and shrink with threads."""

import argparse
import time

import affinet
from tests.benchmarks.measure import isolated, report, timed
from tests.manet.designs import fit_simulated, random_design

SIZES = (1_000, 10_000, 100_000)
# Actors, events, clusters, covariates.
CASES = [
    *((n, 100, 3, covariates) for covariates in (None, "categorical") for n in SIZES),
    *((n, 100, 3, "continuous") for n in SIZES[:-1]),
    (1_000, 1_000, 3, None),
    (1_000, 10_000, 3, None),
    (1_000, 100, 6, None),
]


def run(case, iterations, chains, threads):
    n_actors, n_events, n_clusters, covariates = case
    fit_simulated(random_design(0, 20, 10, 2, covariates), iterations=1, burn_in=0)
    data, totals = random_design(0, *case), []
    options = {"iterations": iterations, "burn_in": iterations * 2 // 5, "chains": chains}
    options |= {"priors": affinet.Priors(), "event_effects": False}
    began = time.perf_counter()
    fit, cpu = timed(
        fit_simulated,
        data,
        n_clusters,
        threads=threads,
        progress=lambda _, total: totals.append(total),
        **options,
    )
    return {
        "actors": n_actors,
        "events": n_events,
        "clusters": n_clusters,
        "covariates": covariates or "none",
        "threads": threads,
        "wall_seconds": time.perf_counter() - began,
        "cpu_seconds": cpu,
        "ms_per_sweep": 1000 * cpu / totals[-1],
        "ari": affinet.ari(data.heirs, fit.heirs),
    }


def measured(*arguments):
    row, peak = isolated(run, *arguments)
    return row | {"peak_mb": peak}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=250)
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument(
        "--all", action="store_true", help="add 100,000 actors with continuous covariates (slow)"
    )
    options = parser.parse_args()
    cases = CASES + [(SIZES[-1], 100, 3, "continuous")] * options.all
    rows = [measured(case, options.iterations, options.chains, 1) for case in cases]
    report(f"{options.chains} chains of {options.iterations:,} iterations, and their pilots", rows)
    rows = [measured(CASES[1], 10 * options.iterations, 4, threads) for threads in (1, 2)]
    report("One fit on one thread and on two", rows)


if __name__ == "__main__":
    main()
