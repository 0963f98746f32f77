"""The normal distribution, as the probit link needs it."""

import math

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import Lanes, exp, log, maximum, repeat, where_less

_LOG_ROOT_2_PI = 0.5 * math.log(2 * math.pi)

# Mills' ratio Φ(-t) / φ(t), times t + 4, is nearly a straight line in u = (t - 4) / (t + 4).
_SHIFT = 4.0


def _scaled_mills_ratio(u: float) -> float:
    t = _SHIFT * (1 + u) / (1 - u)
    if t < 20:
        return (
            (t + _SHIFT) * 0.5 * math.erfc(t / math.sqrt(2)) * math.exp(t * t / 2 + _LOG_ROOT_2_PI)
        )
    fraction = t
    for depth in range(20, 0, -1):  # Laplace's continued fraction, where erfc underflows
        fraction = t + depth / fraction
    return (t + _SHIFT) / fraction


_SERIES = np.polynomial.chebyshev.cheb2poly(
    np.polynomial.chebyshev.chebinterpolate(np.vectorize(_scaled_mills_ratio), 15)
)


@step
def _tail(t: Lanes) -> tuple[Lanes, Lanes]:
    """log φ(t) and Mills' ratio for t ≥ 0, to a relative 1e-10. Neither underflows."""
    scale = 1.0 / (t + _SHIFT)
    u = (t - _SHIFT) * scale
    square = u * u
    series = repeat(0.0)
    for power in range(12, -1, -4):  # four terms at a time, which need not wait for each other
        low = _SERIES[power] + u * _SERIES[power + 1]
        high = _SERIES[power + 2] + u * _SERIES[power + 3]
        series = (low + square * high) + (square * square) * series
    return -0.5 * t * t - _LOG_ROOT_2_PI, series * scale


@step
def probit(predictor: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """log Φ(η) and log Φ(-η), then the hazards φ(η) / Φ(η) and φ(η) / Φ(-η)."""
    log_density, mills = _tail(maximum(predictor, 0.0 - predictor))
    density = exp(log_density)
    body = 1.0 - density * mills
    log_tail, log_body = log_density + log(mills), log(body)
    tail_hazard, body_hazard = 1.0 / mills, density / body
    return (
        where_less(predictor, 0.0, log_tail, log_body),
        where_less(predictor, 0.0, log_body, log_tail),
        where_less(predictor, 0.0, tail_hazard, body_hazard),
        where_less(predictor, 0.0, body_hazard, tail_hazard),
    )


@step
def positive_normal(mean: float, rng: np.random.Generator) -> float:
    """A draw from N(mean, 1), given that it is positive."""
    if mean > 0:
        while True:
            value = mean + rng.standard_normal()
            if value > 0:
                return value
    # Robert's (1995) rejection from an exponential, which stays quick far in the tail.
    rate = (math.sqrt(mean * mean + 4) - mean) / 2
    while True:
        value = rng.standard_exponential() / rate
        if 2 * rng.standard_exponential() > (value - mean - rate) ** 2:
            return value
