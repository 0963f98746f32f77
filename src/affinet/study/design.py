"""A study's grid, and the seeds of its datasets and fits."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

Point = dict[str, str]


@dataclass(frozen=True)
class Case:
    """A replicate at a point of the grid, and its dataset's seed."""

    point: Point
    replicate: int
    seed: int


@dataclass(frozen=True)
class Design:
    """Every combination of the factors' levels, each with the same number of replicates.

    A factor is a list of values, or a mapping from labels to values. Cases are numbered point
    by point, the last factor changing fastest.

    ``method_factors`` names the methods whose option a factor sets. Those factors come last, and
    each combination of their levels is a variant. All variants share the same datasets.
    """

    study: str
    seed: int
    factors: dict[str, Any]
    replicates: int
    method_factors: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        order = sorted(self.factors, key=self.method_factors.__contains__)
        labelled = {name: label_levels(self.factors[name]) for name in order}
        object.__setattr__(self, "factors", labelled)

    @property
    def n_points(self) -> int:
        return math.prod(map(len, self.factors.values()))

    @property
    def n_cases(self) -> int:
        return self.n_points * self.replicates

    @property
    def n_variants(self) -> int:
        return math.prod(len(self.factors[f]) for f in self.factors if f in self.method_factors)

    @property
    def n_datasets(self) -> int:
        return self.n_cases // self.n_variants

    @property
    def data_factors(self) -> list[str]:
        return [name for name in self.factors if name not in self.method_factors]

    @property
    def variants(self) -> list[Point]:
        names = [name for name in self.factors if name in self.method_factors]
        combinations = itertools.product(*(self.factors[name] for name in names))
        return [dict(zip(names, labels, strict=True)) for labels in combinations]

    def point(self, index: int) -> Point:
        """The label of each factor's level at a point."""
        labels = []
        for levels in reversed(self.factors.values()):
            index, position = divmod(index, len(levels))
            labels.append(list(levels)[position])
        return dict(zip(self.factors, reversed(labels), strict=True))

    def values(self, point: Point) -> dict[str, Any]:
        """The generator's arguments that a point sets."""
        return {name: self.factors[name][label] for name, label in self.of_data(point).items()}

    def levels(self, point: Point, method: str) -> Point:
        """The part of a point or a variant that concerns this method's options."""
        return {name: point[name] for name, to in self.method_factors.items() if method in to}

    def options(self, point: Point, method: str) -> dict[str, Any]:
        return {name: self.factors[name][at] for name, at in self.levels(point, method).items()}

    def case(self, index: int) -> Case:
        position, replicate = divmod(index, self.replicates)
        point = self.point(position)
        return Case(point, replicate, _seed(self.seed, self.study, self.of_data(point), replicate))

    def dataset(self, index: int) -> Case:
        """The first case that has this dataset."""
        position, replicate = divmod(index, self.replicates)
        return self.case(position * self.n_variants * self.replicates + replicate)

    def batches(self, size: int) -> list[tuple[int, int]]:
        """The start and stop of the fewest even runs of at most ``size`` datasets."""
        total, count = self.n_datasets, math.ceil(self.n_datasets / size)
        return [(total * i // count, total * (i + 1) // count) for i in range(count)]

    def of_data(self, point: Point) -> Point:
        """The part of a point that concerns the generator."""
        return {name: label for name, label in point.items() if name not in self.method_factors}

    def as_reported(self, fit_behind: dict[str, str]) -> "Design":
        """The same design, with the methods going by their names in the tables."""
        reported = {
            factor: [name for name, method in fit_behind.items() if method in methods]
            for factor, methods in self.method_factors.items()
        }
        return replace(self, method_factors=reported)

    def without_repeats(self, rows: Iterable[Point]) -> Iterator[Point]:
        """Of one measure's rows, leave out a method's copies at the levels of others' options."""
        seen = set()
        for row in rows:
            subject = row["method"], row.get("baseline", "")
            own = self.levels(row, subject[0]) | self.levels(row, subject[1])
            key = *subject, *(row[f] for f in self.data_factors), *own.values()
            if key not in seen:
                seen.add(key)
                yield row


def fit_seed(dataset_seed: int, method: str) -> int:
    """The seed of a method's fit to a dataset."""
    return _seed(dataset_seed, method)


def label_levels(levels: list[Any] | dict[Any, Any]) -> dict[str, Any]:
    """A factor's levels by their labels."""
    if isinstance(levels, dict):
        return {label(key): value for key, value in levels.items()}
    return {label(value): value for value in levels}


def label(level: Any) -> str:
    """How a level is spelt in tables and seeds. 2 and 2.0 are the same level."""
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _seed(*names: Any) -> int:
    """48 bits of a hash: few enough that R and spreadsheets read every digit."""
    digest = hashlib.sha256(json.dumps(names, sort_keys=True).encode()).digest()
    return int.from_bytes(digest[:6], "big")
