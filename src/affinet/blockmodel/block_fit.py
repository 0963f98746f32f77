"""What every block model's fit has, whether its nodes lie on a chain of levels or on two sides."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from affinet._numerics.threads import serial_blas
from affinet.blockmodel import checking, printing, stability
from affinet.blockmodel.intervals import Parameter, bootstrapped, of_values
from affinet.blockmodel.node_blocks import NodeBlocks
from affinet.blockmodel.settings import most_blocks
from affinet.blockmodel.tie_model import TieModel
from affinet.checks import fraction, generator, thread_count, whole_number
from affinet.errors import InputError
from affinet.io.graphml import Links
from affinet.predictive import Check
from affinet.result import Fit, Section

# With the names that are printed.
CRITERIA = {"evidence": "Evidence", "icl": "ICL", "bic": "BIC"}

# Blocks on a level, beyond which hundreds of refits take too long.
_MOST_REFITTED = {"evidence": 12, "icl": 64, "bic": 64}

Seed = int | np.random.Generator
Refit = Callable[[np.random.Generator], Sequence[np.ndarray]]


@dataclass(frozen=True, eq=False)
class ExploredModel:
    """The best fit that the search saw at some block counts, for the levels from ``lowest`` up."""

    lowest: int
    n_blocks: tuple[int, ...]
    blocks: tuple[np.ndarray, ...]
    icl: float
    bic: float
    bound: float
    evidence: float = math.nan


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlockFit(Fit):
    """A criterion that was not computed is NaN.

    Attributes:
        bounds: The trace of the chosen model's variational bound.
        timed_out: Whether ``time_limit`` cut the search short.
        settings: The keywords that repeat the search. None in a fit saved by release 0.1.0.
    """

    levels: tuple[NodeBlocks, ...]
    criterion: str
    icl: float
    bic: float
    evidence: float = math.nan
    bounds: np.ndarray
    converged: bool
    timed_out: bool = False
    models: tuple[ExploredModel, ...]
    settings: dict[str, Any] | None = None

    _model: ClassVar[str]
    _table_style: ClassVar[dict[str, Any]] = {
        "float_format": printing.rounded,
        "index_names": False,
    }

    @property
    @abstractmethod
    def tie_models(self) -> tuple[TieModel, ...]:
        """The fitted law of each network."""

    @abstractmethod
    def _replicate(self, rng: np.random.Generator) -> Sequence[sparse.csr_array]:
        """Each network's observed ties, drawn anew among the fitted nodes."""

    @abstractmethod
    def _parameters(self) -> list[Parameter]:
        """Those that get intervals, level by level."""

    @abstractmethod
    def _refit(self, parameters: Sequence[Parameter]) -> Refit:
        """What draws and fits one replicate of the bootstrap."""

    @abstractmethod
    def _links(self) -> list[Links]:
        """The observed ties and affiliations."""

    def _graph(self) -> tuple[list[pd.DataFrame], list[Links]]:
        return [pd.concat([at.blocks, at.certainty], axis=1) for at in self.levels], self._links()

    @abstractmethod
    def _search_again(self, **keywords: Any) -> "BlockFit":
        """A fit of the same data."""

    @abstractmethod
    def _network_sections(self) -> Iterator[Section]:
        """What is printed about the networks."""

    @property
    def bound(self) -> float:
        """The variational lower bound on the log-likelihood, or else the evidence if it chose."""
        return float(self.bounds[-1])

    @cached_property
    def explored(self) -> pd.DataFrame:
        """One row per model and block counts tried. Runs that could not win were cut short."""
        columns = [f"blocks_{level}" for level in range(len(self.levels))]
        scores = ["icl", "bic", "bound", *["evidence"] * (self.criterion == "evidence")]
        rows = [
            {
                "model": self._model if len(model.n_blocks) > 1 else "independent",
                **dict(zip(columns[model.lowest :], model.n_blocks, strict=False)),
                **{score: getattr(model, score) for score in scores},
            }
            for model in self.models
        ]
        table = pd.DataFrame(rows, columns=["model", *columns, *scores])
        return table.astype(dict.fromkeys(columns, "Int64"))

    def explored_blocks(self, row: int) -> list[pd.Series]:
        """The blocks of the model in that row of `explored`, one Series per level that it has."""
        if whole_number("row", row, 0) >= len(self.models):
            raise InputError(f"explored has {len(self.models)} rows, so there is no row {row}.")
        model = self.models[row]
        return [
            pd.Series(self._numbered(number, blocks, q), self.levels[number].nodes, name="block")
            for number, (blocks, q) in enumerate(
                zip(model.blocks, model.n_blocks, strict=True), model.lowest
            )
        ]

    def _numbered(self, level: int, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
        """Another partition's blocks, numbered in the order of the fitted ones that they hold."""
        sizes = np.bincount(blocks, minlength=n_blocks)
        places = np.bincount(blocks, self.levels[level].blocks, n_blocks) / sizes.clip(1)
        return np.argsort(np.lexsort((places, sizes == 0)))[blocks]

    def intervals(
        self,
        replicates: int = 200,
        confidence: float = 0.95,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """Intervals for connectivity (α), mixing (γ) and the median values of weighted ties.

        Those for α and γ come from the parametric bootstrap. With many blocks (over 12 by the
        evidence, or 64) they take the blocks as known, as those for values always do.
        """
        tail = (1 - fraction("confidence", confidence)) / 2
        if tail == 0:
            raise InputError("confidence must be below 1.")
        # With fewer refits, even the most extreme ones would lie inside the interval.
        replicates = whole_number("replicates", replicates, math.ceil(1 / tail - 1.000001))
        rng, threads, parameters = generator(seed), thread_count(threads), self._parameters()
        tails = np.array([tail, 1 - tail])
        if max(level.n_blocks for level in self.levels) > _MOST_REFITTED[self.criterion]:
            found = [each.table(each.jeffreys(tails)) for each in parameters]
        else:
            refit, streams = self._refit(parameters), rng.spawn(replicates)
            # A refit of a small network is mostly Python, which threads would only slow down.
            is_large = sum(model.network.ties.nnz for model in self.tie_models) > 20_000
            with serial_blas():
                found = [
                    *bootstrapped(parameters, refit, streams, tails, threads if is_large else 1)
                ]
        found += [
            of_values(each.level, model, each.observations, tails)
            for each in parameters
            if each.name == "connectivity"
            and (model := self.tie_models[each.level]).value_locations is not None
        ]
        return pd.concat(found, ignore_index=True)

    def check(self, replicates: int | None = None, seed: Seed = 0) -> Check:
        """Degrees, clustering, reciprocity and values, against networks drawn from the fit.

        Nodes keep their memberships and propensities. By default there are 200 replicates, and
        as few as 40 of a large network. ``affinet.plots.plot_check`` draws the result.
        """
        rng = generator(seed)
        return checking.check(self.tie_models, lambda: self._replicate(rng), replicates, rng)

    def stability(
        self, searches: int = stability.SEARCHES, seed: Seed = 0, threads: int | None = None
    ) -> pd.Series:
        """By node, from 0 to 1: how far independent searches give it the same companions.

        It is the Jaccard index of the node's block here and its block in another search, averaged
        over the searches. Each takes as long as the fit did. With several levels, the index is
        (level, node).
        """
        searches = whole_number("searches", searches, 1)
        key = (searches, seed) if isinstance(seed, int) else object()
        if key not in self._stabilities:
            settings = self.settings or {"criterion": self.criterion}
            fits = (
                self._search_again(**settings, seed=stream, threads=threads)
                for stream in generator(seed).spawn(searches)
            )
            others = [[level.blocks.to_numpy() for level in fit.levels] for fit in fits]
            self._stabilities[key] = stability.by_node(self.levels, others)
        return self._stabilities[key].copy()

    @cached_property
    def _stabilities(self) -> dict[object, pd.Series]:
        return {}

    @property
    def is_small(self) -> bool:
        """Whether `stability` and `check` take about as long as a user waits for a summary."""
        return sum(model.simulated_size for model in self.tie_models) <= stability.QUICK_SIZE

    @property
    def reports_stability(self) -> bool:
        """Whether the summary runs `stability` unasked."""
        return self.is_small and self.settings is not None and not self.timed_out

    def _headlines(self) -> Iterator[str]:
        yield f"{CRITERIA[self.criterion]} {getattr(self, self.criterion):,.2f}"

    def _sections(self) -> Iterator[Section]:
        yield from map(Section, self._headlines())
        yield from (Section(text, is_warning=True) for text in self._warnings())
        yield Section(self._describe_stability())
        yield from self._network_sections()

    def _warnings(self) -> Iterator[str]:
        if self.timed_out:
            yield "TIMED OUT: this is the best fit that the search reached within its time limit."
        elif not self.converged:
            yield "NOT CONVERGED: the bound was still rising when variational EM stopped."
        limit = most_blocks(self.criterion)
        if any(level.n_blocks == limit for level in self.levels):
            yield f"The limit of {limit:,} blocks was reached; the data may hold more."

    def _describe_stability(self) -> str:
        if self._stabilities:
            *_, agreement = self._stabilities.values()
        elif self.reports_stability:
            agreement = self.stability()
        else:
            return "To see how far searches agree, call stability() or use --stability N."
        return (
            f"Stability {agreement.mean():.2f}: in further searches, "
            f"{(agreement >= stability.UNSTABLE).mean():.0%} of nodes keep most of their companions"
        )
