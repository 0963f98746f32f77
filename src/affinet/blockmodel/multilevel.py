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
from affinet.blockmodel.independence.pair import SIGNIFICANCE, pair_test
from affinet.blockmodel.independence.statistics import PairTest
from affinet.blockmodel.independence.wording import conclusion, strongest_sign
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

    Attributes:
        prefers_multilevel: Whether the criterion is higher than for the levels apart. Under ICL
            this is the slides' decision. It has no error rate.
        pair_preferences: The same for each pair of neighbouring levels.
        separate_probabilities: Each level's τ from before any search saw another level's ties,
            from `coarse_probabilities`. The permutation test is valid only for those.
        judged_by_criterion: True of a fit from release 0.1.0, whose verdict was the criterion's.
    """

    independent: IndependentFit
    prefers_multilevel: bool
    pair_preferences: tuple[bool, ...]
    separate_probabilities: tuple[np.ndarray, ...]
    permutation_seed: int
    judged_by_criterion: bool = False

    _model = "multilevel"

    @property
    def n_blocks(self) -> tuple[int, ...]:
        return tuple(level.n_blocks for level in self.levels)

    @property
    def interdependent(self) -> bool:
        """Whether the test finds dependence at 5%. False is no proof of independence."""
        return self._verdict(self.p_value, self.prefers_multilevel)

    @property
    def p_value(self) -> float:
        """The permutation p-value for independence, or NaN if nothing could be tested.

        Over several pairs of levels it is Bonferroni's. It is computed on first use.
        """
        tested = [test.p_value for test in self._tests if not math.isnan(test.p_value)]
        return min(1.0, len(tested) * min(tested)) if tested else math.nan

    @property
    def pairs(self) -> pd.DataFrame:
        """For neighbouring levels: the test, the criterion and the colleague effect."""
        rows = [
            {
                "lower": lower,
                "upper": lower + 1,
                "interdependent": self._verdict(test.p_value, preferred),
                **test._asdict(),
                "prefers_multilevel": preferred,
                "colleague_correlation": 1 / (1 + self.levels[lower].host_concentration),
            }
            for lower, (test, preferred) in enumerate(
                zip(self._tests, self.pair_preferences, strict=True)
            )
        ]
        columns = ["lower", "upper", "interdependent", *PairTest._fields]
        return pd.DataFrame(rows, columns=[*columns, "prefers_multilevel", "colleague_correlation"])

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
            "prefers_multilevel": self.prefers_multilevel,
            "judged_by_criterion": self.judged_by_criterion,
            "pairs": [
                {"prefers_multilevel": preferred, **test._asdict()}
                for preferred, test in zip(self.pair_preferences, self._tests, strict=True)
            ],
            "separate_probabilities": self.separate_probabilities,
            "permutation_seed": self.permutation_seed,
        }
        return model, record

    @cached_property
    def _tests(self) -> tuple[PairTest, ...]:
        rng = np.random.default_rng(self.permutation_seed)
        networks = itertools.pairwise(level.network for level in self.levels)
        separate = itertools.pairwise(self.separate_probabilities)
        with serial_blas():
            return tuple(
                pair_test(*pair, rng, len(self.affiliations))
                for pair in zip(networks, separate, self.affiliations, strict=True)
            )

    def _verdict(self, p_value: float, preferred: bool) -> bool:
        return preferred if self.judged_by_criterion else p_value <= SIGNIFICANCE

    def _headlines(self) -> Iterator[str]:
        yield "Multilevel stochastic block model"
        if self.judged_by_criterion:
            found = "dependence" if self.interdependent else "no evidence of dependence"
            yield f"Saved by release 0.1.0, whose criterion found {found}. Fit again to test it."
        elif self.affiliations:
            yield from self._conclusions()
        criterion, *others = super()._headlines()
        apart = getattr(self.independent, self.criterion)
        yield f"{criterion}, against {apart:,.2f} for the levels apart"
        yield from others
        for number, level in enumerate(self.levels[:-1]):
            if (correlation := 1 / (1 + level.host_concentration)) >= 0.005:
                yield (
                    f"Colleagues on level {number} tend to share a block: their correlation is "
                    f"{correlation:.2f}, beyond what their hosts' blocks explain."
                )

    def _conclusions(self) -> Iterator[str]:
        overall = conclusion("the levels", self.interdependent, self.p_value)
        if len(self._tests) == 1:
            yield overall + strongest_sign(self._tests[0])
            return
        yield overall
        for lower, test in enumerate(self._tests):
            levels, found = f"levels {lower} and {lower + 1}", test.p_value <= SIGNIFICANCE
            yield f"- {conclusion(levels, found, test.p_value)}{strongest_sign(test)}"


def read(model: str, record: Record) -> MultilevelFit:
    shared = saving.read_chain(record)
    networks = [level.network for level in shared["levels"]]
    apart, dependence = record["independent"], record["dependence"]
    require(len(dependence["pairs"]) == len(networks) - 1, "its pairs do not match its levels")
    fit = MultilevelFit(
        **shared,
        independent=IndependentFit(
            levels=saving.read_levels(apart["levels"], networks, joined=False),
            **saving.read_scores(apart["scores"]),
        ),
        prefers_multilevel=entry(dependence, "prefers_multilevel", bool),
        pair_preferences=tuple(
            entry(pair, "prefers_multilevel", bool) for pair in dependence["pairs"]
        ),
        judged_by_criterion=entry(dependence, "judged_by_criterion", bool),
        separate_probabilities=tuple(
            array(separate, "separate_probabilities", len(network.nodes), None)
            for separate, network in zip(
                dependence["separate_probabilities"], networks, strict=True
            )
        ),
        permutation_seed=entry(dependence, "permutation_seed", int),
    )
    # A saved fit keeps its conclusion, even if a later release would test otherwise.
    vars(fit)["_tests"] = tuple(map(_read_test, dependence["pairs"]))
    return fit


def _read_test(pair: Record) -> PairTest:
    statistic = None if pair["statistic"] is None else entry(pair, "statistic", str)
    return PairTest(
        float(pair["p_value"]), statistic, float(pair["effect"]), float(pair["effect_by_chance"])
    )
