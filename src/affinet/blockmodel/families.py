"""The laws of a relation's entries, given the blocks at their two ends.

Each is an exponential family, so a pair of blocks comes down to two numbers: the ``total`` of
its entries, and its ``exposure``, the amount of observation behind them.

    family     total                    exposure
    BERNOULLI  ties                     observed dyads
    POISSON    counts                   observed dyads, weighted by θ[i] θ[j] if corrected
    NORMAL     the ties' normal scores  ties
    MIXING     members in the block     all members of the upper block
"""

import math

import numpy as np
from scipy.special import gammaln

from affinet._numerics.compilation import step

BERNOULLI, POISSON, NORMAL, MIXING = range(4)

# Means stay inside these limits, so that their logarithms are finite.
_SMALLEST, _LARGEST = 1e-16, 1 - 1e-12
NEGLIGIBLE = 1e-9
_LEAST_VARIANCE = 1e-3
_LOG_FACTORIALS = gammaln(np.arange(8192) + 1.0)


@step
def estimate(family: int, total: float, exposure: float) -> float:
    """The most likely mean."""
    mean = total / max(exposure, NEGLIGIBLE)
    if family == NORMAL:
        return mean if exposure > NEGLIGIBLE else 0.0
    return max(mean if family == POISSON else min(mean, _LARGEST), _SMALLEST)


@step
def natural(family: int, mean: float) -> tuple[float, float]:
    """The log-likelihood of each unit of total, and of each unit of exposure."""
    if family == NORMAL:
        return mean, -mean * mean / 2
    if family == BERNOULLI:
        absent = math.log1p(-mean)
        return math.log(mean) - absent, absent
    return math.log(mean), -mean if family == POISSON else 0.0


@step
def likelihood(family: int, total: float, exposure: float) -> float:
    """The log-likelihood at the most likely mean, and at a variance of 1."""
    per_total, per_exposure = natural(family, estimate(family, total, exposure))
    return total * per_total + exposure * per_exposure


@step
def with_spread(family: int, explained: float, exposure: float) -> tuple[float, float]:
    """A whole relation's log-likelihood once its variance is fitted too, and 1 / that variance.

    A score stands for its whole interval of quantiles, so the squares add up to the number of
    ties. The variance within those intervals is never explained, even if all values are equal.
    """
    if family != NORMAL or exposure < NEGLIGIBLE:
        return explained, 1.0
    variance = max(1 - 2 * explained / exposure, _LEAST_VARIANCE)
    return -exposure / 2 * math.log(variance), 1 / variance


@step
def conjugate(family: int, mean: float, concentration: float) -> tuple[float, float]:
    """The prior about a mean, as a total and an exposure. Its relative variance is 1 / c."""
    if family == NORMAL:
        return 0.0, concentration
    exposure = concentration / (min(mean, 1 - mean) if family == BERNOULLI else mean)
    return mean * exposure, exposure


@step
def log_normalizer(family: int, total: float, exposure: float) -> float:
    """Of a count's prior or posterior. Their difference is the log marginal likelihood."""
    if family == POISSON:
        return math.lgamma(total) - total * math.log(exposure)
    absent = max(exposure - total, NEGLIGIBLE)
    return math.lgamma(total) + math.lgamma(absent) - math.lgamma(exposure)


@step
def placement(family: int, total: float, exposure: float) -> float:
    """The log chance that a count's ties, given their number, fall on the dyads where they are."""
    if total < NEGLIGIBLE:
        return 0.0
    if family == POISSON:
        return log_factorial(total) - total * math.log(max(exposure, NEGLIGIBLE))
    absent = max(exposure - total, 0.0)
    return log_factorial(total) + log_factorial(absent) - log_factorial(total + absent)


@step
def located(total: float, exposure: float, precision: float, concentration: float) -> float:
    """The log marginal likelihood of normal scores, less what it would be at a mean of 0."""
    shrunk = precision * total * total / (exposure + concentration)
    return (shrunk - math.log1p(exposure / concentration)) / 2


@step
def log_growth(count: float, added: float) -> float:
    """log (count + added)! − log count!, faster. Small counts are taken to be whole."""
    if count + added >= len(_LOG_FACTORIALS):
        return log_factorial(count + added) - log_factorial(count)
    after, before = np.uint64(np.int64(count + added)), np.uint64(np.int64(count))
    return _LOG_FACTORIALS[after] - _LOG_FACTORIALS[before]


@step
def log_factorial(count: float) -> float:
    """From a table where it can be, since the search does little else."""
    if count >= len(_LOG_FACTORIALS):
        return (count + 0.5) * math.log(count) - count + 0.9189385332046727 + 1 / (12 * count)
    whole = np.int64(count)
    return _LOG_FACTORIALS[np.uint64(whole)] if whole == count else math.lgamma(count + 1)
