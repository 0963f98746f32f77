"""The part of a study's results that one figure or table shows."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property
from pathlib import Path
from typing import Any

from affinet.study.design import Design, Point, label
from affinet.study.labels import Labels
from affinet.study.moments import Moments
from affinet.study.performance import TROUBLES
from affinet.study.tables import number, read_table

Row = dict[str, str]

TIME = "cpu_seconds"
PHRASES = {"failed": "failed", "unconverged": "did not converge", "warned": "warned"}


@dataclass(frozen=True)
class Exhibit:
    """A figure's or table's settings from the config, with the study's tables by name."""

    name: str
    settings: dict[str, Any]
    design: Design
    labels: Labels
    tables: dict[str, Path]

    @property
    def measures(self) -> list[str]:
        return self.settings["measures"]

    @property
    def methods(self) -> list[str]:
        return self.settings["methods"]

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        """Each factor's levels that ``where`` keeps."""
        kept = where_levels(self.settings)
        return {name: kept.get(name, list(levels)) for name, levels in self.design.factors.items()}

    @property
    def held(self) -> Point:
        """The factors that ``where`` holds at one level."""
        kept = where_levels(self.settings)
        return {name: levels[0] for name, levels in kept.items() if len(levels) == 1}

    @property
    def facets(self) -> list[Point]:
        """One for each combination of the factors that are not on an axis."""
        factors = {k: levels for k, levels in self.levels.items() if k != self.settings.get("x")}
        return [
            dict(zip(factors, levels, strict=True))
            for levels in itertools.product(*factors.values())
        ]

    def rows(self, *patterns: str, paired: bool = False) -> Iterator[Row]:
        """Rows like those of performance.csv, for the measures that fit a pattern."""
        fits = re.compile("|".join(map(translate, patterns))).fullmatch
        for row in itertools.chain(
            self._performance(), self._timings() if TIME in patterns else ()
        ):
            is_wanted = row["method"] in self.methods and bool(row["baseline"]) == paired
            if is_wanted and fits(row["measure"]):
                yield row

    def marked(self, method: str) -> str:
        """A method's label, with a dagger if `trouble_note` has a sentence on it."""
        return self.labels(method) + (" †" if any(self.troubles[method].values()) else "")

    @property
    def left_out(self) -> str:
        has_times = TIME in self.measures or self.settings.get("kind") == "time"
        return "Failed fits count only in the times" if has_times else "Failed fits are left out"

    def trouble_note(self, methods: list[str]) -> list[str]:
        """A sentence for each method that had any trouble at the points shown."""
        lines = []
        for method in methods:
            counts = self.troubles[method]
            if any(counts.values()):
                varied = self.design.method_factors
                own = [at for f, at in self.levels.items() if method in varied.get(f, [method])]
                fits = math.prod(map(len, own)) * self.design.replicates
                lines.append(f"{self.marked(method)}: {trouble_sentence(counts, fits)}")
        return lines

    @cached_property
    def troubles(self) -> dict[str, Counter[str]]:
        """Each method's counts over the points shown."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self.design.without_repeats(self._reliability):
            counts[row["method"]].update({kind: int(row[kind]) for kind in TROUBLES})
        return counts

    def _performance(self) -> Iterator[Row]:
        kept = {name: set(levels) for name, levels in where_levels(self.settings).items()}
        rows = read_table(self.tables["performance"])
        return (row for row in rows if all(row[name] in kept[name] for name in kept))

    @cached_property
    def _reliability(self) -> list[Row]:
        """One row for each point and method."""
        return [r for r in self._performance() if r["measure"] == "failed" and not r["baseline"]]

    def _timings(self) -> Iterator[Row]:
        """Time is kept out of performance.csv, which is the same bytes in every run."""
        keys = *self.design.factors, "method"
        seconds: dict[tuple[str, ...], Moments] = defaultdict(Moments)
        for row in read_table(self.tables["timings"]):
            seconds[tuple(row[key] for key in keys)].add(float(row[TIME]))
        for row in self._reliability:
            *values, count = seconds[tuple(row[key] for key in keys)].as_mean()
            columns = "estimate", "mcse", "mc_lower", "mc_upper"
            cells = dict(zip(columns, map(number, values), strict=True))
            yield row | cells | {"measure": TIME, "replicates": str(count)}


def trouble_sentence(counts: Counter[str], fits: int) -> str:
    parts = [f"{counts[kind]:,} {phrase}" for kind, phrase in PHRASES.items() if counts[kind]]
    return f"of {fits:,} fits, {', '.join(parts)}."


def where_levels(settings: dict[str, Any]) -> dict[str, list[str]]:
    """``where`` gives a factor one level, or a list of them."""
    return {
        factor: list(map(label, levels if isinstance(levels, list) else [levels]))
        for factor, levels in settings.get("where", {}).items()
    }


def narrowed(
    entries: dict[Any, dict[str, Any]],
    methods: list[str],
    factors: dict[str, Any],
    comparisons: list[list[str]],
) -> dict[Any, dict[str, Any]]:
    """Each entry cut to the methods and levels that the study runs, if that leaves any."""
    kept = {}
    for key, entry in entries.items():
        present = [name for name in entry.get("methods", methods) if name in methods]
        if entry.get("paired"):
            present = [name for name in present if any(name == pair[0] for pair in comparisons)]
        where = {
            factor: [level for level in levels if level in factors[factor]]
            for factor, levels in where_levels(entry).items()
        }
        if present and all(where.values()):
            kept[key] = entry | {"methods": present} | ({"where": where} if where else {})
    return kept
