"""How well one partition, or one ranking, agrees with the truth."""

import itertools
from typing import Any

import numpy as np

from affinet.checks import whole_number
from affinet.errors import InputError

# Above this many parents, their orders are too many to try one by one.
MOST_ENUMERATED = 6


def ari(a: Any, b: Any) -> float:
    """The adjusted Rand index of two partitions (Hubert and Arabie, 1985).

    It is 1 when they are equal, and 0 on average when they are unrelated. Each is a label per
    item. Two Series are matched by their index.

    >>> ari([0, 0, 1, 1], ["x", "x", "y", "y"])
    1.0
    """
    first, second = (np.unique(labels, return_inverse=True)[1] for labels in _paired(a, b))
    cells = np.unique(first * len(second) + second, return_counts=True)[1]
    # Python's integers, since products of pair counts overflow at 100,000 items.
    both, in_first, in_second, pairs = (
        int(sizes @ (sizes - 1)) // 2
        for sizes in (cells, np.bincount(first), np.bincount(second), np.array([len(first)]))
    )
    chance = in_first * in_second
    room = pairs * (in_first + in_second) - 2 * chance
    return 2 * (pairs * both - chance) / room if room else 1.0


def mer(true_heirs: Any, heirs: Any, n_clusters: int) -> float:
    """The misclassification error rate of heirs, at the best order of their parent clusters.

    Heir h holds parent k when bit k of h is set. Only parents are reordered, so an overlap is
    never taken for a single cluster. Two Series are matched by their index.

    >>> mer([0, 1, 2, 3], [0, 2, 1, 1], n_clusters=2)
    0.25
    """
    n_clusters = whole_number("n_clusters", n_clusters, 1)
    truth, found = (_as_heirs(labels, n_clusters) for labels in _paired(true_heirs, heirs))
    return _errors(truth, found, parent_order(truth, found, n_clusters)) / len(truth)


def parent_order(true_heirs: np.ndarray, heirs: np.ndarray, n_clusters: int) -> np.ndarray:
    """For each true parent, the fitted parent that stands for it."""
    true_heirs, heirs = (_as_heirs(labels, n_clusters) for labels in (true_heirs, heirs))
    if n_clusters <= MOST_ENUMERATED:
        orders = map(np.array, itertools.permutations(range(n_clusters)))
        return min(orders, key=lambda order: _errors(true_heirs, heirs, order))
    parents = np.arange(n_clusters)
    return _best_match(_bits(true_heirs, parents).T @ _bits(heirs, parents))


def block_order(true_blocks: np.ndarray, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
    """For each true block, the fitted block that stands for it."""
    cells = np.bincount(true_blocks.astype(int) * n_blocks + blocks, minlength=n_blocks**2)
    return _best_match(cells.reshape(n_blocks, n_blocks))


def auc(is_tie: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a tie scores above a non-tie, with equal scores counting half."""
    ties, others = scores[is_tie], np.sort(scores[~is_tie])
    below = np.searchsorted(others, ties, "left") + np.searchsorted(others, ties, "right")
    return float(below.mean()) / (2 * len(others))


def _errors(true_heirs: np.ndarray, heirs: np.ndarray, order: np.ndarray) -> int:
    reordered = _bits(heirs, order) @ (1 << np.arange(len(order)))
    return int(np.count_nonzero(reordered != true_heirs))


def _bits(heirs: np.ndarray, parents: np.ndarray) -> np.ndarray:
    return heirs[:, None] >> parents & 1


def _best_match(agreement: np.ndarray) -> np.ndarray:
    favourites = agreement.argmax(axis=1)
    if len(set(favourites)) == len(favourites):
        return favourites
    # Imported only when needed, since it takes longer than scoring a batch of manet fits.
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(agreement, maximize=True)[1]


def _paired(a: Any, b: Any) -> tuple[np.ndarray, np.ndarray]:
    if hasattr(a, "reindex") and hasattr(b, "reindex") and not a.index.equals(b.index):
        if a.index.has_duplicates or len(a) != len(b) or not a.index.isin(b.index).all():
            raise InputError("The two Series must have the same labels in their index, once each.")
        b = b.reindex(a.index)
    a, b = _labels(a), _labels(b)
    if len(a) != len(b):
        raise InputError(f"The partitions must be equally long, not {len(a)} and {len(b)}.")
    return a, b


def _labels(partition: Any) -> np.ndarray:
    labels = np.asarray(partition)
    if labels.ndim != 1 or labels.size == 0:
        raise InputError(f"A partition needs one label per item, not the shape {labels.shape}.")
    if labels.dtype.kind in "fO":
        import pandas as pd

        if pd.isna(labels).any():
            raise InputError("A partition has a missing label. Leave those items out of both.")
    return labels.astype(str) if labels.dtype == object else labels


def _as_heirs(labels: np.ndarray, n_clusters: int) -> np.ndarray:
    last = 2**n_clusters - 1
    if labels.dtype.kind not in "biuf" or ((labels < 0) | (labels > last) | (labels % 1 > 0)).any():
        raise InputError(f"With {n_clusters} clusters, heirs are whole numbers from 0 to {last}.")
    return labels.astype(int)
