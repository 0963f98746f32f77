"""The real data sets, and their default fits."""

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
