"""What merging two blocks would cost, from block statistics alone."""

import numpy as np

from affinet._numerics.compilation import kernel, step
from affinet.blockmodel.vem import DYADS, TIES, tie_model
from affinet.data.validated import Adjacency


class Merger:
    """Merges the blocks of one level, keeping their expected ties and dyads up to date.

    ``losses[q, r]``, for q < r, is how far the ties' log-likelihood falls if q and r merge.
    The rest of the matrix is infinite. ``target`` maps the original blocks to the current ones.
    """

    def __init__(self, estimates: np.ndarray, n_blocks: int, network: Adjacency) -> None:
        self.n_blocks = n_blocks
        self.target = np.arange(n_blocks, dtype=np.int8)
        self._counts = estimates[TIES : DYADS + 1, :n_blocks, :n_blocks].copy()
        self._kind = network.directed, network.family == "poisson"
        self._score()

    def cheapest(self) -> tuple[int, int]:
        return divmod(int(self.losses.argmin()), self.n_blocks)

    def merge(self, kept: int, absorbed: int) -> None:
        counts, others = self._counts, np.arange(self.n_blocks) != absorbed
        counts[:, kept] += counts[:, absorbed]
        counts[:, :, kept] += counts[:, :, absorbed]
        self._counts = counts.compress(others, axis=1).compress(others, axis=2)
        self.target = merged(self.target, kept, absorbed)
        self.n_blocks -= 1
        self._score()

    def _score(self) -> None:
        self.losses = np.full((self.n_blocks, self.n_blocks), np.inf)
        _merge_losses(self._counts, *self._kind, np.empty_like(self.losses), self.losses)


def merged(blocks: np.ndarray, kept: int, absorbed: int) -> np.ndarray:
    """The blocks after ``absorbed`` joins ``kept``, which is the lower number."""
    return np.where(blocks == absorbed, np.int8(kept), blocks - (blocks > absorbed))


@kernel
def _merge_losses(
    counts: np.ndarray, directed: bool, poisson: bool, apart: np.ndarray, losses: np.ndarray
) -> None:
    size = len(losses)
    for q in range(size):
        for r in range(size):
            apart[q, r] = _likelihood(counts[TIES, q, r], counts[DYADS, q, r], poisson)
    for q in range(size):
        for r in range(q + 1, size):
            between = 0.0
            for k in range(size):
                if k != q and k != r:
                    between += _pooling_loss(counts, apart, (q, k), (r, k), poisson)
                    if directed:
                        between += _pooling_loss(counts, apart, (k, q), (k, r), poisson)
            within = apart[q, q] + apart[q, r] + apart[r, q] + apart[r, r]
            within -= _likelihood(
                _inside(counts[TIES], q, r), _inside(counts[DYADS], q, r), poisson
            )
            losses[q, r] = between + (within if directed else within / 2)


@step
def _pooling_loss(
    counts: np.ndarray, apart: np.ndarray, a: tuple[int, int], b: tuple[int, int], poisson: bool
) -> float:
    ties, dyads = counts[TIES], counts[DYADS]
    return apart[a] + apart[b] - _likelihood(ties[a] + ties[b], dyads[a] + dyads[b], poisson)


@step
def _inside(counts: np.ndarray, q: int, r: int) -> float:
    return counts[q, q] + counts[q, r] + counts[r, q] + counts[r, r]


@step
def _likelihood(ties: float, dyads: float, poisson: bool) -> float:
    _, per_tie, per_dyad = tie_model(ties, dyads, poisson)
    return ties * per_tie + dyads * per_dyad
