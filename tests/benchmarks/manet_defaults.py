"""Default fits of manet where the papers' model, starts or chain length fall short."""

import argparse
import functools
from pathlib import Path

import numpy as np

import affinet
from tests.benchmarks.measure import report, timed
from tests.manet import designs
from tests.manet.convergence import read

PAPERS = {"priors": affinet.Priors(), "event_effects": False, "iterations": 10_000, "chains": 1}


def measured(attendance, n_clusters, heirs=None, **options):
    fit, cpu = timed(affinet.fit_manet, attendance, n_clusters, threads=1, **options)
    row = {"cpu_seconds": cpu, "iterations": fit.run["iterations"], "capped": fit.run["capped"]}
    row |= {"dic": f"{fit.dic:.1f}", "rivals": len(fit.rivals)}
    return fit, row if heirs is None else row | {"ari": affinet.ari(heirs, fit.heirs.to_numpy())}


def simulated(data, n_clusters, covariates=True, **options):
    given = {"actors": data.actors, "events": data.events} if covariates else {}
    return measured(data.attendance, n_clusters, data.heirs, **given, **options)[1]


def paper(seeds):
    for covariates in False, True:
        fits = functools.partial(simulated, n_clusters=2, covariates=covariates)
        datasets = map(designs.paper_design, range(10 * seeds))
        gains = np.array([fits(data)["ari"] - fits(data, **PAPERS)["ari"] for data in datasets])
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        yield {"covariates": covariates, "gain_in_ari": gains.mean(), "error": error}


def sparse(seeds):
    for seed in range(seeds):
        for prior in "learnt", (0.5, 5):
            data = designs.sparse_design(seed)
            yield {"prior": str(prior), **simulated(data, 4, priors={"attendance": prior})}


def modes(seeds, folder, dataset, n_clusters):
    first = None
    for seed in range(seeds):
        fit, row = measured(read(folder, dataset), n_clusters, seed=seed)
        first = first or fit
        yield row | {"ari_with_first_seed": affinet.ari(first.heirs, fit.heirs)}


def continuous(n_actors, n_clusters, kind):
    if kind == "actors":
        yield simulated(designs.actor_design(0, n_actors, 100, n_clusters), n_clusters)
    else:
        data = designs.random_design(0, n_actors, 100, n_clusters, "continuous")
        yield simulated(data, n_clusters)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", help="paper, sparse, actors, both, large, or DATASET:K")
    parser.add_argument("--data", type=Path, help="has a folder of CSV files for each data set")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    for covariates in False, True:
        simulated(designs.paper_design(0), 2, covariates)
    cases = {
        "paper": paper(options.seeds),
        "sparse": sparse(options.seeds),
        "actors": continuous(2_000, 4, "actors"),
        "both": continuous(2_000, 4, "both"),
        "large": continuous(100_000, 3, "actors"),
    }
    for case in options.cases:
        dataset, _, n_clusters = case.partition(":")
        rows = cases.get(case) or modes(options.seeds, options.data, dataset, int(n_clusters))
        report(case, list(rows))


if __name__ == "__main__":
    main()
