"""Simulation-based calibration (Talts et al. 2018). Run this module for the full form.

If a sampler targets the posterior, parameters drawn from the prior rank uniformly among the
draws that it makes from their data.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

import affinet
from tests.manet import naive

N_ACTORS, N_EVENTS, N_DRAWS, N_BINS = 24, 6, 99, 10
_SCORES = np.linspace(-1, 1, N_ACTORS)[:, None]
COVARIATES = {
    "none": {},
    "categorical": {
        "actors": np.arange(N_ACTORS)[:, None] % 2,
        "events": np.arange(N_EVENTS)[:, None] % 2,
    },
    "continuous, actors only": {"actors": _SCORES / _SCORES.std(ddof=1)},
}


def invariants(attendance, weights, values, design):
    """Quantities that do not depend on the parents' labels, for each draw."""
    by_count = naive.by_parent_count(weights)
    return pd.DataFrame(
        {
            "empty weight": by_count[:, 0],
            "weight of all parents": by_count[:, -1],
            "largest single weight": weights[:, 2 ** np.arange(values.shape[1])].max(axis=1),
            "lowest first parameter": values[:, :, 0].min(axis=1),
            "highest last parameter": values[:, :, -1].max(axis=1),
            "mean parameter": values.mean(axis=(1, 2)),
            "spread between parents": np.ptp(values, axis=1).mean(axis=1),
            "log-likelihood": _log_likelihood(attendance, weights, values, design),
        }
    )


def _log_likelihood(*arguments):
    return np.log(naive.joint(*arguments).sum(axis=2)).sum(axis=1)


def ranks(covariates, replicates, thin, n_clusters=2, seed=0, **options):
    """One row for each dataset. Data come from the default priors, whatever the fit is told."""
    given, options = (
        COVARIATES[covariates],
        {"priors": affinet.Priors(), "event_effects": False} | options,
    )
    design, sds = None, None
    if given:
        design = naive.design_matrix(N_ACTORS, N_EVENTS, given.get("actors"), given.get("events"))
        sds = np.full(design.shape[2], 5**0.5)
    name, rows = "coefficients" if given else "attendance", []
    for rng in np.random.default_rng(seed).spawn(replicates):
        truth = naive.draw_from_prior(rng, 1, n_clusters, affinet.Priors(), N_EVENTS, sds)
        data = affinet.simulate_manet(
            N_ACTORS, truth[0][0], **{name: truth[1][0]}, **given, seed=rng
        )
        schedule = {"burn_in": 30 * thin, "iterations": (30 + N_DRAWS) * thin, "thin": thin}
        fit = affinet.fit_manet(
            data.attendance, n_clusters, **given, chains=1, seed=rng, **schedule, **options
        )
        draws = invariants(data.attendance, fit.draws["weights"][0], fit.draws[name][0], design)
        rows.append((draws < invariants(data.attendance, *truth, design).iloc[0]).sum())
    return pd.DataFrame(rows)


def p_value(table):
    """The smallest χ² p-value for uniform ranks, times the number of quantities (Bonferroni)."""
    bins = table.to_numpy() * N_BINS // (N_DRAWS + 1)
    tests = [stats.chisquare(np.bincount(column, minlength=N_BINS)).pvalue for column in bins.T]
    return min(1.0, min(tests) * len(tests))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=500)
    replicates = parser.parse_args().replicates
    cases = [
        (covariates, 2, sampler) for sampler in ("exact", "published") for covariates in COVARIATES
    ]
    for covariates, n_clusters, sampler in [*cases, ("none", 3, "exact")]:
        table = ranks(covariates, replicates, 20, n_clusters, seed=1, sampler=sampler)
        print(f"{sampler}, K = {n_clusters}, {covariates}: p = {p_value(table):.2g}", flush=True)


if __name__ == "__main__":
    main()
