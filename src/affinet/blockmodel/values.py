"""The values of weighted ties on the scale of normal scores, and back."""

import numpy as np
from scipy.special import ndtr, ndtri

# Narrower spreads than this would fall between the points of the grid.
_LEAST_SPREAD = 0.02
_GRID_POINTS = 2001


def normal_scores(values: np.ndarray) -> np.ndarray:
    """For each value, the mean of a standard normal over that value's interval of quantiles.

    Equal values share a score, the scores have mean 0, and only the values' order matters.
    """
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    edges = ndtri(np.append(0, counts.cumsum()) / max(len(values), 1))
    density = np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
    return (-np.diff(density) * len(values) / counts)[position]


class ValueScale:
    """From a score to the observed value at the same quantile.

    A score's quantile is taken under the fitted mixture, not the standard normal. Repeated values
    make the scores narrower than that, so its tails, and the rare values in them, would be lost.
    """

    def __init__(self, values: np.ndarray, locations: np.ndarray, spread: float) -> None:
        """``values`` and ``locations`` are each observed tie's value and fitted mean score."""
        self.spread = max(spread, _LEAST_SPREAD)
        if not len(values):
            values, locations = np.ones(1), np.zeros(1)
        self._values, counts = np.unique(values, return_counts=True)
        self._shares = counts.cumsum() / len(values)
        centres, weights = np.unique(locations.round(2), return_counts=True)
        reach = 6 * self.spread
        self._grid = np.linspace(centres[0] - reach, centres[-1] + reach, _GRID_POINTS)
        self._quantiles = (
            ndtr((self._grid[:, None] - centres) / self.spread) @ weights / len(values)
        )

    def values_at(self, scores: np.ndarray) -> np.ndarray:
        quantiles = np.interp(scores, self._grid, self._quantiles)
        return self._values[np.searchsorted(self._shares[:-1], quantiles)]
