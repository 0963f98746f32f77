"""What `fit_bipartite` returns, and its saved record."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import affinet
from affinet.blockmodel import printing, saving, tables
from affinet.blockmodel.block_fit import BlockFit, Refit, Seed
from affinet.blockmodel.bootstrap import TwoModeReplicate
from affinet.blockmodel.intervals import Parameter
from affinet.blockmodel.level import Side
from affinet.blockmodel.prediction import Predictor
from affinet.blockmodel.replicas import SimulatedTwoMode, simulate_two_mode
from affinet.blockmodel.tie_model import TieModel
from affinet.checks import generator
from affinet.data.validated import TwoMode
from affinet.io.graphml import Links
from affinet.io.saved_data import read_two_mode, two_mode_record
from affinet.io.storage import Record
from affinet.result import Section


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BipartiteFit(BlockFit, Predictor):
    """A latent block model. Level 0 is `rows`, the sources of ties, and level 1 is `columns`.

    The fields from ``observed_dyads`` on are as on a `Level`, with row blocks × column blocks.
    """

    levels: tuple[Side, Side]
    network: TwoMode
    observed_dyads: np.ndarray
    value_locations: np.ndarray | None = None
    value_spread: float = math.nan

    _model = "bipartite"

    @property
    def rows(self) -> Side:
        return self.levels[0]

    @property
    def columns(self) -> Side:
        return self.levels[1]

    @property
    def n_blocks(self) -> tuple[int, int]:
        return self.rows.n_blocks, self.columns.n_blocks

    @property
    def degree_corrected(self) -> bool:
        """Whether either side is."""
        return self.rows.degree_corrected or self.columns.degree_corrected

    @property
    def connectivity(self) -> pd.DataFrame:
        """α, row blocks × column blocks: the chance of a tie, or the mean count."""
        return self.rows.connectivity

    @cached_property
    def tie_model(self) -> TieModel:
        sending, receiving = (
            np.ones(len(side.nodes)) if side.propensities is None else side.propensities
            for side in self.levels
        )
        return TieModel(
            self.network,
            self.rows.memberships,
            self.columns.memberships,
            self.rows.connectivity_matrix,
            (sending, receiving) if self.degree_corrected else None,
            self.value_locations,
            self.value_spread,
        )

    @property
    def tie_models(self) -> tuple[TieModel]:
        return (self.tie_model,)

    @property
    def _ends(self) -> tuple[Side, Side]:
        return self.levels

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that the command writes as CSV, apart from intervals and ranked links."""
        return tables.of_blocks(self.levels, [self]) | {"explored": self.explored.copy()}

    def simulate(self, seed: Seed = 0, *, keep_blocks: bool = False) -> SimulatedTwoMode:
        """New blocks and ties at the estimates, with the data's labels and gaps.

        With ``keep_blocks``, each node keeps its memberships and propensity. To fit the new data:
        ``fit_bipartite(new.network)``.
        """
        return simulate_two_mode(self.tie_model, self.levels, generator(seed), keep_blocks)

    def _links(self) -> list[Links]:
        return [Links(0, 1, self.network.ties)]

    def _replicate(self, rng: np.random.Generator) -> Sequence[sparse.csr_array]:
        return [self.simulate(rng, keep_blocks=True).network.ties]

    def _parameters(self) -> list[Parameter]:
        return [Parameter.connectivity(0, self.tie_model, self.observed_dyads)]

    def _refit(self, parameters: Sequence[Parameter]) -> Refit:
        return TwoModeReplicate(self.tie_model, self.levels, parameters[0], self.criterion)

    def _search_again(self, **keywords: Any) -> BlockFit:
        return affinet.fit_bipartite(self.network, **keywords)

    def _headlines(self) -> Iterator[str]:
        yield "Latent block model"
        yield from super()._headlines()
        yield f"Rows: {self.rows!r}"
        yield f"Columns: {self.columns!r}"

    def _network_sections(self) -> Iterator[Section]:
        title = f"Row blocks to column blocks: {self.tie_model.describe()}"
        return printing.of_network(title, self.rows, self)

    def _saved(self) -> tuple[str, Record]:
        ties = saving.ties_record(self.tie_model, self.observed_dyads)
        sides = [
            saving.blocks_record(side.memberships, side.merges)
            | {"degree_corrected": side.degree_corrected}
            for side in self.levels
        ]
        record = {"network": two_mode_record(self.network), "levels": sides, **ties}
        return self._model, record | saving.search_record(self)


def read(model: str, record: Record) -> BipartiteFit:
    network, counts = read_two_mode(record["network"]), record["connectivity"].shape
    ties = saving.read_ties(record, network, counts)
    connectivity, propensities = ties.pop("connectivity_matrix"), ties.pop("propensities")
    rows, columns = (
        Side(
            labels=labels,
            connectivity_matrix=connectivity.T if number else connectivity,
            propensities=propensities[number] if side["degree_corrected"] else None,
            **saving.read_blocks(side, len(labels), counts[number]),
        )
        for number, (side, labels) in enumerate(
            zip(record["levels"], (network.rows, network.columns), strict=True)
        )
    )
    search = saving.read_search(record, network.ties.shape)
    return BipartiteFit(levels=(rows, columns), network=network, **ties, **search)
