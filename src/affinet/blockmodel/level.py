"""One fitted level: its blocks, its parameters and its predictions."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from affinet.blockmodel import prediction
from affinet.blockmodel.chain import AFFILIATED, UNAFFILIATED
from affinet.checks import whole_number
from affinet.data.validated import Adjacency
from affinet.errors import InputError

# An estimate with fewer expected observations rests only on traces of τ.
LEAST_EVIDENCE = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Level:
    """Blocks count from 0, in order of falling mean degree, then of falling size.

    The fields are plain arrays; the properties give them as labelled tables. ``observed_dyads``
    is the expected number behind each cell of the connectivity.
    """

    network: Adjacency
    block_probabilities: np.ndarray
    connectivity_matrix: np.ndarray
    mixing_matrix: np.ndarray | None
    group_proportions: np.ndarray
    observed_dyads: np.ndarray

    @property
    def n_blocks(self) -> int:
        return len(self.connectivity_matrix)

    @cached_property
    def blocks(self) -> pd.Series:
        """Each node's most probable block."""
        return pd.Series(self.block_probabilities.argmax(axis=1), self.network.nodes, name="block")

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """τ, nodes × blocks."""
        return pd.DataFrame(self.block_probabilities, self.network.nodes, self._index())

    @cached_property
    def connectivity(self) -> pd.DataFrame:
        """α: the chance of a tie, or the mean count, from the row's block to the column's."""
        return pd.DataFrame(self.connectivity_matrix, self._index(), self._index())

    @cached_property
    def proportions(self) -> pd.Series:
        """The expected share of the level's nodes in each block. At the top level this is π."""
        return pd.Series(self.block_probabilities.mean(axis=0), self._index(), name="proportion")

    @cached_property
    def group_shares(self) -> pd.DataFrame:
        """The block proportions of affiliated and of unaffiliated nodes; even, for no nodes."""
        groups = {"affiliated": AFFILIATED, "unaffiliated": UNAFFILIATED}
        shares = {name: self.group_proportions[group] for name, group in groups.items()}
        return pd.DataFrame(shares, self._index())

    @cached_property
    def mixing(self) -> pd.DataFrame | None:
        """γ, blocks × upper blocks. None where the level depends on no other."""
        if self.mixing_matrix is None:
            return None
        return pd.DataFrame(self.mixing_matrix, self._index()).rename_axis(columns="upper_block")

    def predict(self, sources: Iterable[Hashable], targets: Iterable[Hashable]) -> np.ndarray:
        """The chance of a tie, or the expected count, from each source to its target, by label."""
        dyads = self._positions(sources), self._positions(targets)
        if len(dyads[0]) != len(dyads[1]):
            raise InputError(
                f"Give one target per source, not {len(dyads[1])} for {len(dyads[0])} sources."
            )
        return prediction.expected_ties(*self._parameters, dyads)

    def imputed(self) -> pd.DataFrame:
        """Every unobserved dyad, with its expected value."""
        return self._table(prediction.unobserved_dyads(self.network))

    def missing_links(self, top: int = 100) -> pd.DataFrame:
        """The dyads observed to have no tie where the model most expects one."""
        top = whole_number("top", top, 1)
        return self._table(prediction.most_expected_non_ties(self.network, *self._parameters, top))

    def spurious_links(self, top: int = 100) -> pd.DataFrame:
        """The observed ties that the model least expects."""
        top = whole_number("top", top, 1)
        return self._table(prediction.least_expected_ties(self.network, *self._parameters, top))

    def __repr__(self) -> str:
        network = self.network
        direction = "directed" if network.directed else "undirected"
        sizes = np.bincount(self.blocks, minlength=self.n_blocks)
        blocks = f"{self.n_blocks} blocks of {', '.join(f'{size:,}' for size in sizes)}"
        return (
            f"{len(network.nodes):,} nodes, {direction}, {network.family.capitalize()}; "
            f"{blocks if self.n_blocks > 1 else 'one block'}"
        )

    @property
    def _parameters(self) -> tuple[np.ndarray, np.ndarray]:
        return self.block_probabilities, self.connectivity_matrix

    def _index(self) -> pd.Index:
        return pd.RangeIndex(self.n_blocks, name="block")

    def _positions(self, labels: Iterable[Hashable]) -> np.ndarray:
        if getattr(labels, "ndim", 1) > 1:
            raise InputError("Give the sources and the targets as two flat lists of labels.")
        asked = pd.Index(labels if pd.api.types.is_list_like(labels) else [labels])
        positions = self.network.nodes.get_indexer(asked)
        if (positions < 0).any():
            raise InputError(f"{asked[positions < 0].tolist()[0]!r} is not a node of this level.")
        return positions

    def _table(self, dyads: prediction.Dyads) -> pd.DataFrame:
        nodes, expected = self.network.nodes, prediction.expected_ties(*self._parameters, dyads)
        return pd.DataFrame(
            {"source": nodes[dyads[0]], "target": nodes[dyads[1]], "expected": expected}
        )


def stable_order(network: Adjacency, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
    """An order that depends on the partition alone, not on the path that found it."""
    sizes = np.bincount(blocks, minlength=n_blocks)
    degrees = np.bincount(blocks, network.ties.sum(axis=1), n_blocks) / np.maximum(sizes, 1)
    first_nodes = np.full(n_blocks, len(blocks))
    np.minimum.at(first_nodes, blocks, np.arange(len(blocks)))
    return np.lexsort((first_nodes, -sizes, -degrees))
