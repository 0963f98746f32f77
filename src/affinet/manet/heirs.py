"""Heirs are the subsets of the parent clusters: heir h holds parent k when bit k of h is set."""

import numpy as np
from numpy.typing import ArrayLike

from affinet.errors import InputError


def heir_parents(n_clusters: int) -> np.ndarray:
    """2^K × K booleans: whether each heir holds each parent."""
    return (np.arange(2**n_clusters)[:, None] >> np.arange(n_clusters)) & 1 == 1


def heir_names(n_clusters: int) -> list[str]:
    """A label for each heir.

    >>> heir_names(2)
    ['none', '0', '1', '0+1']
    """
    parents = (np.flatnonzero(held) for held in heir_parents(n_clusters))
    return ["+".join(map(str, held)) or "none" for held in parents]


def permute_heirs(order: ArrayLike) -> np.ndarray:
    """Where each heir goes when parent k is renamed ``order[k]``.

    ``permute_heirs(order)[heirs]`` renames allocations. Used as an index it reorders instead:
    ``weights[permute_heirs(order)]`` belongs with ``attendance[order]``.

    >>> permute_heirs([1, 0]).tolist()
    [0, 2, 1, 3]
    """
    order = np.asarray(order)
    if order.ndim != 1 or not np.array_equal(np.sort(order), np.arange(len(order))):
        raise InputError(f"order must list each of the parents 0, 1, ... once, not {order}.")
    return heir_parents(len(order)) @ 2 ** order.astype(np.int64)
