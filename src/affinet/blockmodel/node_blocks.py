"""What a fit says about one set of nodes: a level, or one side of a two-mode network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.blockmodel import dendrogram
from affinet.checks import whole_number
from affinet.errors import InputError

MOST_DENSE_CELLS = 50_000_000
_MOST_SIZES_LISTED = 8
_QUANTILES = 5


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
        return pd.Series(most_probable(self.memberships), self.nodes, name="block")

    @cached_property
    def certainty(self) -> pd.Series:
        """The probability of each node's most probable block, given everyone else's."""
        return pd.Series(_row_maxima(self.memberships), self.nodes, name="probability")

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

    def cross(self, attribute: Any) -> pd.DataFrame:
        """How many nodes of each block have each of an attribute's `categories`."""
        categories = self.categories(attribute).cat
        shape = self.n_blocks, len(categories.categories)
        if shape[0] * shape[1] > MOST_DENSE_CELLS:
            raise InputError(f"The attribute has {shape[1]:,} categories. Group them first.")
        cells = self.blocks.to_numpy() * shape[1] + categories.codes.to_numpy()
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        columns = categories.categories.rename(getattr(attribute, "name", None))
        return pd.DataFrame(counts, self._index(), columns)

    def categories(self, attribute: Any) -> pd.Series:
        """Each node's category, from a Series or dict by label, or a list in the nodes' order.

        Text and whole numbers are categories as they stand, and other numbers are cut at their
        quintiles. A node without a value is ``"missing"``.
        """
        values = self._by_node(attribute)
        is_measured = values.dtype.kind == "f" and (values.dropna() % 1 != 0).any()
        if is_measured and values.nunique() > _QUANTILES:
            codes, edges = pd.qcut(values, _QUANTILES, False, retbins=True, duplicates="drop")
            digits = next(
                n for n in range(3, 18) if len({f"{e:.{n}g}" for e in edges}) == len(edges)
            )
            names = [f"{low:.{digits}g} to {high:.{digits}g}" for low, high in pairwise(edges)]
            values = pd.Series(
                pd.Categorical.from_codes(codes.fillna(-1).astype(int), names), self.nodes
            )
        elif values.dtype.kind == "f":
            values = values.convert_dtypes()
        values = values.astype("category").cat.remove_unused_categories()
        if values.isna().any():
            known = values.cat.categories
            values = values.cat.set_categories(known.astype(object).union(["missing"], sort=False))
            values = values.fillna("missing")
        return values

    def _by_node(self, attribute: Any) -> pd.Series:
        if isinstance(attribute, Mapping | pd.Series):
            values = pd.Series(attribute)
            # As text, since a file's labels stay text here and pandas reads them as numbers.
            values.index = pd.Index(list(map(str, values.index)))
            if not values.index.is_unique:
                twice = values.index[values.index.duplicated()][0]
                raise InputError(f"The attribute has two values for the node {twice!r}.")
            values = values.reindex(list(map(str, self.nodes))).set_axis(self.nodes)
            if values.isna().all():
                raise InputError(
                    f"The attribute has a value for no node, such as {self.nodes.tolist()[0]!r}. "
                    "Index it by the nodes' labels."
                )
            return values
        is_flat = pd.api.types.is_list_like(attribute) and getattr(attribute, "ndim", 1) == 1
        if not is_flat or len(attribute) != len(self.nodes):
            raise InputError(
                "Give the attribute as a Series or dict by label, or as a list with a value for "
                f"each of the {len(self.nodes):,} nodes."
            )
        return pd.Series(attribute, self.nodes)

    def _index(self) -> pd.Index:
        return pd.RangeIndex(self.n_blocks, name="block")

    def _describe_blocks(self) -> str:
        sizes = self.sizes
        if self.n_blocks == 1:
            return "one block"
        if self.n_blocks <= _MOST_SIZES_LISTED:
            return f"{self.n_blocks} blocks of {', '.join(f'{size:,}' for size in sizes)}"
        return f"{self.n_blocks:,} blocks of {sizes.min():,} to {sizes.max():,} nodes"


def most_probable(tau: sparse.csr_array) -> np.ndarray:
    """Each row's argmax, which SciPy finds in a Python loop."""
    is_top = tau.data == np.repeat(_row_maxima(tau), np.diff(tau.indptr))
    candidates = np.where(is_top, tau.indices, tau.shape[1])
    return np.minimum.reduceat(candidates, tau.indptr[:-1]).astype(np.int64)


def _row_maxima(tau: sparse.csr_array) -> np.ndarray:
    return np.maximum.reduceat(tau.data, tau.indptr[:-1])
