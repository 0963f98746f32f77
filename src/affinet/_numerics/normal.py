"""The normal distribution, as the probit link needs it."""

import math

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import Lanes, maximum, minimum, repeat, where_less

# Minimax fits for t ≥ 0, highest power first. They need no exp or log, and never underflow.
# -log Φ(-t) - t²/2 is the ratio of these two.
_TAIL_TOP = (
    4.186428013826e-09, 2.553242192576e-05, 0.003621868339956, 0.08176379529075,
    0.4533700266951, 1.239631006584, 0.6931472350991,
)  # fmt: skip
_TAIL_BOTTOM = (
    3.433352616776e-06, 0.0006949511072407, 0.02246227216637, 0.1825732385166,
    0.6373083950332, 1.0,
)  # fmt: skip
# -log Φ(t) is this to the power -8.
_BODY = (
    -7.04894915457e-08, 3.932173194232e-06, -1.497280060312e-05, 5.197442904363e-05,
    0.0002166666842559, 0.001664294103959, 0.008560353810343, 0.03744096888989,
    0.1506334582719, 1.046879792662,
)  # fmt: skip
# The same forms give φ(t) / Φ(-t) - t and φ(t) / Φ(t).
_TAIL_HAZARD_TOP = (0.04907833207997, 0.2880311345091, 0.7978869515023)
_TAIL_HAZARD_BOTTOM = (0.04876620616969, 0.2960388460566, 0.8165472523945, 1.0)
_BODY_HAZARD = (
    0.0003971019849887, 0.0007962211480629, 0.008114935454924, 0.02794926081517,
    0.1026883259847, 1.028623325723,
)  # fmt: skip
# From here on, log Φ(t) is 0 to the fit's accuracy.
_END_OF_BODY = 12.0


@step
def _polynomial(coefficients: tuple[float, ...], t: Lanes) -> Lanes:
    """Horner's rule in t², two terms at a time, which need not wait for each other."""
    odd, square = len(coefficients) % 2, t * t
    result = repeat(coefficients[0]) if odd else coefficients[0] * t + coefficients[1]
    for power in range(2 - odd, len(coefficients), 2):
        result = result * square + (coefficients[power] * t + coefficients[power + 1])
    return result


@step
def _to_minus_eight(value: Lanes) -> Lanes:
    square = value * value
    fourth = square * square
    return 1.0 / (fourth * fourth)


@step
def log_probits(predictor: Lanes) -> tuple[Lanes, Lanes]:
    """log Φ(η) and log Φ(-η), to 1e-7: absolute near 0, and relative beyond."""
    t = maximum(predictor, 0.0 - predictor)
    tail = -0.5 * t * t - _polynomial(_TAIL_TOP, t) / _polynomial(_TAIL_BOTTOM, t)
    body = 0.0 - _to_minus_eight(_polynomial(_BODY, minimum(t, _END_OF_BODY)))
    return where_less(predictor, 0.0, tail, body), where_less(predictor, 0.0, body, tail)


@step
def hazards(predictor: Lanes) -> tuple[Lanes, Lanes]:
    """φ(η) / Φ(η) and φ(η) / Φ(-η), to 2e-5. They only steer proposals, so that is enough."""
    t = maximum(predictor, 0.0 - predictor)
    tail = t + _polynomial(_TAIL_HAZARD_TOP, t) / _polynomial(_TAIL_HAZARD_BOTTOM, t)
    body = _to_minus_eight(_polynomial(_BODY_HAZARD, t))
    return where_less(predictor, 0.0, tail, body), where_less(predictor, 0.0, body, tail)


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
