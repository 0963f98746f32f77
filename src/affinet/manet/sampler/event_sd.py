"""Two Metropolis-Hastings moves of σ, where event effects are u ~ N(0, σ²) and σ is half-normal.

Where the data pin u down, σ | u mixes at once. Where they do not, as when σ is near 0, u and σ
hold each other in place, and have to move together.
"""

import math

import numpy as np

from affinet._numerics.compilation import step
from affinet.manet.sampler.likelihood import Point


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
def propose_together(
    current: Point,
    proposal: Point,
    information: np.ndarray,
    sd: float,
    variance: float,
    power: float,
    rng: np.random.Generator,
) -> float:
    """Return a σ from a random walk, and draw the proposal's u to suit it."""
    squares = 2 / variance**2
    for parent in range(len(information)):
        for event in range(information.shape[1]):
            squares += information[parent, event] ** 2
    # If σ is 0, its posterior is about this wide. It narrows as σ grows, so steps vary.
    width = (2 / squares) ** 0.25
    proposed = abs(sd + width * math.exp(0.5 - 1.2 * rng.random()) * rng.standard_normal())
    for parent in range(len(information)):
        for event in range(information.shape[1]):
            mean, precision = _conditional(current, information, parent, event, proposed, power)
            proposal.values[parent, event] = mean + rng.standard_normal() / math.sqrt(precision)
    return proposed


@step
def log_weight(
    origin: Point, end: Point, information: np.ndarray, sd: float, variance: float, power: float
) -> float:
    """The log posterior of (end, σ), less the log density of proposing its u from the origin."""
    result = power * end.log_likelihood[0] - sd**2 / (2 * variance)
    for parent in range(len(information)):
        for event in range(information.shape[1]):
            mean, precision = _conditional(origin, information, parent, event, sd, power)
            effect = end.values[parent, event]
            result += 0.5 * (precision * (effect - mean) ** 2 - (effect / sd) ** 2)
            result -= 0.5 * math.log(precision * sd**2)
    return result
