"""k-means, compiled: a search calls it dozens of times, on a few hundred points."""

import math

import numpy as np

from affinet._numerics.compilation import kernel, step
from affinet.blockmodel.partition import BLOCK

_SAMPLE_PER_CLUSTER = 200
_LLOYD_STEPS = 12


def kmeans(points: np.ndarray, k: int, rng: np.random.Generator, restarts: int = 3) -> np.ndarray:
    """Each row's cluster. Centres are found on a sample, as VEM refines the result anyway."""
    points = np.ascontiguousarray(points.reshape(len(points), -1))
    limit = _SAMPLE_PER_CLUSTER * max(k, 5)
    sample = points if len(points) <= limit else points[rng.integers(len(points), size=limit)]
    trials = 2 + int(math.log(k))
    centres = np.empty((restarts, k, points.shape[1]))
    labels = np.empty(len(points), BLOCK)
    scratch = np.empty(len(sample)), np.empty((k, points.shape[1] + 1))
    _cluster(points, sample, rng.random((restarts, k, trials)), centres, labels, *scratch)
    return labels


@kernel
def _cluster(
    points: np.ndarray,
    sample: np.ndarray,
    uniforms: np.ndarray,
    centres: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
    sums: np.ndarray,
) -> None:
    best, lowest = 0, math.inf
    for restart in range(len(centres)):
        _seed(sample, uniforms[restart], centres[restart], distances)
        spread = math.inf
        for _ in range(_LLOYD_STEPS):
            before, spread = spread, _lloyd_step(sample, centres[restart], sums)
            if spread >= 0.999 * before:
                break
        if spread < lowest:
            best, lowest = restart, spread
    for i in range(len(points)):
        labels[i] = _nearest(points, i, centres[best])[0]


@step
def _seed(
    points: np.ndarray, uniforms: np.ndarray, centres: np.ndarray, distances: np.ndarray
) -> None:
    """Greedy k-means++: of a few points drawn by squared distance, take the most useful."""
    size = len(points)
    total = 1e100 * size
    for i in range(size):
        distances[i] = 1e100
    for k in range(len(centres)):
        chosen, lowest = 0, math.inf
        for trial in range(uniforms.shape[1]):
            drawn, left = 0, uniforms[k, trial] * total - distances[0]
            while left > 0 and drawn < size - 1:
                drawn += 1
                left -= distances[drawn]
            spread = 0.0
            for i in range(size):
                spread += min(distances[i], _distance(points, i, points, drawn))
            if spread < lowest:
                chosen, lowest = drawn, spread
        total = lowest
        for axis in range(points.shape[1]):
            centres[k, axis] = points[chosen, axis]
        for i in range(size):
            distances[i] = min(distances[i], _distance(points, i, centres, k))


@step
def _lloyd_step(points: np.ndarray, centres: np.ndarray, sums: np.ndarray) -> float:
    """Move each centre to the mean of its points. The last column of ``sums`` counts them."""
    axes, spread = points.shape[1], 0.0
    for k in range(len(centres)):
        for axis in range(axes + 1):
            sums[k, axis] = 0.0
    for i in range(len(points)):
        k, distance = _nearest(points, i, centres)
        spread += distance
        sums[k, axes] += 1
        for axis in range(axes):
            sums[k, axis] += points[i, axis]
    for k in range(len(centres)):
        for axis in range(axes if sums[k, axes] else 0):
            centres[k, axis] = sums[k, axis] / sums[k, axes]
    return spread


@step
def _nearest(points: np.ndarray, i: int, centres: np.ndarray) -> tuple[int, float]:
    nearest, lowest = 0, math.inf
    for k in range(len(centres)):
        distance = _distance(points, i, centres, k)
        if distance < lowest:
            nearest, lowest = k, distance
    return nearest, lowest


@step
def _distance(points: np.ndarray, i: int, others: np.ndarray, j: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        difference = points[i, axis] - others[j, axis]
        total += difference * difference
    return total
