"""What `fit_sbm` returns, and what it shares with the multilevel fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import affinet
from affinet.blockmodel import bootstrap, identifiability, printing, saving, tables
from affinet.blockmodel.block_fit import BlockFit, Refit, Seed
from affinet.blockmodel.intervals import Parameter, of_chain
from affinet.blockmodel.level import LEAST_EVIDENCE, Level
from affinet.blockmodel.partition import stable_order
from affinet.blockmodel.replicas import simulate_like
from affinet.blockmodel.simulate import SimulatedLevels
from affinet.blockmodel.tie_model import TieModel
from affinet.checks import generator
from affinet.io.graphml import Links
from affinet.io.storage import Record, require
from affinet.result import Section


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChainFit(BlockFit):
    """What the plain and the multilevel fit share."""

    levels: tuple[Level, ...]
    affiliations: tuple[sparse.csr_array, ...]

    @property
    def tie_models(self) -> tuple[TieModel, ...]:
        return tuple(level.tie_model for level in self.levels)

    def _parameters(self) -> list[Parameter]:
        return list(of_chain(self.levels, self.affiliations))

    def _refit(self, parameters: Sequence[Parameter]) -> Refit:
        return bootstrap.ChainReplicate(self.levels, self.affiliations, parameters, self.criterion)

    def identifiability(self) -> pd.DataFrame:
        """The sufficient conditions for identifiability. A fit can fail them and be sound."""
        return identifiability.check(self.levels, self.affiliations)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that the command writes as CSV, apart from intervals and ranked links."""
        found = tables.of_blocks(self.levels, self.levels)
        if mixing := [each.mixing_matrix for each in self.levels if each.mixing_matrix is not None]:
            found["mixing"] = tables.by_level(tables.long(each, "upper_block") for each in mixing)
        return found | {"explored": self.explored.copy(), "identifiability": self.identifiability()}

    def simulate(self, seed: Seed = 0, *, keep_blocks: bool = False) -> SimulatedLevels:
        """New blocks and ties at the estimates, with the data's labels, affiliations and gaps.

        With ``keep_blocks``, each node keeps its memberships and propensities. To fit the new
        data: ``fit_multilevel(new.networks, new.affiliations)``, or ``fit_sbm(new.networks[0])``.
        """
        rng = generator(seed)
        return simulate_like(self.levels, self.affiliations, rng, keep_blocks=keep_blocks)

    def _links(self) -> list[Links]:
        networks = enumerate(level.network for level in self.levels)
        ties = [Links(at, at, network.ties, network.directed) for at, network in networks]
        return ties + [Links(at, at + 1, each) for at, each in enumerate(self.affiliations)]

    def _replicate(self, rng: np.random.Generator) -> Sequence[sparse.csr_array]:
        return [network.ties for network in self.simulate(rng, keep_blocks=True).networks]

    def _search_again(self, **keywords: Any) -> BlockFit:
        networks = [level.network for level in self.levels]
        return affinet.fit_multilevel(networks, self.affiliations, **keywords)

    def _numbered(self, level: int, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
        if self.criterion == "evidence":
            return super()._numbered(level, blocks, n_blocks)
        network = self.levels[level].network
        degrees = (network.ties if network.family == "poisson" else network.ties != 0).sum(axis=1)
        return np.argsort(stable_order(degrees, blocks, n_blocks))[blocks]

    def _saved(self) -> tuple[str, Record]:
        return self._model, saving.chain_record(self.levels, self.affiliations) | (
            saving.search_record(self)
        )

    def _network_sections(self) -> Iterator[Section]:
        for number, level in enumerate(self.levels):
            name = f"Level {number}" if len(self.levels) > 1 else "Network"
            yield from printing.of_network(f"{name}: {level!r}", level, level)
            is_shown = printing.fits_on_a_page(level.connectivity)
            if is_shown and (level.observed_dyads < LEAST_EVIDENCE).any():
                yield Section(
                    "Where two blocks have no observed dyad, this is the level's density."
                )
            if level.mixing is not None and printing.fits_on_a_page(level.mixing):
                caption = f"Blocks of level {number} within each block of level {number + 1}:"
                yield Section(caption, level.mixing)


def _of_the_level(name: str) -> Any:
    return property(lambda fit: getattr(fit.levels[0], name), doc=getattr(Level, name).__doc__)


@dataclass(frozen=True, eq=False, repr=False)
class SBMFit(ChainFit):
    """A stochastic block model of one network. It answers for its one `Level`."""

    _model = "sbm"

    n_blocks = _of_the_level("n_blocks")
    blocks = _of_the_level("blocks")
    blocks_at = _of_the_level("blocks_at")
    cross = _of_the_level("cross")
    memberships = property(lambda fit: fit.levels[0].memberships)
    propensities = property(lambda fit: fit.levels[0].propensities)
    group_shares = _of_the_level("group_shares")
    order = _of_the_level("order")
    sizes = _of_the_level("sizes")
    degree_corrected = _of_the_level("degree_corrected")
    certainty = _of_the_level("certainty")
    overdispersion = _of_the_level("overdispersion")
    values = _of_the_level("values")
    predict_values = _of_the_level("predict_values")
    probabilities = _of_the_level("probabilities")
    connectivity = _of_the_level("connectivity")
    proportions = _of_the_level("proportions")
    mixing = _of_the_level("mixing")
    predict = _of_the_level("predict")
    imputed = _of_the_level("imputed")
    missing_links = _of_the_level("missing_links")
    spurious_links = _of_the_level("spurious_links")
    network = property(lambda fit: fit.levels[0].network)

    def _headlines(self) -> Iterator[str]:
        yield "Stochastic block model"
        yield from super()._headlines()


def read(model: str, record: Record) -> SBMFit:
    require(len(record["networks"]) == 1, "a plain block model has one network")
    return SBMFit(**saving.read_chain(record))
