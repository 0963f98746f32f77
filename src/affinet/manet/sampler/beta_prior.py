"""The move that learns the Beta(b₁, b₂) prior which all attendance probabilities share.

log b₁ and log b₂ are independent normals, cut off where the Beta gets too steep for doubles.
"""

import math

import numpy as np

from affinet._numerics.compilation import step
from affinet.manet.priors import LOG_BETA_SD, SMALLEST_BETA


@step
def _log_density(first: float, second: float, count: int, logs: tuple[float, float]) -> float:
    """Of (log b₁, log b₂), given a count of probabilities and their Σ log π and Σ log(1 - π)."""
    if min(first, second) < SMALLEST_BETA:
        return -np.inf
    log_beta = math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)
    prior = -(math.log(first) ** 2 + math.log(second) ** 2) / (2 * LOG_BETA_SD**2)
    return first * logs[0] + second * logs[1] - count * log_beta + prior


@step
def draw_beta_prior(
    prior: np.ndarray, count: int, logs: tuple[float, float], rng: np.random.Generator
) -> None:
    """Random walks on log(b₁ + b₂) and log(b₁ / b₂), which are nearly independent, then on each.

    When one is pressed against the cut, as with votes, only the last two move the other.
    """
    height = _log_density(prior[0], prior[1], count, logs)
    for move in range(4):
        first, second, size = prior[0], prior[1], prior[0] + prior[1]
        jump = 3 * rng.standard_normal() / math.sqrt(count)
        if move == 0:
            first, second = first * math.exp(jump), second * math.exp(jump)
        elif move == 1:
            odds = first / second * math.exp(jump / math.sqrt(0.5 + size / 8))
            first, second = size * odds / (1 + odds), size / (1 + odds)
        elif move == 2:
            first *= math.exp(jump)
        else:
            second *= math.exp(jump)
        proposed = _log_density(first, second, count, logs)
        if proposed - height > -rng.standard_exponential():
            prior[0], prior[1], height = first, second, proposed
