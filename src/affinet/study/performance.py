"""Performance measures and their Monte Carlo errors, after Morris, White and Crowther (2019).

All follow from running means and variances, so memory does not grow with the replicates.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from affinet.study.scores import COVERED, ERROR, Outcome

BIAS, EMPIRICAL_SE, MSE, RMSE, COVERAGE = "bias_", "empirical_se_", "mse_", "rmse_", "coverage_"


class Estimate(NamedTuple):
    """``estimate`` and ``mcse`` are None where there are too few replicates for them."""

    measure: str
    estimate: float | None
    mcse: float | None
    replicates: int


@dataclass(slots=True)
class Moments:
    """A running mean and variance, by Welford's update. The mean of 0s and 1s is exact."""

    count: int = 0
    total: float = 0.0
    mean: float = 0.0
    squares: float = 0.0

    def add(self, value: float) -> None:
        step = value - self.mean
        self.count += 1
        self.total += value
        self.mean = self.total / self.count
        self.squares += step * (value - self.mean)

    @property
    def deviation(self) -> float | None:
        return math.sqrt(max(self.squares, 0) / (self.count - 1)) if self.count > 1 else None

    def as_mean(self, measure: str) -> Estimate:
        mcse = self.deviation and self.deviation / math.sqrt(self.count)
        return Estimate(measure, self.mean, mcse, self.count)

    def as_deviation(self, measure: str) -> Estimate:
        mcse = self.deviation and self.deviation / math.sqrt(2 * (self.count - 1))
        return Estimate(measure, self.deviation, mcse, self.count)

    def as_root_mean(self, measure: str) -> Estimate:
        """The Monte Carlo error is by the delta method."""
        root, mcse = math.sqrt(self.mean), self.as_mean(measure).mcse
        return Estimate(measure, root, mcse and mcse / (2 * root), self.count)


class Performance:
    """How the methods do at one point of a grid, alone and against their baselines."""

    def __init__(self, comparisons: list[tuple[str, str]]) -> None:
        self.failed: Counter[str | tuple[str, str]] = Counter()
        self._comparisons = comparisons
        self._moments: dict[str | tuple[str, str], dict[str, Moments]] = defaultdict(
            lambda: defaultdict(Moments)
        )

    def add(self, outcomes: dict[str, Outcome]) -> None:
        """Take in one replicate."""
        terms = {name: dict(_terms(outcome.measures)) for name, outcome in outcomes.items()}
        for name, outcome in outcomes.items():
            self._add(name, terms[name], bool(outcome.error))
        for pair in self._comparisons:
            ours, baseline = (terms[name] for name in pair)
            gaps = {term: ours[term] - baseline[term] for term in ours.keys() & baseline.keys()}
            self._add(pair, gaps, any(outcomes[name].error for name in pair))

    def of(self, method: str) -> list[Estimate]:
        estimates = []
        for term, moments in self._moments[method].items():
            if term.startswith(MSE):
                estimates.append(moments.as_root_mean(RMSE + term.removeprefix(MSE)))
                continue
            estimates.append(moments.as_mean(term))
            if term.startswith(BIAS):
                estimates.append(moments.as_deviation(EMPIRICAL_SE + term.removeprefix(BIAS)))
        return sorted(estimates)

    def between(self, pair: tuple[str, str]) -> list[Estimate]:
        """Mean differences on the same datasets, over those where both have the measure."""
        return sorted(moments.as_mean(term) for term, moments in self._moments[pair].items())

    def _add(self, key: str | tuple[str, str], terms: dict[str, float], failed: bool) -> None:
        self.failed[key] += failed
        moments = self._moments[key]
        for term, value in terms.items():
            moments[term].add(value)


def _terms(measures: dict[str, float]) -> Iterator[tuple[str, float]]:
    """What one replicate adds to each mean."""
    for measure, value in measures.items():
        if measure.startswith(ERROR):
            yield BIAS + measure.removeprefix(ERROR), value
            yield MSE + measure.removeprefix(ERROR), value * value
        elif measure.startswith(COVERED):
            yield COVERAGE + measure.removeprefix(COVERED), value
        else:
            yield measure, value
