"""What `fit_multilevel` returns, and its saved record."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from affinet._numerics.threads import serial_blas
from affinet.blockmodel import saving
from affinet.blockmodel.independence import permutation_p_value
from affinet.blockmodel.level import Level
from affinet.blockmodel.result import ChainFit
from affinet.io.storage import Record, array, entry, require


@dataclass(frozen=True, eq=False)
class IndependentFit:
    """A plain SBM on each level. The criteria are sums over the levels."""

    levels: tuple[Level, ...]
    icl: float
    bic: float
    evidence: float = math.nan

    @property
    def n_blocks(self) -> tuple[int, ...]:
        return tuple(level.n_blocks for level in self.levels)


@dataclass(frozen=True, eq=False, repr=False)
class MultilevelFit(ChainFit):
    """A multilevel stochastic block model, beside the independent SBMs that it is judged against.

    ``separate_probabilities`` is each level's τ from before any search saw another level's ties.
    The permutation test is valid only for those.
    """

    independent: IndependentFit
    interdependent: bool
    pair_verdicts: tuple[bool, ...]
    separate_probabilities: tuple[np.ndarray, ...]
    permutation_seed: int

    _model = "multilevel"

    @property
    def n_blocks(self) -> tuple[int, ...]:
        return tuple(level.n_blocks for level in self.levels)

    @property
    def p_value(self) -> float:
        """The permutation p-value for independence. Over several pairs, it is Bonferroni's."""
        return min([1.0, *(len(self._p_values) * p for p in self._p_values)])

    @property
    def pairs(self) -> pd.DataFrame:
        """The verdict and the p-value for each pair of adjacent levels."""
        lower = np.arange(len(self.affiliations))
        return pd.DataFrame(
            {
                "lower": lower,
                "upper": lower + 1,
                "interdependent": self.pair_verdicts,
                "p_value": self._p_values,
            }
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        found = super().tables()
        if self.affiliations:
            apart = [level.blocks for level in self.independent.levels]
            found["memberships"]["independent_block"] = np.concatenate(apart)
        return found

    def _saved(self) -> tuple[str, Record]:
        model, record = super()._saved()
        record["independent"] = {
            "scores": saving.scores_record(self.independent),
            "levels": list(map(saving.level_record, self.independent.levels)),
        }
        record["dependence"] = {
            "prefers_multilevel": self.interdependent,
            "pairs": [{"prefers_multilevel": verdict} for verdict in self.pair_verdicts],
            "separate_probabilities": self.separate_probabilities,
            "permutation_seed": self.permutation_seed,
        }
        return model, record

    @cached_property
    def _p_values(self) -> list[float]:
        rng, separate = np.random.default_rng(self.permutation_seed), self.separate_probabilities
        with serial_blas():
            return [
                permutation_p_value(separate[lower], separate[lower + 1], affiliation, rng)
                for lower, affiliation in enumerate(self.affiliations)
            ]

    def _headlines(self) -> Iterator[str]:
        yield "Multilevel stochastic block model"
        (criterion,) = super()._headlines()
        apart = getattr(self.independent, self.criterion)
        yield f"{criterion}, against {apart:,.2f} for independent levels"
        yield f"The levels are {self._verdict(self.interdependent, self.p_value, 0, None)}"
        if len(self.affiliations) > 1:
            for lower, pair in enumerate(zip(self.pair_verdicts, self._p_values, strict=True)):
                yield f"Levels {lower} and {lower + 1} are {self._verdict(*pair, lower, lower + 2)}"

    def _verdict(self, interdependent: bool, p_value: float, lowest: int, end: int | None) -> str:
        verdict = "interdependent" if interdependent else "independent"
        counts = [separate.shape[1] for separate in self.separate_probabilities[lowest:end]]
        if all(min(pair) == 1 for pair in itertools.pairwise(counts)):
            if not counts[1:]:
                return verdict
            level = lowest + counts.index(1)
            return f"{verdict} (no permutation test: on its own, level {level} has one block)"
        if p_value > 0.05 or interdependent:
            return f"{verdict} (permutation p = {p_value:.3f})"
        return (
            f"independent by {self.criterion.upper()}, which is cautious; "
            f"the permutation test finds dependence (p = {p_value:.3f})"
        )


def read(model: str, record: Record) -> MultilevelFit:
    shared = saving.read_chain(record)
    networks = [level.network for level in shared["levels"]]
    apart, dependence = record["independent"], record["dependence"]
    require(len(dependence["pairs"]) == len(networks) - 1, "its pairs do not match its levels")
    return MultilevelFit(
        **shared,
        independent=IndependentFit(
            levels=saving.read_levels(apart["levels"], networks, joined=False),
            **saving.read_scores(apart["scores"]),
        ),
        interdependent=entry(dependence, "prefers_multilevel", bool),
        pair_verdicts=tuple(
            entry(pair, "prefers_multilevel", bool) for pair in dependence["pairs"]
        ),
        separate_probabilities=tuple(
            array(separate, "separate_probabilities", len(network.nodes), None)
            for separate, network in zip(
                dependence["separate_probabilities"], networks, strict=True
            )
        ),
        permutation_seed=entry(dependence, "permutation_seed", int),
    )
