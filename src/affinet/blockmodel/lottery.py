"""Many weighted draws at once."""

import numpy as np
from scipy import sparse


class Lottery:
    """Draws columns from the rows of a sparse matrix, in proportion to the entries."""

    def __init__(self, weights: sparse.csr_array) -> None:
        self._weights, self._ends = weights, np.append(0, weights.data.cumsum())

    def draw(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        starts = self._weights.indptr
        low, span = self._ends[starts[:-1]], np.diff(self._ends[starts])
        tickets = low[rows] + span[rows] * rng.random(len(rows))
        entries = np.searchsorted(self._ends, tickets, side="right")
        return self._weights.indices[np.minimum(entries, starts[1:][rows]) - 1]
