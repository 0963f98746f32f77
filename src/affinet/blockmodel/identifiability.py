"""The sufficient conditions for identifiability of Chabert-Liddell et al. (2020)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.blockmodel.level import Level

# Estimates are never exactly equal, so values within this share of the largest count as equal.
_RESOLUTION = 0.01


def check(levels: Sequence[Level], affiliations: Sequence[sparse.csr_array]) -> pd.DataFrame:
    rows = []
    for number, level in enumerate(levels):
        q, size = level.n_blocks, len(level.network.nodes)
        # The fitted proportions are π at the top, and γπ below it.
        degrees = np.sort(level.connectivity_matrix @ level.proportions.to_numpy())
        gap = np.diff(degrees).min() / (degrees[-1] or 1.0) if q > 1 else 1.0
        needed = max(2 * q, q + levels[number - 1].n_blocks - 1) if number else 2 * q
        rows.append((number, "relative gap between the blocks' expected degrees", gap, _RESOLUTION))
        rows.append((number, "nodes", size, needed))
        if number:
            occupied = len(np.unique(affiliations[number - 1].indices))
            rows.append((number, "nodes with a member", occupied, 2 * levels[number - 1].n_blocks))
    table = pd.DataFrame(rows, columns=["level", "condition", "value", "needed"])
    return table.assign(met=table["value"] >= table["needed"])
