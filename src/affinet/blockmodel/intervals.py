"""Intervals for a fit's parameters: from refits of simulated data, or given the blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from affinet._numerics.threads import map_threads
from affinet.blockmodel.level import LEAST_EVIDENCE, Level
from affinet.blockmodel.tie_model import TieModel


@dataclass(frozen=True)
class Parameter:
    """A matrix of means, and the expected ``observations`` behind each.

    ``ceiling`` is 1 for chances, and infinite for Poisson rates.
    """

    level: int
    name: str
    estimate: np.ndarray
    observations: np.ndarray
    ceiling: float = 1.0

    @classmethod
    def connectivity(cls, level: int, model: TieModel, dyads: np.ndarray) -> "Parameter":
        is_rate = model.network.family == "poisson" or model.propensities is not None
        return cls(level, "connectivity", model.connectivity, dyads, np.inf if is_rate else 1.0)

    def off_the_boundary(self) -> np.ndarray:
        """With half an observation more in each cell, so that a 0 gets a real interval."""
        totals = self.estimate * self.observations + 0.5
        if self.name == "mixing":
            return totals / totals.sum(axis=0)
        is_known = self.observations >= LEAST_EVIDENCE
        return np.where(is_known, totals / (self.observations + 1), self.estimate)

    def jeffreys(self, tails: np.ndarray) -> np.ndarray:
        """The two ends, for binomial or Poisson sampling within known blocks."""
        count, totals = self.observations.clip(LEAST_EVIDENCE), self.estimate * self.observations
        tails = tails[:, None, None]
        if self.ceiling == 1:
            return special.betaincinv(totals + 0.5, count - totals + 0.5, tails)
        return special.gammaincinv(totals + 0.5, tails) / count

    def table(self, ends: np.ndarray) -> pd.DataFrame:
        is_known = self.observations >= LEAST_EVIDENCE
        lower = np.where(is_known, ends[0].clip(0, self.estimate), 0)
        upper = np.where(is_known, ends[1].clip(self.estimate, self.ceiling), self.ceiling)
        return _table(self.level, self.name, self.estimate, lower, upper)


def of_chain(
    levels: Sequence[Level], affiliations: Sequence[sparse.csr_array]
) -> Iterator[Parameter]:
    for number, level in enumerate(levels):
        yield Parameter.connectivity(number, level.tie_model, level.observed_dyads)
        if level.mixing_matrix is not None:
            staff = affiliations[number].sum(axis=0)
            # Colleagues who resemble each other count as fewer.
            staff = staff / (1 + (staff - 1).clip(0) / (1 + level.host_concentration))
            members = staff @ levels[number + 1].memberships
            observations = np.broadcast_to(members, level.mixing_matrix.shape)
            yield Parameter(number, "mixing", level.mixing_matrix, observations)


def bootstrapped(
    parameters: Sequence[Parameter],
    refit: Callable[[np.random.Generator], Sequence[np.ndarray]],
    streams: Sequence[np.random.Generator],
    tails: np.ndarray,
    threads: int,
) -> Iterator[pd.DataFrame]:
    """Percentile intervals, moved to correct the bias that the refits show."""
    refits = zip(*map_threads(refit, streams, threads), strict=True)
    for parameter, draws in zip(parameters, map(np.array, refits), strict=True):
        mean = draws.mean(axis=0)
        bias = mean - parameter.off_the_boundary()
        # Weibull's positions keep the nominal coverage with few refits; the default falls short.
        spread = np.quantile(draws, tails, axis=0, method="weibull") - mean
        yield parameter.table(parameter.estimate - bias + spread)


def of_values(level: int, model: TieModel, dyads: np.ndarray, tails: np.ndarray) -> pd.DataFrame:
    """For the median value of a weighted tie, given the blocks."""
    assert model.value_locations is not None
    scale, ties = model.value_scale, model.connectivity * dyads
    errors = np.where(ties >= LEAST_EVIDENCE, scale.spread / np.sqrt(ties.clip(1e-9)), np.inf)
    scores = (model.value_locations + sign * errors for sign in special.ndtri(tails))
    return _table(level, "value", *map(scale.values_at, [model.value_locations, *scores]))


def _table(level: int, name: str, *matrices: np.ndarray) -> pd.DataFrame:
    rows, columns = np.indices(matrices[0].shape).reshape(2, -1)
    cells = dict(zip(("estimate", "lower", "upper"), map(np.ravel, matrices), strict=True))
    return pd.DataFrame({"level": level, "parameter": name, "row": rows, "column": columns} | cells)
