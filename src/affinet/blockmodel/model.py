"""A model of consecutive levels at given block counts: its fit, penalty and criteria."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from affinet._numerics.compilation import kernel
from affinet._numerics.lanes import aligned_zeros, padded
from affinet.blockmodel.chain import Chain
from affinet.blockmodel.vem import MAX_SWEEPS, expected_likelihood, maximize_bound, residuals
from affinet.data.validated import Adjacency, Hierarchy

# A start is blurred a little: EM could never leave a probability of exactly zero.
_BLUR = 0.05

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Partition:
    """Each level's blocks as int8, lowest level first. A start may leave a node UNKNOWN."""

    blocks: tuple[np.ndarray, ...]
    n_blocks: tuple[int, ...]

    @classmethod
    def of(cls, blocks: np.ndarray, n_blocks: int) -> "Partition":
        return cls((blocks,), (n_blocks,))

    @classmethod
    def join(cls, parts: Sequence["Partition"]) -> "Partition":
        return cls(sum((p.blocks for p in parts), ()), sum((p.n_blocks for p in parts), ()))

    def level(self, level: int) -> "Partition":
        return Partition.of(self.blocks[level], self.n_blocks[level])

    def replace(self, level: int, other: "Partition") -> "Partition":
        """This partition, with the levels of ``other`` from ``level`` up."""
        end = level + len(other.blocks)
        return Partition(
            self.blocks[:level] + other.blocks + self.blocks[end:],
            self.n_blocks[:level] + other.n_blocks + self.n_blocks[end:],
        )


@dataclass(frozen=True, eq=False)
class Outline:
    """A fitted model without its bulky τ. ``partition`` is Ẑ, each node's most probable block."""

    partition: Partition
    estimates: np.ndarray
    icl: float
    bic: float
    bound: float
    empty_blocks: int

    @property
    def n_blocks(self) -> tuple[int, ...]:
        return self.partition.n_blocks


@dataclass(frozen=True, eq=False)
class Solution:
    """Where VEM ended. ``probabilities`` (τ) and the estimates are laid out as in `vem`."""

    model: "Model"
    outline: Outline
    probabilities: np.ndarray
    bounds: np.ndarray
    converged: bool

    def level_probabilities(self, level: int) -> np.ndarray:
        return self.probabilities[self.model.rows[level], : self.outline.n_blocks[level]]


class Model:
    """The levels ``levels`` of a chain, cut off from the rest. One level is a plain SBM."""

    def __init__(self, hierarchy: Hierarchy, chain: Chain, levels: range) -> None:
        self.chain, self.levels = chain, levels
        self.networks = hierarchy.networks[levels.start : levels.stop]
        self.affiliations = hierarchy.affiliations[levels.start : levels.stop - 1]
        first = chain.first[levels.start : levels.stop + 1].tolist()
        self.size = first[-1] - first[0]
        self.rows, self._log_sizes = [], []
        for network, begin, end in zip(self.networks, first, first[1:], strict=False):
            self.rows.append(slice(begin - first[0], end - first[0]))
            affiliated = np.count_nonzero(chain.group[begin:end])
            sizes = observed_dyads(network), affiliated, end - begin - affiliated
            self._log_sizes.append([math.log(max(size, 1)) for size in sizes])
        self._penalties: dict[tuple[int, ...], float] = {}
        self._constant = -sum(map(_log_factorials, self.networks))

    def penalty(self, n_blocks: Sequence[int]) -> float:
        """Half of each parameter count, times the log of the observations that inform it."""
        key = tuple(n_blocks)
        if key not in self._penalties:
            self._penalties[key] = self._penalty(key)
        return self._penalties[key]

    def _penalty(self, n_blocks: tuple[int, ...]) -> float:
        total = 0.0
        for level, q in enumerate(n_blocks):
            log_dyads, log_affiliated, log_unaffiliated = self._log_sizes[level]
            upper_blocks = n_blocks[level + 1] if level + 1 < len(n_blocks) else 1
            total += (q * q if self.networks[level].directed else q * (q + 1) / 2) * log_dyads
            total += (q - 1) * (upper_blocks * log_affiliated + log_unaffiliated)
        return total / 2

    def icl(self, partition: Partition) -> float:
        """The complete log-likelihood at these blocks, maximized over θ, less the penalty."""
        likelihood, _ = self.count(partition)
        return likelihood - self.penalty(partition.n_blocks)

    def count(self, partition: Partition) -> tuple[float, np.ndarray]:
        """The complete log-likelihood at these blocks, and the estimates that attain it."""
        likelihood, estimates = expected_likelihood(
            self.chain, self.levels.start, partition.n_blocks, self._spread(partition, 0.0)
        )
        return likelihood + self._constant, estimates

    def residuals(self, partition: Partition) -> np.ndarray:
        """What a one-level model leaves unexplained of each node's ties."""
        (n_blocks,) = partition.n_blocks
        return residuals(self.chain, self.levels.start, n_blocks, self._spread(partition, 0.0))

    def fit(self, start: Partition, tolerance: float, needed: float = -math.inf) -> Solution:
        """Run VEM, giving up early if the bound will not reach ``needed``."""
        probabilities = self._spread(start, _BLUR)
        return self._run(start.n_blocks, probabilities, np.empty(0), tolerance, needed)

    def resume(self, solution: Solution, tolerance: float) -> Solution:
        """Take a solution further. Its τ is reused, so the old solution is spent."""
        n_blocks = solution.outline.n_blocks
        return self._run(n_blocks, solution.probabilities, solution.bounds, tolerance, -math.inf)

    def _run(
        self,
        n_blocks: tuple[int, ...],
        probabilities: np.ndarray,
        earlier_bounds: np.ndarray,
        tolerance: float,
        needed: float,
    ) -> Solution:
        bounds, estimates = maximize_bound(
            self.chain,
            self.levels.start,
            n_blocks,
            probabilities,
            tolerance,
            needed - self._constant,
        )
        trace = np.concatenate([earlier_bounds, bounds + self._constant])
        modes = probabilities.argmax(axis=1).astype(np.int8)
        partition = Partition(tuple(modes[rows] for rows in self.rows), n_blocks)
        occupied = sum(int(np.count_nonzero(np.bincount(blocks))) for blocks in partition.blocks)
        bound = float(trace[-1])
        bic = bound - self.penalty(n_blocks)
        outline = Outline(
            partition, estimates, self.icl(partition), bic, bound, sum(n_blocks) - occupied
        )
        return Solution(self, outline, probabilities, trace, len(bounds) < MAX_SWEEPS)

    def _spread(self, partition: Partition, blur: float) -> np.ndarray:
        probabilities = aligned_zeros(self.size, padded(max(partition.n_blocks)))
        for rows, blocks, q in zip(self.rows, partition.blocks, partition.n_blocks, strict=True):
            _fill(probabilities[rows], blocks, np.zeros(q), blur)
        return probabilities


@kernel
def _fill(probabilities: np.ndarray, blocks: np.ndarray, sizes: np.ndarray, blur: float) -> None:
    """Put each node in its block, but for a share ``blur`` that is spread by block size."""
    known = 0
    for block in blocks:
        if block != UNKNOWN:
            sizes[block] += 1
            known += 1
    for node in range(len(blocks)):
        spread = 1.0 if blocks[node] == UNKNOWN else blur
        scale = spread / (known + len(sizes))
        for q in range(len(sizes)):
            probabilities[node, q] = scale * (sizes[q] + 1) + (1 - spread) * (q == blocks[node])


def observed_dyads(network: Adjacency) -> int:
    size, silent = len(network.nodes), int(np.count_nonzero(~network.responded))
    unreported = silent * ((size if network.directed else silent) - 1)
    ordered = size * (size - 1) - unreported - network.unobserved.nnz
    return ordered if network.directed else ordered // 2


def _log_factorials(network: Adjacency) -> float:
    if network.family != "poisson":
        return 0.0
    return float(gammaln(network.ties.data + 1).sum()) / (1 if network.directed else 2)
