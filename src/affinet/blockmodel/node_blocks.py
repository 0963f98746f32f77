"""What a fit says about one set of nodes: a level, or one side of a two-mode network."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.blockmodel import dendrogram
from affinet.checks import whole_number
from affinet.errors import InputError

MOST_DENSE_CELLS = 50_000_000
_MOST_SIZES_LISTED = 8


class NodeBlocks(ABC):
    """``memberships`` is τ as a sparse array, nodes × blocks, whose rows sum to 1."""

    memberships: sparse.csr_array
    propensities: object

    @property
    @abstractmethod
    def nodes(self) -> pd.Index:
        """The labels."""

    @property
    @abstractmethod
    def hierarchy(self) -> np.ndarray:
        """The merges that join the blocks, in order. A row names a block from each group."""

    @property
    def n_blocks(self) -> int:
        return int(self.memberships.shape[1])

    @property
    def degree_corrected(self) -> bool:
        """Whether each node has a propensity of its own to form ties."""
        return self.propensities is not None

    @cached_property
    def blocks(self) -> pd.Series:
        """Each node's most probable block."""
        tau = self.memberships
        is_top = tau.data == np.repeat(self.certainty.to_numpy(), np.diff(tau.indptr))
        lowest = np.minimum.reduceat(np.where(is_top, tau.indices, self.n_blocks), tau.indptr[:-1])
        return pd.Series(lowest.astype(np.int64), self.nodes, name="block")

    @cached_property
    def certainty(self) -> pd.Series:
        """The probability of each node's most probable block, given everyone else's."""
        tau = self.memberships
        top = np.maximum.reduceat(tau.data, tau.indptr[:-1])
        return pd.Series(top, self.nodes, name="probability")

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """τ, nodes × blocks. Above 50 million cells, its columns are sparse."""
        if len(self.nodes) * self.n_blocks <= MOST_DENSE_CELLS:
            return pd.DataFrame(self.memberships.toarray(), self.nodes, self._index())
        by_block = self.memberships.tocsc()
        columns = {
            block: pd.arrays.SparseArray.from_spmatrix(by_block[:, block : block + 1])
            for block in range(self.n_blocks)
        }
        for column in columns.values():
            column.fill_value = 0.0
        return pd.DataFrame(columns, self.nodes).set_axis(self._index(), axis=1)

    @cached_property
    def proportions(self) -> pd.Series:
        """The expected share of the nodes in each block. At the top level this is π."""
        shares = self.memberships.sum(axis=0) / len(self.nodes)
        return pd.Series(shares, self._index(), name="proportion")

    @cached_property
    def sizes(self) -> pd.Series:
        """How many nodes have each block as their most probable."""
        counts = np.bincount(self.blocks, minlength=self.n_blocks)
        return pd.Series(counts, self._index(), name="nodes")

    @cached_property
    def order(self) -> np.ndarray:
        """The blocks in an order that keeps relatives together, as the figures show them."""
        return dendrogram.leaves(self.hierarchy)

    def blocks_at(self, n: int) -> pd.Series:
        """Each node's group when the hierarchy is cut at ``n`` groups of blocks."""
        if whole_number("n", n, 1) > self.n_blocks:
            raise InputError(
                f"n can be at most the {self.n_blocks:,} fitted, not {n:,}. "
                "For more, fit again with n_blocks."
            )
        return pd.Series(dendrogram.cut(self.hierarchy, n)[self.blocks], self.nodes, name="block")

    def _index(self) -> pd.Index:
        return pd.RangeIndex(self.n_blocks, name="block")

    def _describe_blocks(self) -> str:
        sizes = self.sizes
        if self.n_blocks == 1:
            return "one block"
        if self.n_blocks <= _MOST_SIZES_LISTED:
            return f"{self.n_blocks} blocks of {', '.join(f'{size:,}' for size in sizes)}"
        return f"{self.n_blocks:,} blocks of {sizes.min():,} to {sizes.max():,} nodes"
