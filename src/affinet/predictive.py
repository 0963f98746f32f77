"""Predictive checks: statistics of the data, beside those of data simulated from a fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from affinet.result import Printed, Section

LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Comparison:
    """One statistic: a number, or a curve of m numbers.

    Attributes:
        observed: Its value in the data.
        simulated: Its values in the simulated datasets: replicates, or replicates × m.
        x: Where a curve's points lie. By default, 1 to m.
        log, log_x: Whether a curve is best seen on a logarithmic y axis, and x axis.
    """

    observed: Any
    simulated: np.ndarray
    x: np.ndarray | None = None
    x_label: str = ""
    y_label: str = ""
    log: bool = False
    log_x: bool = False

    @property
    def is_curve(self) -> bool:
        return self.simulated.ndim > 1

    @property
    def band(self) -> np.ndarray:
        """The lower and upper ends of the central 95% of the simulated values."""
        return np.quantile(self.simulated, [LEVEL / 2, 1 - LEVEL / 2], axis=0)

    @property
    def p_value(self) -> float:
        """How often a dataset from the model is as extreme as the data, which count as one.

        A number is extreme in either tail. A curve is extreme by its squared distance from the
        mean curve, in standard deviations at each point.
        """
        values = np.concatenate([[self.observed], self.simulated]).astype(float)
        if not self.is_curve:
            return min(
                1.0, 2 * float(min(np.mean(values <= values[0]), np.mean(values >= values[0])))
            )
        varying = values[:, np.ptp(values, axis=0) > 0]
        # A count that is nearly constant would make a step of one look extreme.
        variances = varying.var(axis=0) + (0.25 if np.all(varying % 1 == 0) else 0)
        distances = ((varying - varying.mean(axis=0)) ** 2 / variances).sum(axis=1)
        return float(np.mean((distances >= distances[0]) | np.isclose(distances, distances[0])))


@dataclass(frozen=True, eq=False, repr=False)
class Check(Printed):
    """What a fit's ``check`` found. ``affinet.plots.plot_check`` draws it.

    Attributes:
        comparisons: The statistics, by name.
        advice: What to try if the model misses one.
    """

    comparisons: dict[str, Comparison]
    advice: str = ""

    _table_style: ClassVar[dict[str, Any]] = {
        "float_format": lambda value: f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}",
        "na_rep": "",
    }

    @property
    def table(self) -> pd.DataFrame:
        """A row for each statistic, with its ``p_value``.

        A number has ``observed``, ``expected``, and the 95% band from ``lower`` to ``upper``. A
        curve has ``outside``: the share of its points that lie outside their bands.
        """
        rows = []
        for each in self.comparisons.values():
            lower, upper = each.band
            if each.is_curve:
                row = {"outside": np.mean((each.observed < lower) | (each.observed > upper))}
            else:
                row = {"observed": each.observed, "expected": each.simulated.mean()}
                row |= {"lower": lower, "upper": upper}
            rows.append(row | {"p_value": each.p_value})
        columns = ["observed", "expected", "lower", "upper", "outside", "p_value"]
        return pd.DataFrame(rows, pd.Index(self.comparisons, name="statistic"), columns, float)

    @property
    def misfits(self) -> list[str]:
        """The statistics with p ≤ 0.05 / their number, or more extreme than every replicate.

        Without the second rule, few replicates and many statistics could never show a misfit.
        """
        return [
            name
            for name, each in self.comparisons.items()
            if each.p_value <= max(LEVEL / len(self.comparisons), _smallest_p_value(each))
        ]

    @property
    def passed(self) -> bool:
        return not self.misfits

    def _sections(self) -> Iterator[Section]:
        replicates = len(next(iter(self.comparisons.values())).simulated)
        yield Section(f"The data against {replicates:,} datasets simulated from the fit")
        if misfits := self.misfits:
            verdict = f"The model misses: {'; '.join(misfits)}. {self.advice}"
            yield Section(verdict.strip(), is_warning=True)
        else:
            yield Section("The model reproduces every statistic.")
        table = self.table.dropna(axis=1, how="all").rename_axis(index=None)
        caption = "Bands hold 95% of the simulated values"
        if "outside" in table:
            caption += "; outside is the share of a curve beyond its band"
        yield Section(caption, table)


def _smallest_p_value(comparison: Comparison) -> float:
    return (1 if comparison.is_curve else 2) * (1 / (len(comparison.simulated) + 1)) + 1e-12
