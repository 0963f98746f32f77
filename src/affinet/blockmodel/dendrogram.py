"""Reading a hierarchy of blocks.

``merges`` has a row for each merge, in order. It names one block from each of the two groups.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet, linkage


def cut(merges: np.ndarray, n_groups: int) -> np.ndarray:
    """Each block's group when ``n_groups`` are left. Groups are in the order of their blocks."""
    groups = DisjointSet(range(len(merges) + 1))
    for first, second in merges[: len(merges) + 1 - n_groups].tolist():
        groups.merge(first, second)
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(groups[block], len(numbers)) for block in groups])


def leaves(merges: np.ndarray) -> np.ndarray:
    """The blocks with every group in one run. Of two groups, that of the lowest block leads."""
    groups = DisjointSet(range(len(merges) + 1))
    runs = {block: [block] for block in groups}
    for first, second in merges.tolist():
        early, late = sorted([runs.pop(groups[first]), runs.pop(groups[second])])
        groups.merge(first, second)
        runs[groups[first]] = early + late
    return np.array(runs[groups[0]])


def joins_all(merges: np.ndarray) -> bool:
    """Whether the merges leave one group."""
    return bool(np.isin(merges, range(len(merges) + 1)).all() and not cut(merges, 1).any())


def by_likeness(connectivity: np.ndarray, proportions: np.ndarray) -> np.ndarray:
    """Merges for a fit that has none: Ward's, on the roots of the blocks' expected ties."""
    if len(connectivity) == 1:
        return np.empty((0, 2), int)
    profiles = np.sqrt(np.hstack([connectivity * proportions, connectivity.T * proportions]))
    joined = linkage(profiles, "ward")[:, :2].astype(int)
    # SciPy numbers each new group after the blocks. Name it by one of its blocks instead.
    members = list(range(len(connectivity)))
    for first, _ in joined:
        members.append(members[first])
    return np.array(members)[joined]
