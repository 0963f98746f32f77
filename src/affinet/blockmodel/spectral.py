"""A spectral embedding of each level, from which the search takes its starts and splits."""

import math
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel
from affinet._numerics.lanes import LANES, aligned_zeros, store
from affinet._numerics.threads import map_threads
from affinet.blockmodel.chain import TIES_IN, TIES_OUT, Chain
from affinet.blockmodel.vem import partner_sum

# Subspace iteration stops after this many rounds, or sooner if the signal has settled.
_ROUNDS = 6
_POLYNOMIAL_DEGREE = 3
_SETTLED = 0.005


class Embedding(NamedTuple):
    """``points`` is nodes × dimensions × directions, strongest dimension first.

    ``signals`` counts the dimensions that stand out of the noise: a guess at the block count.
    ``activity`` is the root of the out- and in-degree, which varies alike at every degree.
    """

    points: np.ndarray
    signals: int
    activity: np.ndarray


def embed(
    chain: Chain, level: int, blocks: range, rng: np.random.Generator, threads: int
) -> Embedding:
    """Leading singular vectors of the regularized adjacency matrix."""
    matrix = _RegularizedAdjacency(chain, level, threads)
    size = len(matrix.row_scale)
    basis = np.empty((size, 0))
    width = max(LANES, blocks.start)
    while True:
        width = min(width, size)
        basis = np.hstack([basis, rng.random((size, width - basis.shape[1])) - 0.5])
        basis, images, strengths = _iterate(matrix, basis, final=width >= min(size, blocks[-1]))
        signals = int(np.count_nonzero(strengths > matrix.noise_edge))
        if signals < width - 1 or width >= min(size, blocks[-1]):
            break
        width += max(LANES, width // 2 // LANES * LANES)
    sides = [images, basis * strengths] if chain.directed[level] else [images]
    return Embedding(np.stack(sides, axis=2), signals, np.sqrt(matrix.degrees))


class _RegularizedAdjacency:
    """M = D⁻¹ᐟ² X D⁻¹ᐟ², with the mean degree added to D to tame hubs and isolates."""

    def __init__(self, chain: Chain, level: int, threads: int) -> None:
        self.chain, self.threads = chain, threads
        self.first, self.last = chain.first[level : level + 2]
        self.transposed = TIES_IN if chain.directed[level] else TIES_OUT
        ones = np.ones((self.last - self.first, 1))
        sent = self._product(TIES_OUT, ones, ones, ones)
        received = self._product(TIES_IN, ones, ones, ones) if chain.directed[level] else sent
        self.degrees = np.hstack([sent, received])
        mean = sent.mean() or 1.0
        self.row_scale, self.column_scale = (sent + mean) ** -0.5, (received + mean) ** -0.5
        self.noise_edge = self._noise_edge(sent, received, mean)

    def _noise_edge(self, sent: np.ndarray, received: np.ndarray, mean: float) -> float:
        """Without blocks, singular values end near twice the root of a row's variance."""
        begin, end = self.chain.start[TIES_OUT, [self.first, self.last]]
        values, density = self.chain.weight[begin:end], mean / len(sent)
        dispersion = max(values @ values / (mean * len(sent)) - density, 0)
        rows, columns = sent * self.row_scale**2, received * self.column_scale**2
        # Root mean squares, because it is the busier nodes that set the edge.
        variance = math.sqrt(np.vdot(rows, rows) * np.vdot(columns, columns)) / len(sent)
        # Sparseness and the empty diagonal each push the edge a little further out.
        bulk = 2 * math.sqrt(dispersion * variance / mean) * (1 + 0.5 / max(mean, 1))
        return bulk + density / (2 * mean)

    def times(self, vectors: np.ndarray) -> np.ndarray:
        return self._product(TIES_OUT, self.row_scale, self.column_scale, vectors)

    def transpose_times(self, vectors: np.ndarray) -> np.ndarray:
        return self._product(self.transposed, self.column_scale, self.row_scale, vectors)

    def _product(
        self, relation: int, left: np.ndarray, right: np.ndarray, vectors: np.ndarray
    ) -> np.ndarray:
        size, width = vectors.shape
        scaled, product = aligned_zeros(2, size, -(-width // LANES) * LANES)
        np.multiply(vectors, right, out=scaled[:, :width])

        def multiply(part: int) -> None:
            rows = size * part // self.threads, size * (part + 1) // self.threads
            _multiply(self.chain, relation, self.first, *rows, left, scaled, product)

        map_threads(multiply, range(self.threads), self.threads)
        return product[:, :width]


@kernel
def _multiply(
    chain: Chain,
    relation: int,
    offset: int,
    first_row: int,
    last_row: int,
    scale: np.ndarray,
    vectors: np.ndarray,
    product: np.ndarray,
) -> None:
    for row in range(first_row, last_row):
        for lane in range(0, vectors.shape[1], LANES):
            total = partner_sum(chain, relation, offset + row, vectors, offset, lane)
            store(product, (row, lane), scale[row, 0] * total)


def _iterate(
    matrix: _RegularizedAdjacency, basis: np.ndarray, final: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chebyshev-filtered subspace iteration on MᵀM. Returns V, MV and the singular values."""
    previous = np.zeros(basis.shape[1])
    for _ in range(_ROUNDS):
        basis = _orthonormalize(_filter(matrix, basis))
        images = matrix.times(basis)
        squares, rotation = np.linalg.eigh(images.T @ images)
        strengths, rotation = np.sqrt(squares[::-1].clip(0)), rotation[:, ::-1]
        basis = basis @ rotation
        near_signal = strengths > 0.9 * matrix.noise_edge
        too_narrow = not final and strengths[-2] > matrix.noise_edge
        if too_narrow or np.all((strengths - previous <= _SETTLED * strengths)[near_signal]):
            break
        previous = strengths
    return basis, images @ rotation, strengths


def _filter(matrix: _RegularizedAdjacency, basis: np.ndarray) -> np.ndarray:
    """Apply the polynomial that stays small over the noise and grows fastest beyond it."""
    cutoff = (0.9 * matrix.noise_edge) ** 2
    for k in range(_POLYNOMIAL_DEGREE):
        root = cutoff * math.cos(math.pi * (k + 0.5) / (2 * _POLYNOMIAL_DEGREE)) ** 2
        basis = matrix.transpose_times(matrix.times(basis)) - root * basis
    return basis


def _orthonormalize(vectors: np.ndarray) -> np.ndarray:
    """Whiten by the Gram matrix, which is much faster than QR for so few columns."""
    gram = vectors.T @ vectors
    lengths = np.sqrt(gram.diagonal()) + 1e-150
    variances, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
    return vectors @ (axes / np.sqrt(variances.clip(1e-14)) / lengths[:, None])
