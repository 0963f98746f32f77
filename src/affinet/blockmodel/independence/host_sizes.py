"""Keeping the hosts' sizes, on which both networks may depend, out of the test of independence."""

import math

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

# Sizes within a stratum differ by a factor of at most exp(width / √hosts).
_NARROW, _WIDE = 2.0, 24.0
_SUSPICIOUS = 0.025


def goes_with_size(values: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether the columns of ``values`` show a trend in the log of the size, by a score test."""
    roots = np.sqrt(weights)[:, None]
    centred = roots * residuals(np.column_stack([np.log(sizes), values]), weights, 0 * sizes)
    directions, lengths, _ = np.linalg.svd(centred[:, 1:], full_matrices=False)
    explained = (centred[:, 0] @ directions[:, lengths > 1e-6]) ** 2
    score = np.count_nonzero(weights) * explained.sum() / max(centred[:, 0] @ centred[:, 0], 1e-9)
    return bool(chdtrc(max(len(explained), 1), score) < _SUSPICIOUS)


def ties_go_with_size(ties: sparse.csr_array, sizes: np.ndarray) -> bool:
    """Whether the sizes at the two ends of a tie are correlated. ``ties`` is symmetric."""
    degrees = ties.sum(axis=1)
    size = residuals(np.log(sizes)[:, None], degrees, 0 * sizes)[:, 0]
    correlation = size @ (ties @ size) / max(degrees @ size**2, 1e-9)
    return bool(chdtrc(1, correlation**2 * ties.nnz / 2) < _SUSPICIOUS)


def strata_of(sizes: np.ndarray, kinds: np.ndarray, size_matters: bool) -> np.ndarray:
    """Each host's stratum: hosts of one kind and of like size.

    More hosts could detect a finer trace of their sizes, so their strata are narrower.
    """
    ratio = math.exp((_NARROW if size_matters else _WIDE) / math.sqrt(len(sizes)))
    ascending, floors = np.unique(sizes), []
    end = len(ascending)
    while end:
        end = int(np.searchsorted(ascending, ascending[end - 1] / ratio))
        floors.append(ascending[end])
    return np.unique(2 * np.digitize(sizes, floors) + kinds, return_inverse=True)[1]


def residuals(
    values: np.ndarray, weights: np.ndarray, strata: np.ndarray, sizes: np.ndarray | None = None
) -> np.ndarray:
    """What a weighted regression on the strata, and on the log of any ``sizes``, leaves."""
    strata = strata.astype(int)
    shares = weights / np.maximum(np.bincount(strata, weights), 1e-300)[strata]
    means = np.column_stack([np.bincount(strata, shares * column) for column in values.T])
    rest = values - means[strata]
    if sizes is not None:
        size = residuals(np.log(sizes)[:, None], weights, strata)
        rest -= size * ((weights * size.T) @ rest) / max(weights @ size[:, 0] ** 2, 1e-9)
    # What is left of a constant is rounding, which standardizing would blow up.
    return np.where(np.abs(rest) > 1e-9 * np.abs(values).max(axis=0), rest, 0)
