"""R-hat with default settings on the real data sets. Run this module to try 20 seeds."""

import argparse
from pathlib import Path

import pandas as pd

import affinet

# The data set, the number of clusters, and whether its event types are covariates.
CASES = [
    ("southern_women", 2, False),
    ("noordin", 2, False),
    ("concerts", 3, False),
    ("noordin", 2, True),
]


def read(folder, dataset, table="attendance"):
    return pd.read_csv(folder / dataset / f"{table}.csv", index_col=0)


def default_fit(folder, dataset, n_clusters, with_types, seed):
    events = read(folder, dataset, "events") if with_types else None
    return affinet.fit_manet(read(folder, dataset), n_clusters, events=events, seed=seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has a folder of CSV files for each data set")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    for case in CASES:
        tables = [
            default_fit(options.folder, *case, seed).summary() for seed in range(options.seeds)
        ]
        r_hat = pd.Series([table["r_hat"].max() for table in tables])
        ess = min(table["ess_bulk"].min() for table in tables)
        print(
            f"{case}: R-hat < 1.01 for {(r_hat < 1.01).sum()} of {options.seeds} seeds, "
            f"largest {r_hat.max():.4f}, smallest ESS {ess:.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
