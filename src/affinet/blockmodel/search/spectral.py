"""A spectral embedding of each network, from which soft fits take their starts and splits."""

import math
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel
from affinet._numerics.rows import aligned_zeros, assign, gather, padded
from affinet._numerics.threads import map_threads
from affinet.blockmodel.graph import TOTAL, Graph
from affinet.blockmodel.model import Model
from affinet.blockmodel.structure import Relation

# Subspace iteration stops after this many rounds, or sooner if the signal has settled.
_ROUNDS = 6
_POLYNOMIAL_DEGREE = 3
_SETTLED = 0.005
# The subspace grows by this many dimensions at a time. Hard moves find what lies beyond the most.
_STEP, _MOST_DIMENSIONS = 8, 32


class Embedding(NamedTuple):
    """``points`` is nodes × dimensions × directions, strongest dimension first.

    ``signals`` counts the dimensions that stand out of the noise: a guess at the block count.
    ``activity`` is the root of the out- and in-degree, which varies alike at every degree.
    """

    points: np.ndarray
    signals: int
    activity: np.ndarray


def embed(model: Model, blocks: range, rng: np.random.Generator, threads: int) -> list[Embedding]:
    """For each node set of a model's one layer: singular vectors of its regularized matrices."""
    (layer,) = model.layers
    found = [
        _decompose(_RegularizedAdjacency(model, relation, threads), blocks, rng)
        for relation in layer.relations
    ]
    *ends, strengths = (np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True))
    order, signals = np.argsort(-strengths, kind="stable"), int(np.count_nonzero(strengths > 1))
    relation = layer.counts
    groups = [[0]] if relation.symmetric else [[0, 1]] if relation.square else [[0], [1]]
    return [
        Embedding(
            np.stack([ends[end].take(order, axis=1) for end in group], axis=2),
            signals,
            np.sqrt(np.stack([layer.degrees[end] for end in group], axis=1)),
        )
        for group in groups
    ]


def _decompose(
    matrix: "_RegularizedAdjacency", blocks: range, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows' points, the columns' points, and each dimension's strength over the noise's."""
    size = len(matrix.column_scale)
    basis, width = np.empty((size, 0)), max(_STEP, blocks.start)
    most = min(size, blocks[-1], _MOST_DIMENSIONS)
    while True:
        width = min(width, size)
        basis = np.hstack([basis, rng.random((size, width - basis.shape[1])) - 0.5])
        basis, images, strengths = _iterate(matrix, basis, final=width >= most)
        if np.count_nonzero(strengths > matrix.noise_edge) < width - 1 or width >= most:
            return images, basis * strengths, strengths / max(matrix.noise_edge, 1e-9)
        width += _STEP


class _RegularizedAdjacency:
    """M = D⁻¹ᐟ² X D⁻¹ᐟ², with the mean degree added to D to tame hubs and isolates."""

    def __init__(self, model: Model, relation: Relation, threads: int) -> None:
        self.graph, self.threads = model.graph, threads
        self.rows = model.side(0, relation.family)
        self.columns = int(self.graph.sides["opposite"][self.rows])
        sent, received = model.layers[0].degrees
        means = sent.mean() or 1.0, received.mean() or 1.0
        self.row_scale = (sent[:, None] + means[0]) ** -0.5
        self.column_scale = (received[:, None] + means[1]) ** -0.5
        self.noise_edge = self._noise_edge(relation.totals.by_row.data, sent, received, means)

    def _noise_edge(
        self, values: np.ndarray, sent: np.ndarray, received: np.ndarray, means: tuple[float, float]
    ) -> float:
        """Without blocks, singular values end near the sum of a row's and a column's deviations."""
        total, mean = means[0] * len(sent), math.sqrt(means[0] * means[1])
        density = values.sum() / (len(sent) * len(received))
        dispersion = max((values @ values - density * values.sum()) / total, 0)
        rows, columns = sent / (sent + means[0]), received / (received + means[1])
        # Root mean squares, because it is the busier nodes that set the edge.
        variance = math.sqrt(rows @ rows / len(rows) * (columns @ columns) / len(columns))
        deviations = (math.sqrt(means[0]) + math.sqrt(means[1])) / mean
        # Sparseness and the empty diagonal each push the edge a little further out.
        bulk = math.sqrt(dispersion * variance) * deviations * (1 + 0.5 / max(mean, 1))
        return bulk + abs(density) / (2 * mean)

    def times(self, vectors: np.ndarray) -> np.ndarray:
        return self._product(self.rows, self.row_scale, self.column_scale, vectors)

    def transpose_times(self, vectors: np.ndarray) -> np.ndarray:
        return self._product(self.columns, self.column_scale, self.row_scale, vectors)

    def _product(
        self, number: int, left: np.ndarray, right: np.ndarray, vectors: np.ndarray
    ) -> np.ndarray:
        graph, width = self.graph, vectors.shape[1]
        scaled, product = aligned_zeros(2, len(graph.group), padded(width))
        first = graph.first[graph.sides["other"][number]]
        np.multiply(vectors, right, out=scaled[first : first + len(right), :width])

        def multiply(part: int) -> None:
            rows = len(left) * part // self.threads, len(left) * (part + 1) // self.threads
            _multiply(graph, number, *rows, left, scaled, product)

        map_threads(multiply, range(self.threads), self.threads)
        return product[: len(left), :width]


@kernel
def _multiply(
    graph: Graph,
    number: int,
    begin: int,
    end: int,
    scale: np.ndarray,
    vectors: np.ndarray,
    product: np.ndarray,
) -> None:
    side = graph.sides[number]
    weights = graph.weights if side.weighted else graph.weights[:0]
    start = graph.start[TOTAL, side.offset + graph.first[side.own] :]
    for row in range(begin, end):
        gather(product[row], vectors, graph.partners, weights, start[row], start[row + 1])
        assign(product[row], product[row], scale[row, 0])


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
