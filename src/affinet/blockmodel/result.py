"""What `fit_sbm` returns, and what it shares with the multilevel fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from affinet._numerics.threads import serial_blas
from affinet.blockmodel import bootstrap, identifiability, tables
from affinet.blockmodel.level import LEAST_EVIDENCE, Level, stable_order
from affinet.blockmodel.replicas import simulate_like
from affinet.blockmodel.settings import MAX_BLOCKS
from affinet.blockmodel.simulate import SimulatedLevels
from affinet.checks import fraction, generator, thread_count, whole_number
from affinet.errors import InputError
from affinet.io.storage import Record
from affinet.result import Fit, Section

CRITERIA = ("evidence", "icl", "bic")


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


def _short(value: float) -> str:
    return "0" if value < 1e-12 else f"{value:.2e}" if value < 0.001 else f"{value:.3f}"


@dataclass(frozen=True, eq=False, repr=False)
class ChainFit(Fit):
    """What the plain and the multilevel fit share. ``bounds`` traces the chosen model's VEM."""

    levels: tuple[Level, ...]
    affiliations: tuple[sparse.csr_array, ...]
    criterion: str
    icl: float
    bic: float
    bounds: np.ndarray
    converged: bool
    models: tuple[ExploredModel, ...]
    evidence: float = field(default=math.nan, kw_only=True)
    timed_out: bool = field(default=False, kw_only=True)

    _model: ClassVar[str]
    _table_style: ClassVar[dict[str, Any]] = {
        "float_format": _short,
        "index_names": False,
        "max_rows": 12,
        "max_cols": 12,
    }

    @property
    def bound(self) -> float:
        """The variational lower bound on the log-likelihood."""
        return float(self.bounds[-1])

    @cached_property
    def explored(self) -> pd.DataFrame:
        """One row per model and block counts tried. Runs that could not win were cut short."""
        columns = [f"blocks_{level}" for level in range(len(self.levels))]
        rows = [
            {
                "model": "multilevel" if len(model.n_blocks) > 1 else "independent",
                **dict(zip(columns[model.lowest :], model.n_blocks, strict=False)),
                "icl": model.icl,
                "bic": model.bic,
                "bound": model.bound,
            }
            for model in self.models
        ]
        table = pd.DataFrame(rows, columns=["model", *columns, "icl", "bic", "bound"])
        return table.astype(dict.fromkeys(columns, "Int64"))

    def explored_blocks(self, row: int) -> list[pd.Series]:
        """The blocks of the model in that row of `explored`, one Series per level that it has."""
        if whole_number("row", row, 0) >= len(self.models):
            raise InputError(f"explored has {len(self.models)} rows, so there is no row {row}.")
        model = self.models[row]
        return [
            pd.Series(
                np.argsort(stable_order(level.network, blocks, q))[blocks],
                level.network.nodes,
                name="block",
            )
            for level, blocks, q in zip(
                self.levels[model.lowest :], model.blocks, model.n_blocks, strict=False
            )
        ]

    def intervals(
        self,
        replicates: int = 200,
        confidence: float = 0.95,
        seed: int | np.random.Generator = 0,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """Parametric-bootstrap intervals for connectivity (α) and mixing (γ)."""
        tail = (1 - fraction("confidence", confidence)) / 2
        if tail == 0:
            raise InputError("confidence must be below 1.")
        # With fewer refits, even the most extreme ones would lie inside the interval.
        replicates = whole_number("replicates", replicates, math.ceil(1 / tail - 1.000001))
        threads = thread_count(threads)
        # A refit of a small network is mostly Python, which threads would only slow down.
        is_large = sum(level.network.ties.nnz for level in self.levels) > 20_000
        with serial_blas():
            return bootstrap.intervals(
                self.levels,
                self.affiliations,
                self.criterion,
                replicates,
                confidence,
                generator(seed),
                threads if is_large else 1,
            )

    def identifiability(self) -> pd.DataFrame:
        """The sufficient conditions for identifiability. A fit can fail them and be sound."""
        return identifiability.check(self.levels, self.affiliations)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that the command writes as CSV, apart from intervals and ranked links."""
        return tables.of_levels(self.levels) | {
            "explored": self.explored.copy(),
            "identifiability": self.identifiability(),
        }

    def simulate(self, seed: int | np.random.Generator = 0) -> SimulatedLevels:
        """New blocks and ties at the estimates, with the data's labels, affiliations and gaps.

        To fit them: ``fit_multilevel(new.networks, new.affiliations)``, or
        ``fit_sbm(new.networks[0])``.
        """
        return simulate_like(self.levels, self.affiliations, generator(seed))

    def _saved(self) -> tuple[str, Record]:
        from affinet.blockmodel import saving  # It imports this module, to build fits.

        return self._model, saving.record_of(self)

    def _headlines(self) -> Iterator[str]:
        yield f"{self.criterion.upper()} {getattr(self, self.criterion):,.2f}"

    def _sections(self) -> Iterator[Section]:
        yield from map(Section, self._headlines())
        if not self.converged:
            warning = "NOT CONVERGED: the bound was still rising when variational EM stopped."
            yield Section(warning, is_warning=True)
        if any(level.n_blocks == MAX_BLOCKS for level in self.levels):
            warning = f"The limit of {MAX_BLOCKS} blocks was reached; the data may hold more."
            yield Section(warning, is_warning=True)
        for number, level in enumerate(self.levels):
            name = f"Level {number}" if len(self.levels) > 1 else "Network"
            yield Section(f"{name}: {level!r}. Connectivity:", level.connectivity)
            if (level.observed_dyads < LEAST_EVIDENCE).any():
                yield Section(
                    "Where two blocks have no observed dyad, this is the level's density."
                )
            if level.mixing is not None:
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
    order = _of_the_level("order")
    sizes = _of_the_level("sizes")
    degree_corrected = _of_the_level("degree_corrected")
    certainty = _of_the_level("certainty")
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
