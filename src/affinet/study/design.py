"""A study's grid, and the seeds of its datasets and fits."""

import hashlib
import json
import math
from dataclasses import dataclass
from typing import Any

Point = dict[str, str]


@dataclass(frozen=True)
class Case:
    """One dataset: a replicate at a point of the grid."""

    point: Point
    replicate: int
    seed: int


@dataclass(frozen=True)
class Design:
    """Every combination of the factors' levels, each with the same number of replicates.

    A factor is a list of values, or a mapping from labels to values. Cases are numbered point
    by point, the last factor changing fastest, and a batch is a run of consecutive cases.
    """

    study: str
    seed: int
    factors: dict[str, Any]
    replicates: int

    def __post_init__(self) -> None:
        labelled = {name: label_levels(levels) for name, levels in self.factors.items()}
        object.__setattr__(self, "factors", labelled)

    @property
    def n_points(self) -> int:
        return math.prod(map(len, self.factors.values()))

    @property
    def n_cases(self) -> int:
        return self.n_points * self.replicates

    def point(self, index: int) -> Point:
        """The label of each factor's level at a point."""
        labels = []
        for levels in reversed(self.factors.values()):
            index, position = divmod(index, len(levels))
            labels.append(list(levels)[position])
        return dict(zip(self.factors, reversed(labels), strict=True))

    def values(self, point: Point) -> dict[str, Any]:
        """The generator's arguments that a point sets."""
        return {name: self.factors[name][label] for name, label in point.items()}

    def case(self, index: int) -> Case:
        position, replicate = divmod(index, self.replicates)
        point = self.point(position)
        return Case(point, replicate, _seed(self.seed, self.study, point, replicate))

    def batches(self, size: int) -> list[tuple[int, int]]:
        """The start and stop of the fewest even runs of at most ``size`` cases."""
        count = math.ceil(self.n_cases / size)
        return [(self.n_cases * i // count, self.n_cases * (i + 1) // count) for i in range(count)]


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
