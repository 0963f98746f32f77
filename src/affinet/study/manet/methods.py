"""manet in all its variants, and Bayes' rule at the true parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import affinet
import affinet.manet
from affinet.checks import counts, one_of, whole_number
from affinet.study.functions import Arrays, checked_by


@dataclass(frozen=True)
class Options:
    """`affinet.fit_manet`'s settings, and two more.

    ``covariates`` says whether to use those that the data have. ``draws`` is how many evenly
    spaced draws to keep for figures and calibration.
    """

    covariates: bool = False
    draws: int = 0
    n_clusters: int | list[int] = 2
    combine: str = "min"
    overlap: bool = True
    sampler: str = "exact"
    chains: int = 1
    iterations: int = 10_000
    burn_in: int = 4_000
    tempering: bool | None = None

    def __post_init__(self) -> None:
        counts("n_clusters", self.n_clusters)
        one_of("combine", self.combine, ("min", "max"))
        one_of("sampler", self.sampler, ("exact", "published"))
        one_of("tempering", self.tempering, (None, False, True))
        for name in "covariates", "overlap":
            one_of(name, getattr(self, name), (False, True))
        for name, minimum in ("draws", 0), ("chains", 1), ("burn_in", 0):
            whole_number(name, getattr(self, name), minimum)
        whole_number("iterations", self.iterations, self.burn_in + 1)


@checked_by(Options)
def manet(data: Arrays, rng: np.random.Generator, **options: Any) -> Arrays:
    """Allocations, and with covariates the posterior means and 95% intervals."""
    settings = dict(vars(Options(**options)))
    covariates = _covariates(data) if settings.pop("covariates") else {}
    n_draws = settings.pop("draws")
    fit = affinet.fit_manet(data["attendance"], **covariates, **settings, seed=rng)
    estimates = {"heirs": fit.heirs.to_numpy(), "n_clusters": fit.n_clusters}
    pooled = {name: draws.reshape(-1, *draws.shape[2:]) for name, draws in fit.draws.items()}
    if covariates:
        lower, upper = np.quantile(pooled["coefficients"], [0.025, 0.975], axis=0)
        estimates["coefficients"] = pooled["coefficients"].mean(axis=0)
        estimates |= {"coefficients_lower": lower, "coefficients_upper": upper}
    for name, draws in pooled.items() if n_draws else ():
        estimates[f"{name}_draws"] = draws[np.linspace(0, len(draws) - 1, n_draws, dtype=int)]
    return estimates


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
