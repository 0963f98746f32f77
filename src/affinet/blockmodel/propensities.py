"""Propensities to simulate with, which are less spread out than the fitted ones.

A fitted θ follows its node's degree, noise and all. Drawing ties at it would add that noise a
second time. So each block's law of expected degrees is estimated from its observed degrees (Kiefer
and Wolfowitz, 1956), and each node draws from its posterior under that law.
"""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from affinet.blockmodel.lottery import Lottery

# On the scale of square roots, Poisson noise has a deviation of a half at any degree.
_STEP, _REACH = 0.25, 7
_EM_STEPS = 60
_LEAST_NOISE = 0.05


class Propensities:
    """Of the senders or of the receivers.

    ``noises`` is the variance that each degree would have, were the ties drawn again. A node that
    is not ``is_seen`` keeps its fitted θ.
    """

    def __init__(
        self,
        fitted: np.ndarray,
        blocks: np.ndarray,
        degrees: np.ndarray,
        noises: np.ndarray,
        is_seen: np.ndarray,
    ) -> None:
        self._fitted, self._seen = fitted, np.flatnonzero(is_seen)
        fitted, blocks, degrees, noises = (
            each[self._seen] for each in (fitted, blocks, degrees, noises)
        )
        totals = np.bincount(blocks, degrees).clip(1e-9)
        # Binary ties vary less than Poisson counts. In these units, they vary as much.
        units = (np.bincount(blocks, noises) / totals).clip(_LEAST_NOISE)[blocks]
        usual = np.where(totals > 1e-9, np.bincount(blocks, fitted) / totals, 0)[blocks]
        self._scales = units * np.where(degrees > 0, fitted / degrees.clip(1), usual)
        ranks = np.unique(degrees, return_inverse=True)[1]
        _, first, self._kinds, counts = np.unique(
            blocks * len(degrees) + ranks,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        self._means, chances = _posteriors(blocks[first], (degrees / units)[first], counts)
        self._lottery = Lottery(sparse.csr_array(chances))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        drawn = self._fitted.copy()
        means = self._means[self._kinds, self._lottery.draw(self._kinds, rng)]
        drawn[self._seen] = self._scales * means
        return drawn


def _posteriors(
    blocks: np.ndarray, degrees: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each kind of node, the expected degrees near its observed one, and their chances."""
    nearest = np.round(np.sqrt(degrees) / _STEP).astype(np.int64).clip(_REACH)
    points = nearest[:, None] + np.arange(-_REACH, _REACH + 1)
    means = (_STEP * points) ** 2
    logs = xlogy(degrees[:, None], means) - means
    likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
    keys = blocks[:, None] * (points.max(initial=0) + 1) + points
    atoms = np.unique(keys.ravel(), return_inverse=True)[1].reshape(points.shape)
    chances = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    for _ in range(_EM_STEPS):
        chances = (
            likelihoods * np.bincount(atoms.ravel(), (chances * counts[:, None]).ravel())[atoms]
        )
        chances /= chances.sum(axis=1, keepdims=True)
    return means, chances
