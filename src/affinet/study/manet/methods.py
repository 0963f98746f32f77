"""manet in all its variants, and Bayes' rule at the true parameters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import affinet
import affinet.manet
from affinet.manet import choice
from affinet.manet.settings import CRITERIA, ManetSettings
from affinet.settings import SWITCH, setting, whole
from affinet.study.functions import Arrays, checked_by

# A study keeps its meaning whatever the library's defaults are.
PAPERS = {
    "n_clusters": 2,
    "combine": "min",
    "criterion": "dic",
    "priors": {},
    "event_effects": False,
    "chains": 1,
    "iterations": 10_000,
    "burn_in": 4_000,
}


class Options(ManetSettings):
    covariates: bool = setting(False, SWITCH, "Use those that the data have.")
    draws: int = setting(0, whole(0), "Evenly spaced draws to keep, for figures and calibration.")

    def __init__(self, /, **options: Any) -> None:
        options = PAPERS | options
        if isinstance(options["priors"], Mapping):
            options["priors"] = {"attendance": (1, 1), **options["priors"]}
        super().__init__(options)


@checked_by(Options)
def manet(data: Arrays, rng: np.random.Generator, **options: Any) -> Arrays:
    """Allocations, and with covariates the posterior means and 95% intervals."""
    chosen = Options(**options)
    settings, n_draws = chosen.keywords(ManetSettings), chosen.draws
    covariates = _covariates(data) if chosen.covariates else {}
    fit = affinet.fit_manet(data["attendance"], **covariates, **settings, seed=rng)
    estimates = {"heirs": fit.heirs.to_numpy(), "n_clusters": fit.n_clusters}
    pooled = {name: draws.reshape(-1, *draws.shape[2:]) for name, draws in fit.draws.items()}
    if covariates:
        lower, upper = np.quantile(pooled["coefficients"], [0.025, 0.975], axis=0)
        estimates["coefficients"] = pooled["coefficients"].mean(axis=0)
        estimates["coefficients_se"] = pooled["coefficients"].std(axis=0, ddof=1)
        estimates |= {"coefficients_lower": lower, "coefficients_upper": upper}
    for name, draws in pooled.items() if n_draws else ():
        estimates[f"{name}_draws"] = draws[np.linspace(0, len(draws) - 1, n_draws, dtype=int)]
    return estimates


class CountOptions(ManetSettings):
    def __init__(self, /, **options: Any) -> None:
        super().__init__(options)


@checked_by(CountOptions)
def cluster_counts(data: Arrays, rng: np.random.Generator, **options: Any) -> dict[str, Arrays]:
    """The K that each criterion takes, all from one fit with the library's defaults."""
    table = affinet.fit_manet(data["attendance"], **options, seed=rng).candidates
    return {name: {"n_clusters": choice.chosen(table, name)[0]} for name in CRITERIA}


def oracle(data: Arrays, rng: np.random.Generator, truth: Arrays) -> Arrays:
    """The most probable heirs given the true parameters: what no method can beat on average."""
    key = "coefficients" if "coefficients" in truth else "attendance"
    probabilities = affinet.manet.heir_posterior(
        data["attendance"], truth["weights"], **{key: truth[key]}, **_covariates(data)
    )
    return {"heirs": probabilities.argmax(axis=1), "n_clusters": truth["n_clusters"]}


def warm_up() -> None:
    """Compile what the fits need."""
    data = {"attendance": np.eye(4), "actors": np.eye(4)[:, :1], "events": np.eye(4)[:, :1]}
    for covariates in False, True:
        for sampler in "exact", "published":
            options = {"covariates": covariates, "sampler": sampler}
            manet(data, np.random.default_rng(0), iterations=20, burn_in=10, **options)


def _covariates(data: Arrays) -> Arrays:
    return {name: data[name] for name in ("actors", "events") if name in data}
