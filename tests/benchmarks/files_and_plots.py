"""Saving and plotting at two sizes: `python -m tests.benchmarks.files_and_plots`."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import affinet
from affinet.blockmodel.block_fit import ExploredModel
from affinet.blockmodel.independence.pair import coarse_probabilities
from affinet.blockmodel.level import Level
from affinet.blockmodel.multilevel import IndependentFit, MultilevelFit
from affinet.data.networks import as_hierarchy
from affinet.io.files import read_affiliations, read_network
from affinet.io.spreadsheets import write_csv
from tests.benchmarks.measure import isolated, report, timed

BLOCKS = 4
FILES = ("people.csv", "groups.csv", "affiliations.csv")


def prepare(n, folder):
    """Files with n people, n / 10 groups and mean degree 20, and a fit at the true blocks."""
    pattern = (1 + 7 * np.eye(BLOCKS)) / (1 + 7 / BLOCKS)
    sizes, mixing = [n, n // 10], 0.05 + 0.8 * np.eye(BLOCKS)
    rates, even = [20 * pattern / size for size in sizes], np.full(BLOCKS, 1 / BLOCKS)
    data = affinet.simulate_multilevel(sizes, rates, [mixing], even)
    labels = [np.array([f"{kind}{i}" for i in range(n)], dtype=object) for kind in "PG"]
    matrices = [network.ties for network in data.networks] + [data.affiliations[0]]
    for name, matrix, ends in zip(FILES, matrices, [(0, 0), (1, 1), (0, 1)], strict=True):
        rows, columns = matrix.nonzero()
        once = (rows < columns) | (ends[0] != ends[1])
        pairs = {"from": labels[ends[0]][rows[once]], "to": labels[ends[1]][columns[once]]}
        pd.DataFrame(pairs).to_csv(folder / name, index=False)

    levels = tuple(
        Level(
            network,
            sparse.eye_array(BLOCKS).tocsr()[blocks],
            rate,
            gamma,
            np.array([even, even]),
            np.ones_like(rate),
        )
        for network, blocks, rate, gamma in zip(
            read(folder).networks, data.blocks, rates, [mixing, None], strict=True
        )
    )
    MultilevelFit(
        levels=levels,
        affiliations=data.affiliations,
        criterion="icl",
        icl=0.0,
        bic=0.0,
        bounds=np.zeros(1),
        converged=True,
        models=tuple(ExploredModel(level, (BLOCKS,), (), 0.0, 0.0, 0.0) for level in (0, 1)),
        independent=IndependentFit(levels, 0.0, 0.0),
        prefers_multilevel=True,
        pair_preferences=(True,),
        separate_probabilities=tuple(map(coarse_probabilities, levels)),
        permutation_seed=0,
    ).save(folder / "fit.zip")


def read(folder):
    people, groups, affiliations = (folder / name for name in FILES)
    networks = [read_network(path, directed=False) for path in (people, groups)]
    return as_hierarchy(networks, [read_affiliations(affiliations)])


def seconds(task, folder):
    fit, loading = timed(affinet.load, folder / "fit.zip")
    if task == "save":
        return timed(fit.save, folder / "again.zip")[1]
    if task == "write memberships":
        return timed(write_csv, fit.levels[0].blocks.reset_index(), folder / "blocks.csv")[1]
    if task == "plot":
        return timed(affinet.plots.save_figures, fit, folder)[1]
    return loading


def main():
    tasks = ["save", "load"]
    rows = {task: {"task": task} for task in [*tasks, "write memberships", "plot"]}
    for n in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as folder:
            isolated(prepare, n, Path(folder))
            for task, row in rows.items():
                runs = [isolated(seconds, task, Path(folder)) for _ in range(3)]
                row[f"s at {n:,}"], row[f"MB at {n:,}"] = min(runs)
    for row in rows.values():
        row["time ratio"] = row["s at 1,000,000"] / row["s at 100,000"]
    report(
        "CPU seconds (least of 3) and peak memory, for n people with ten ties each",
        list(rows.values()),
    )


if __name__ == "__main__":
    main()
