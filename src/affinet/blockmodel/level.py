"""One fitted level, or one side of a two-mode network: its blocks and its parameters."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.blockmodel import dendrogram
from affinet.blockmodel.node_blocks import NodeBlocks
from affinet.blockmodel.prediction import Predictor
from affinet.blockmodel.tie_model import TieModel
from affinet.data.validated import Adjacency

# An estimate with fewer expected observations rests only on traces of τ.
LEAST_EVIDENCE = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Level(NodeBlocks, Predictor):
    """The fields are plain arrays, and the properties give them as labelled tables.

    Blocks count from 0. Under the evidence, relatives in the hierarchy are neighbours. Under ICL
    and BIC, blocks are in order of falling mean degree, then of falling size.

    Attributes:
        memberships: τ, nodes × blocks.
        group_proportions: The block proportions of unaffiliated nodes, then of affiliated ones.
        observed_dyads: The expected number behind each cell of the connectivity.
        merges: The `hierarchy` that the search found, if it found one.
        propensities: Under degree correction, each node's θ to send and to receive ties.
        host_concentration: How closely each host's block shares follow γ; exactly, at infinity.
        value_locations: The mean normal score of the weighted ties between two blocks.
        value_spread: The standard deviation of the scores about those means.
    """

    network: Adjacency
    memberships: sparse.csr_array
    connectivity_matrix: np.ndarray
    mixing_matrix: np.ndarray | None
    group_proportions: np.ndarray
    observed_dyads: np.ndarray
    merges: np.ndarray | None = None
    propensities: tuple[np.ndarray, np.ndarray] | None = None
    host_concentration: float = math.inf
    value_locations: np.ndarray | None = None
    value_spread: float = math.nan

    @property
    def nodes(self) -> pd.Index:
        return self.network.nodes

    @cached_property
    def hierarchy(self) -> np.ndarray:
        if self.merges is not None:
            return self.merges
        return dendrogram.by_likeness(self.connectivity_matrix, self.proportions.to_numpy())

    @cached_property
    def connectivity(self) -> pd.DataFrame:
        """α: the chance of a tie, or the mean count, from the row's block to the column's.

        Under degree correction, it is the mean between two nodes of propensity 1.
        """
        return pd.DataFrame(self.connectivity_matrix, self._index(), self._index())

    @cached_property
    def group_shares(self) -> pd.DataFrame:
        """The block proportions of affiliated and of unaffiliated nodes; even, for no nodes."""
        unaffiliated, affiliated = self.group_proportions
        return pd.DataFrame({"affiliated": affiliated, "unaffiliated": unaffiliated}, self._index())

    @cached_property
    def mixing(self) -> pd.DataFrame | None:
        """γ, blocks × upper blocks. None where the level depends on no other."""
        if self.mixing_matrix is None:
            return None
        return pd.DataFrame(self.mixing_matrix, self._index()).rename_axis(columns="upper_block")

    @cached_property
    def tie_model(self) -> TieModel:
        return TieModel(
            self.network,
            self.memberships,
            self.memberships,
            self.connectivity_matrix,
            self.propensities,
            self.value_locations,
            self.value_spread,
        )

    @property
    def _ends(self) -> tuple[NodeBlocks, NodeBlocks]:
        return self, self

    def __repr__(self) -> str:
        direction = "directed" if self.network.directed else "undirected"
        return (
            f"{len(self.nodes):,} nodes, {direction}, {self.tie_model.describe()}; "
            f"{self._describe_blocks()}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Side(NodeBlocks):
    """The rows or the columns. ``connectivity_matrix`` is own blocks × the other side's."""

    labels: pd.Index
    memberships: sparse.csr_array
    connectivity_matrix: np.ndarray
    merges: np.ndarray
    propensities: np.ndarray | None = None

    @property
    def nodes(self) -> pd.Index:
        return self.labels

    @property
    def hierarchy(self) -> np.ndarray:
        return self.merges

    @cached_property
    def connectivity(self) -> pd.DataFrame:
        """α, from this side's blocks to the other side's."""
        return pd.DataFrame(self.connectivity_matrix, self._index()).rename_axis(columns="to_block")

    def __repr__(self) -> str:
        return f"{len(self.nodes):,} nodes; {self._describe_blocks()}"
