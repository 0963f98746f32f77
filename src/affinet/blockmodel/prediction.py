"""Expected ties and ranked links, by the nodes' labels."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from affinet.blockmodel import ranking
from affinet.blockmodel.node_blocks import NodeBlocks
from affinet.blockmodel.tie_model import Dyads, TieModel, count_unobserved, listed_dyads
from affinet.checks import whole_number
from affinet.data.validated import Adjacency, TwoMode
from affinet.errors import InputError

MAX_IMPUTED = 100_000_000

Labels = Iterable[Hashable]


class Predictor(ABC):
    """Tables of dyads have ``source``, ``target``, ``expected``, and ``value`` if weighted."""

    @property
    @abstractmethod
    def tie_model(self) -> TieModel:
        """The fitted law of the ties, by the nodes' positions."""

    @property
    @abstractmethod
    def _ends(self) -> tuple[NodeBlocks, NodeBlocks]:
        """The nodes that send ties, and those that receive them."""

    @cached_property
    def values(self) -> pd.DataFrame | None:
        """The median value of a tie from the row's block to the column's. None unless weighted."""
        if (locations := self.tie_model.value_locations) is None:
            return None
        medians = pd.DataFrame(self.tie_model.value_scale.values_at(locations))
        return medians.rename_axis(index="block", columns="to_block")

    @property
    def overdispersion(self) -> float:
        """How many times more the counts vary than Poisson counts would. NaN unless ``poisson``."""
        return self.tie_model.overdispersion

    def predict(self, sources: Labels, targets: Labels) -> np.ndarray:
        """The chance of a tie from each source to its target. For ``poisson``, the mean count."""
        return self.tie_model.means(self.tie_model.rates(self._dyads(sources, targets)))

    def predict_values(self, sources: Labels, targets: Labels) -> np.ndarray:
        """The median value that a weighted tie from each source to its target would have."""
        if self.tie_model.value_locations is None:
            family = self.tie_model.network.family
            raise InputError(f"Only weighted ties have values to predict, and these are {family}.")
        return self.tie_model.typical_values(self._dyads(sources, targets))

    def imputed(self) -> pd.DataFrame:
        """Every unobserved dyad, with what the model expects there."""
        return self._table(unobserved_dyads(self.tie_model.network))

    def missing_links(self, top: int = 100) -> pd.DataFrame:
        """The dyads observed to have no tie where the model most expects one."""
        top, blocks = whole_number("top", top, 1), self._ends[0].blocks.to_numpy()
        return self._table(ranking.most_expected_non_ties(self.tie_model, top, blocks))

    def spurious_links(self, top: int = 100) -> pd.DataFrame:
        """The observed ties that the model least expects."""
        return self._table(ranking.least_expected_ties(self.tie_model, whole_number("top", top, 1)))

    def _dyads(self, sources: Labels, targets: Labels) -> Dyads:
        one_mode = isinstance(self.tie_model.network, Adjacency)
        roles = ("a node of this level",) * 2 if one_mode else ("a row", "a column")
        starts, ends = map(_positions, (sources, targets), self._ends, roles)
        if len(starts) != len(ends):
            raise InputError(
                f"Give one target per source, not {len(ends)} for {len(starts)} sources."
            )
        return starts, ends

    def _table(self, dyads: Dyads) -> pd.DataFrame:
        model, (senders, receivers) = self.tie_model, self._ends
        columns = {
            "source": senders.nodes[dyads[0]],
            "target": receivers.nodes[dyads[1]],
            "expected": model.means(model.rates(dyads)),
        }
        if model.value_locations is not None:
            columns["value"] = model.typical_values(dyads)
        return pd.DataFrame(columns)


def unobserved_dyads(network: Adjacency | TwoMode) -> Dyads:
    sources, targets = listed_dyads(network.unobserved, network.directed)
    if isinstance(network, TwoMode):
        return sources, targets
    silent = np.flatnonzero(~network.responded)
    others = np.arange(len(network.nodes)) if network.directed else silent
    if (total := count_unobserved(network)) > MAX_IMPUTED:
        raise InputError(
            f"{total:,} dyads are unobserved, and the limit for listing them is {MAX_IMPUTED:,}. "
            "Use predict() on those that you need."
        )
    rows, columns = np.nonzero(
        silent[:, None] != others if network.directed else silent[:, None] < others
    )
    sources, targets = np.append(sources, silent[rows]), np.append(targets, others[columns])
    order = np.lexsort((targets, sources))
    return sources[order], targets[order]


def _positions(labels: Labels, among: NodeBlocks, role: str) -> np.ndarray:
    if getattr(labels, "ndim", 1) > 1:
        raise InputError("Give the sources and the targets as two flat lists of labels.")
    asked = pd.Index(labels if pd.api.types.is_list_like(labels) else [labels])
    positions = among.nodes.get_indexer(asked)
    if (positions < 0).any():
        raise InputError(f"{asked[positions < 0].tolist()[0]!r} is not {role}.")
    return positions
