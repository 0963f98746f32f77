"""Performance measures, after Morris, White and Crowther (2019) and the R package rsimsum.

All follow from running means and variances, so memory does not grow with the replicates.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from affinet.study.moments import Estimate, Moments, Z, positive
from affinet.study.scores import COVERED, ERROR, Outcome
from affinet.study.scoring import LOWER, SE, UPPER

BIAS, EMPIRICAL_SE, MSE, RMSE, COVERAGE = "bias_", "empirical_se_", "mse_", "rmse_", "coverage_"
MODEL_SE, RELATIVE_SE_ERROR = "model_se_", "relative_se_error_"
DEBIASED_COVERAGE, RELATIVE_PRECISION = "debiased_coverage_", "relative_precision_"

# What can go wrong in a replicate. Each is counted beside every estimate, and is a share itself.
TROUBLES = "failed", "warned", "unconverged"


class Measure(NamedTuple):
    """A statistic of a parameter, or with no parameter the mean of an estimand's own measure."""

    statistic: str
    parameter: str = ""

    @property
    def name(self) -> str:
        return self.statistic + self.parameter


class Subject(NamedTuple):
    """A method, or with a baseline the difference between the two on the same datasets."""

    method: str
    baseline: str = ""


class Performance:
    """How the methods do at one point of a grid, alone and against their baselines."""

    def __init__(self, comparisons: list[Subject]) -> None:
        self.troubles: dict[Subject, Counter[str]] = defaultdict(Counter)
        self._comparisons = comparisons
        self._means, self._shares, self._variances, self._paired_errors = (
            defaultdict[Subject, dict[tuple[str, str], Moments]](lambda: defaultdict(Moments))
            for _ in range(4)
        )

    def add(self, outcomes: dict[str, Outcome]) -> None:
        """Take in one replicate."""
        terms = {name: dict(_terms(outcome.measures)) for name, outcome in outcomes.items()}
        troubles = {name: _troubles(outcome) for name, outcome in outcomes.items()}
        for name, found in terms.items():
            subject = Subject(name)
            _add(self._means[subject], found)
            _add(self._shares[subject], troubles[name])
            self.troubles[subject].update(
                kind for (kind, _), seen in troubles[name].items() if seen
            )
            _add(self._variances[subject], {t: se * se for t, se in found.items() if t[0] == SE})
        for pair in self._comparisons:
            ours, theirs = terms[pair.method], terms[pair.baseline]
            _add(self._means[pair], _gaps(ours, theirs))
            either = troubles[pair.method], troubles[pair.baseline]
            _add(self._shares[pair], _gaps(*either))
            self.troubles[pair].update({t[0] for each in either for t in each if each[t]})
            for term, error in ours.items():
                if term[0] == BIAS and term in theirs:
                    self._paired_errors[pair]["method", term[1]].add(error)
                    self._paired_errors[pair]["baseline", term[1]].add(theirs[term])

    @property
    def has_intervals(self) -> bool:
        return any(term[0] == COVERAGE for means in self._means.values() for term in means)

    def debias(self, replicates: Iterable[dict[str, Outcome]]) -> None:
        """Go through the replicates again, to see which intervals hold the mean estimate."""
        for outcomes in replicates:
            for name, outcome in outcomes.items():
                means = self._means[Subject(name)]
                for parameter, lower, upper in _intervals(outcome.measures):
                    bias = means[BIAS, parameter].mean
                    means[DEBIASED_COVERAGE, parameter].add(lower <= bias <= upper)

    def of(self, subject: Subject) -> dict[Measure, Estimate]:
        """By name. An estimand's own measure replaces a derived one that it is named like."""
        found = dict(self._between(subject) if subject.baseline else self._alone(subject))
        kept = (m for m in found if not m.parameter or Measure(m.name) not in found)
        return {measure: found[measure] for measure in sorted(kept, key=lambda m: m.name)}

    def reliability(self, subject: Subject) -> dict[Measure, Estimate]:
        """The share of all the replicates with each trouble."""
        return {
            Measure(*term): moments.as_difference() if subject.baseline else moments.as_mean()
            for term, moments in self._shares[subject].items()
        }

    def _alone(self, subject: Subject) -> Iterator[tuple[Measure, Estimate]]:
        means = self._means[subject]
        for (statistic, parameter), moments in means.items():
            if statistic == MSE and parameter:
                yield Measure(RMSE, parameter), moments.as_root_mean()
                continue
            yield Measure(statistic, parameter), moments.as_mean()
            if statistic == BIAS and parameter:
                yield Measure(EMPIRICAL_SE, parameter), moments.as_deviation()
        for (_, parameter), variances in self._variances[subject].items():
            model, empirical = variances.as_root_mean(), means[BIAS, parameter].as_deviation()
            yield Measure(MODEL_SE, parameter), model
            yield Measure(RELATIVE_SE_ERROR, parameter), _relative_error(model, empirical)

    def _between(self, pair: Subject) -> Iterator[tuple[Measure, Estimate]]:
        errors = self._paired_errors[pair]
        for (statistic, parameter), gaps in self._means[pair].items():
            yield Measure(statistic, parameter), gaps.as_difference()
            if statistic == BIAS and parameter:
                ours, theirs = errors["method", parameter], errors["baseline", parameter]
                yield Measure(RELATIVE_PRECISION, parameter), _precision_gain(ours, theirs, gaps)


def _relative_error(model: Estimate, empirical: Estimate) -> Estimate:
    if not (model.estimate and empirical.estimate and model.mcse is not None and empirical.mcse):
        return Estimate(replicates=model.replicates)
    error = math.hypot(model.mcse / model.estimate, empirical.mcse / empirical.estimate)
    return positive(model.estimate / empirical.estimate, error, model.replicates, less=1)


def _precision_gain(ours: Moments, theirs: Moments, gaps: Moments) -> Estimate:
    if ours.squares <= 0 or theirs.squares <= 0:
        return Estimate(replicates=gaps.count)
    products = (ours.squares + theirs.squares - gaps.squares) / 2
    squared_correlation = min(products / ours.squares * products / theirs.squares, 1)
    error = 2 * math.sqrt((1 - squared_correlation) / (gaps.count - 1))
    return positive(theirs.squares / ours.squares, error, gaps.count, less=1)


Terms = dict[tuple[str, str], float]


def _add(moments: dict[tuple[str, str], Moments], terms: Terms) -> None:
    for term, value in terms.items():
        moments[term].add(value)


def _gaps(ours: Terms, theirs: Terms) -> Terms:
    return {term: value - theirs[term] for term, value in ours.items() if term in theirs}


def _troubles(outcome: Outcome) -> Terms:
    """A fit that failed counts as that alone."""
    failed = bool(outcome.error)
    seen = failed, bool(outcome.warning) and not failed, not outcome.converged and not failed
    return {(kind, ""): value for kind, value in zip(TROUBLES, seen, strict=True)}


def _terms(measures: dict[str, float]) -> Iterator[tuple[tuple[str, str], float]]:
    """What one replicate adds to each mean."""
    for measure, value in measures.items():
        if measure.startswith(ERROR):
            parameter = measure.removeprefix(ERROR)
            yield (BIAS, parameter), float(value)
            yield (MSE, parameter), float(value * value)
            if SE + parameter in measures:
                yield (SE, parameter), measures[SE + parameter]
            if COVERED + parameter not in measures and (ends := interval(measures, parameter)):
                yield (COVERAGE, parameter), ends[0] <= 0 <= ends[1]
        elif measure.startswith(COVERED):
            covered = bool(value) if value in (0, 1) else value
            yield (COVERAGE, measure.removeprefix(COVERED)), covered
        elif not (measure.startswith((SE, LOWER, UPPER)) and _has_error(measure, measures)):
            yield (measure, ""), value


def _has_error(measure: str, measures: dict[str, float]) -> bool:
    return any(
        measure.startswith(prefix) and ERROR + measure.removeprefix(prefix) in measures
        for prefix in (SE, LOWER, UPPER)
    )


def _intervals(measures: dict[str, float]) -> Iterator[tuple[str, float, float]]:
    for measure in measures:
        if measure.startswith(ERROR):
            parameter = measure.removeprefix(ERROR)
            if ends := interval(measures, parameter):
                yield parameter, *ends


def interval(measures: dict[str, float], parameter: str) -> tuple[float, float] | None:
    """The ends of one replicate's interval, less the truth.

    A standard error stands for a normal interval, unless the estimand judges coverage itself.
    """
    if LOWER + parameter in measures and UPPER + parameter in measures:
        return measures[LOWER + parameter], measures[UPPER + parameter]
    if SE + parameter in measures and COVERED + parameter not in measures:
        error, margin = measures[ERROR + parameter], Z * measures[SE + parameter]
        return error - margin, error + margin
    return None
