"""The full multilevel analysis beside R MLVSBM: both searches and the verdict."""

import argparse
import functools
import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import affinet
from tests.benchmarks.measure import has_r_package, isolated, report, run_peer, timed
from tests.multilevel.cases import planted, reference_cases


def simulated_cases(count):
    """Paper-sized networks: three topologies, faint to clear, some directed or partly observed."""
    rng = np.random.default_rng(20270102)
    shapes = np.eye(3), 1 - np.eye(3), np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0]])
    kinds = [{}, {}, {}, {"directed": [True, False]}, {"unobserved": 0.25}]
    for options in itertools.islice(itertools.cycle(kinds), count):
        alpha = rng.choice([0.05, 0.1]) * (1 + rng.uniform(1, 4) * shapes[rng.integers(3)])
        delta = rng.random()
        data = affinet.simulate_multilevel(
            [180, 60],
            [alpha, planted(0.5, 0.1)],
            [planted(delta, (1 - delta) / 2)],
            [1 / 3] * 3,
            seed=rng,
            **options,
        )
        matrices = [
            np.where(n.unobserved.toarray(), np.nan, n.ties.toarray()) for n in data.networks
        ]
        yield matrices, [data.affiliations[0].toarray()], data.blocks


def stored_cases(folder):
    for _, networks, (affiliation,), partitions in reference_cases(folder):
        yield (
            [n.to_numpy(float) for n in networks],
            [affiliation.to_numpy(float)],
            partitions["true"],
        )


def ours(cases, criterion):
    fit = functools.partial(affinet.fit_multilevel, criterion=criterion, threads=1)
    for case in cases:
        fit(*case[:2])
    runs = (timed(fit, *case[:2]) for case in cases)
    return [
        {"cpu": cpu, "blocks": [level.blocks.tolist() for level in fit.levels]} for fit, cpu in runs
    ]


def mlvsbm(networks, affiliations):
    with tempfile.TemporaryDirectory() as folder:
        names = "individuals", "organizations", "affiliation"
        for name, matrix in zip(names, [*networks, *affiliations], strict=True):
            pd.DataFrame(matrix).to_csv(
                f"{folder}/{name}.csv", header=False, index=False, na_rep="NA"
            )
        return run_peer("Rscript", Path(__file__).with_name("multilevel_peer.R"), folder)


def scores(cases, answers):
    return pd.DataFrame(
        {
            "cpu_seconds": answer["cpu"],
            "icl": affinet.partition_icl(networks, affiliations, answer["blocks"]),
            "ari_individuals": affinet.ari(truth[0], answer["blocks"][0]),
            "ari_organizations": affinet.ari(truth[1], answer["blocks"][1]),
        }
        for (networks, affiliations, truth), answer in zip(cases, answers, strict=True)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=30, help="how many to simulate")
    parser.add_argument("--stored", type=Path, help="use this folder of stored cases instead")
    options = parser.parse_args()
    cases = list(
        stored_cases(options.stored) if options.stored else simulated_cases(options.networks)
    )
    runs = {criterion: isolated(ours, cases, criterion) for criterion in ("icl", "evidence")}
    tables = {criterion: scores(cases, answers) for criterion, (answers, _) in runs.items()}
    peaks = {criterion: peak for criterion, (_, peak) in runs.items()}
    if has_r_package("MLVSBM"):
        answers, memory = zip(*(mlvsbm(*case[:2]) for case in cases), strict=True)
        finished = [number for number, answer in enumerate(answers) if answer]
        print(f"MLVSBM finished {len(finished)} of {len(cases)}. Only those are compared.")
        them = scores([cases[n] for n in finished], [answers[n] for n in finished])
        tables = {name: table.loc[finished].set_axis(them.index) for name, table in tables.items()}
        margin = tables["icl"]["icl"] - them["icl"]
        comparison = {
            f"{name}_speed_up": them["cpu_seconds"].sum() / table["cpu_seconds"].sum()
            for name, table in tables.items()
        } | {"mean_icl_margin": margin.mean(), "mcse": margin.sem(), "worst_margin": margin.min()}
        report("affinet against MLVSBM", [comparison])
        tables["MLVSBM"], peaks["MLVSBM"] = them, max(memory)
    rows = [{"fit": name, **table.mean(), "peak_mb": peaks[name]} for name, table in tables.items()]
    report(f"Means over {len(tables['icl'])} networks", rows)


if __name__ == "__main__":
    main()
