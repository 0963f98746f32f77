"""Two Metropolis-Hastings moves of σ, where event effects are u ~ N(0, σ²) and σ is half-normal.

Where the data pin u down, σ | u mixes at once. Where they do not, as when σ is near 0, u and σ
hold each other in place, and have to move together.
"""

import math

import numpy as np

from affinet._numerics.compilation import step
from affinet.manet.sampler.likelihood import Point, copy_point, log_likelihood


@step
def draw_sd(effects: np.ndarray, sd: float, variance: float, rng: np.random.Generator) -> float:
    """σ | u. The proposal is the conditional under the prior 1 / σ."""
    squares = 0.0
    for parent in range(len(effects)):
        for event in range(effects.shape[1]):
            squares += effects[parent, event] ** 2
    proposed = math.sqrt(squares / (2 * rng.standard_gamma(effects.size / 2)))
    log_ratio = math.log(proposed / sd) - (proposed**2 - sd**2) / (2 * variance)
    return proposed if log_ratio > -rng.standard_exponential() else sd


@step
def _conditional(
    origin: Point, information: np.ndarray, parent: int, event: int, sd: float, power: float
) -> tuple[float, float]:
    """The mean and precision of u | σ, with the log-likelihood taken as quadratic at a point."""
    curvature = information[parent, event]
    pull = curvature * origin.values[parent, event] + origin.gradient[parent, event]
    precision = power * curvature + 1 / sd**2
    return power * pull / precision, precision


@step
def standard_error(information: np.ndarray, variance: float) -> float:
    """That of a typical u, from the data alone."""
    squares = 1 / variance**2
    for parent in range(len(information)):
        for event in range(information.shape[1]):
            squares += information[parent, event] ** 2
    return (information.size / squares) ** 0.25


@step
def propose_sd(sd: float, error: float, count: int, rng: np.random.Generator) -> float:
    """A random walk. Its longest steps suit σ = 0, where the posterior is widest."""
    width = error * (2 / count) ** 0.25
    return abs(sd + width * math.exp(0.5 - 1.2 * rng.random()) * rng.standard_normal())


@step
def propose_effects(
    current: Point,
    proposal: Point,
    information: np.ndarray,
    sd: float,
    power: float,
    rng: np.random.Generator,
) -> None:
    copy_point(current, proposal)
    for parent in range(len(information)):
        for event in range(information.shape[1]):
            mean, precision = _conditional(current, information, parent, event, sd, power)
            proposal.values[parent, event] = mean + rng.standard_normal() / math.sqrt(precision)


@step
def log_weight(
    origin: Point, end: Point, information: np.ndarray, sd: float, variance: float, power: float
) -> float:
    """The log posterior of (end, σ), less the log density of proposing its u from the origin."""
    result = power * log_likelihood(end) - sd**2 / (2 * variance)
    for parent in range(len(information)):
        for event in range(information.shape[1]):
            mean, precision = _conditional(origin, information, parent, event, sd, power)
            effect = end.values[parent, event]
            result += 0.5 * (precision * (effect - mean) ** 2 - (effect / sd) ** 2)
            result -= 0.5 * math.log(precision * sd**2)
    return result
