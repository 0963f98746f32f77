"""Simulation-based calibration (Talts et al. 2018). Run this module for the full form.

If a sampler targets the posterior, parameters drawn from the prior rank uniformly among the
draws that it makes from their data.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import affinet
from tests.manet import naive

N_ACTORS, N_EVENTS, N_DRAWS, N_BINS = 24, 6, 99, 10
_SCORES = np.linspace(-1, 1, N_ACTORS)[:, None]
_CATEGORICAL = {
    "actors": np.arange(N_ACTORS)[:, None] % 2,
    "events": np.arange(N_EVENTS)[:, None] % 2,
}
_CONTINUOUS = {"actors": _SCORES / _SCORES.std(ddof=1)}
_LEARNT = {"priors": affinet.Priors(attendance="learnt")}
MODELS = {
    "plain": {},
    "three": {"n_clusters": 3},
    "categorical": _CATEGORICAL,
    "continuous": _CONTINUOUS,
    "learnt": _LEARNT,
    "event-effects": _CATEGORICAL | {"event_effects": True},
    "continuous-learnt": _CONTINUOUS | _LEARNT,
    "mean": _CATEGORICAL | {"event_effects": True, "combine": "mean", "pairs": [(0, 0)]},
}


def invariants(attendance, draws, model):
    """Quantities that do not depend on the parents' labels, for each draw."""
    weights, values = draws["weights"], draws.get("coefficients", draws.get("attendance"))
    by_count = naive.by_parent_count(weights)
    design = naive.design_of(model, N_ACTORS, N_EVENTS)
    likelihoods = naive.joint(attendance, draws, design, model["combine"]).sum(axis=2)
    quantities = {
        "empty weight": by_count[:, 0],
        "weight of all parents": by_count[:, -1],
        "largest single weight": weights[:, 2 ** np.arange(values.shape[1])].max(axis=1),
        "lowest first parameter": values[:, :, 0].min(axis=1),
        "highest last parameter": values[:, :, -1].max(axis=1),
        "mean parameter": values.mean(axis=(1, 2)),
        "spread between parents": np.ptp(values, axis=1).mean(axis=1),
        "log-likelihood": np.log(likelihoods).sum(axis=1),
    }
    if "event_sd" in draws:
        quantities["σ"] = draws["event_sd"]
    if "attendance_prior" in draws:
        quantities["b₁"], quantities["b₂"] = draws["attendance_prior"].T
    return quantities


def ranks(name, replicates, seed=0, **options):
    """One row for each dataset. Data come from the model's priors, whatever the fit is told."""
    model, rows = naive.PAPERS | MODELS[name], []
    design = naive.design_of(model, N_ACTORS, N_EVENTS)
    for rng in np.random.default_rng(seed).spawn(replicates):
        truth = naive.draw_from_prior(rng, 1, N_EVENTS, model)
        attendance = naive.simulate(rng, N_ACTORS, truth, design, model["combine"])
        fit = affinet.fit_manet(attendance, **naive.arguments(model) | options, seed=rng)
        pooled = {key: draws.reshape(-1, *draws.shape[2:]) for key, draws in fit.draws.items()}
        spaced = np.linspace(0, len(pooled["weights"]) - 1, N_DRAWS).round().astype(int)
        ours = invariants(attendance, {key: draws[spaced] for key, draws in pooled.items()}, model)
        true = invariants(attendance, truth, model)
        rows.append({key: (ours[key] < true[key]).sum() for key in ours})
    return pd.DataFrame(rows)


def one_chain(thin):
    return {"chains": 1, "burn_in": 30 * thin, "iterations": (30 + N_DRAWS) * thin, "thin": thin}


def p_value(table):
    """The smallest χ² p-value for uniform ranks, times the number of quantities (Bonferroni)."""
    bins = table.to_numpy() * N_BINS // (N_DRAWS + 1)
    tests = [stats.chisquare(np.bincount(column, minlength=N_BINS)).pvalue for column in bins.T]
    return min(1.0, min(tests) * len(tests))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=", ".join(MODELS))
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--thin", type=int, default=20, help="0 runs 4 chains until they converge")
    parser.add_argument("--sampler", default="exact")
    parser.add_argument("--tempering", action=argparse.BooleanOptionalAction)
    given = parser.parse_args()
    options = {"sampler": given.sampler, "tempering": given.tempering}
    for name in given.models:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            schedule = one_chain(given.thin) if given.thin else {}
            table = ranks(name, given.replicates, seed=1, **options, **schedule)
        covered = ((table >= 5) & (table < 95)).mean(axis=1)
        print(
            f"{name}: p = {p_value(table):.2g}; 90% intervals cover {covered.mean():.3f} "
            f"± {covered.sem():.3f}; {len(caught)} fits warned",
            flush=True,
        )


if __name__ == "__main__":
    main()
