"""Arithmetic on short rows of doubles, such as one node's block probabilities.

A row is a one-dimensional view whose length is `padded`, and each operation writes to its first
argument. They are for compiled code, where they cost one vector instruction per eight values.
"""

import math

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.lanes import LANES, exp, lane_max, lane_sum, load, prefetch, repeat, store
from affinet._numerics.lanes import aligned_zeros as aligned_zeros
from affinet._numerics.lanes import padded as padded

# A partner's row is fetched this many entries before it is needed.
_READ_AHEAD = 128


@step
def assign(row: np.ndarray, other: np.ndarray, scale: float) -> None:
    """``row = scale * other``."""
    for at in range(0, len(row), LANES):
        store(row, (at,), scale * load(other, (at,)))


@step
def add_scaled(row: np.ndarray, other: np.ndarray, scale: float) -> None:
    """``row += scale * other``."""
    for at in range(0, len(row), LANES):
        store(row, (at,), load(row, (at,)) + scale * load(other, (at,)))


@step
def combine(row: np.ndarray, first: np.ndarray, a: float, second: np.ndarray, b: float) -> None:
    """``row = a * first + b * second``."""
    for at in range(0, len(row), LANES):
        store(row, (at,), a * load(first, (at,)) + b * load(second, (at,)))


@step
def add_product(row: np.ndarray, weights: np.ndarray, matrix: np.ndarray, count: int) -> None:
    """``row += weights[:count] @ matrix[:count]``."""
    for at in range(0, len(row), LANES):
        total = load(row, (at,))
        for other in range(np.uint64(count)):
            total += weights[other] * load(matrix, (other, at))
        store(row, (at,), total)


@step
def add_outer(matrix: np.ndarray, weights: np.ndarray, row: np.ndarray, count: int) -> None:
    """``matrix[:count] += np.outer(weights[:count], row)``."""
    for at in range(0, len(row), LANES):
        values = load(row, (at,))
        for other in range(np.uint64(count)):
            store(matrix, (other, at), load(matrix, (other, at)) + weights[other] * values)


@step
def gather(
    row: np.ndarray,
    matrix: np.ndarray,
    partners: np.ndarray,
    weights: np.ndarray,
    begin: int,
    end: int,
) -> None:
    """``row = weights[begin:end] @ matrix[partners[begin:end]]``. No weights at all means ones."""
    # Unsigned indices spare numba its check for negative ones.
    weighted = len(weights) > 0
    ahead = np.uint64(_READ_AHEAD if end + _READ_AHEAD <= len(partners) else 0)
    for at in range(0, len(row), LANES):
        total = repeat(0.0)
        for entry in range(np.uint64(begin), np.uint64(end)):
            prefetch(matrix, (partners[entry + ahead], at))
            values = load(matrix, (partners[entry], at))
            total += weights[entry] * values if weighted else values
        store(row, (at,), total)


@step
def softmax(row: np.ndarray) -> float:
    """Turn log odds into probabilities, and return their entropy. Pad with a huge negative."""
    highest = lane_max(load(row, (0,)))
    for at in range(LANES, len(row), LANES):
        highest = max(highest, lane_max(load(row, (at,))))
    total, weighted = 0.0, 0.0
    for at in range(0, len(row), LANES):
        scores = load(row, (at,)) - highest
        odds = exp(scores)
        store(row, (at,), odds)
        total += lane_sum(odds)
        weighted += lane_sum(odds * scores)
    assign(row, row, 1 / total)
    return math.log(total) - weighted / total
