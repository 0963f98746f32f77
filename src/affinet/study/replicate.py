"""The steps of one replicate. The workflow and ``replay`` both take them from here."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from affinet.study.design import fit_seed
from affinet.study.functions import Arrays, load
from affinet.study.records import as_arrays
from affinet.study.scores import COVERED, ERROR


@dataclass(frozen=True)
class Generator:
    """``function(rng, **parameters)`` returns the data and the truth."""

    function: str
    parameters: dict[str, Any] = field(default_factory=dict)

    def draw(self, seed: int, factors: dict[str, Any]) -> tuple[Arrays, Arrays]:
        rng = np.random.default_rng(seed)
        data, truth = load(self.function)(rng, **self.parameters | factors)
        return as_arrays(data), as_arrays(truth)


@dataclass(frozen=True)
class Method:
    """``function(data, rng, **options)`` returns estimates.

    With ``reports``, it returns several sets of estimates by name, and ``reports`` says which
    set goes by which method name in the tables.
    """

    name: str
    function: str
    options: dict[str, Any] = field(default_factory=dict)
    reports: dict[str, str] = field(default_factory=dict)
    sees_truth: bool = False

    @property
    def names(self) -> list[str]:
        """The method names that its rows have in the tables."""
        return list(self.reports or [self.name])

    def fit(self, dataset_seed: int, data: Arrays, truth: Arrays | None) -> Arrays:
        """The estimates, each under the key ``method/estimate``."""
        rng = np.random.default_rng(fit_seed(dataset_seed, self.name))
        options = self.options | ({"truth": truth} if self.sees_truth else {})
        result = load(self.function)(data, rng, **options)
        sets = {name: result[key] for name, key in self.reports.items()} or {self.name: result}
        return {
            f"{name}/{key}": array
            for name, estimates in sets.items()
            for key, array in as_arrays(estimates).items()
        }


def score(
    estimands: list[Callable[[Arrays, Arrays], dict[str, Any]]],
    truth: Arrays,
    fitted: Arrays,
    name: str,
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """One method's measures, if it has any, and the draws that its estimands aligned."""
    prefix = f"{name}/"
    estimates = {key[len(prefix) :]: fitted[key] for key in fitted if key.startswith(prefix)}
    # A comparison with NaN is false, which an estimand would score as an answer.
    for key, array in estimates.items():
        if (
            array.dtype.kind == "f"
            and np.isnan(array.data if hasattr(array, "tocsr") else array).any()
        ):
            raise ValueError(f"the estimate {key} holds NaN")
    measures, draws = {}, {}
    for estimand in estimands:
        for measure, value in _by_cell(estimand(truth, estimates)):
            if getattr(value, "ndim", 0):
                draws[measure] = value.astype(float).ravel().tolist()
            elif math.isfinite(value):
                measures[measure] = float(value)
            else:
                raise ValueError(f"{measure} is {value}")
    return measures, draws


def _by_cell(measures: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The measures, with an array of errors or coverages split into one for each cell."""
    for measure, value in measures.items():
        if measure.startswith((ERROR, COVERED)) and isinstance(value, np.ndarray):
            for index, cell in np.ndenumerate(value):
                yield "_".join([measure, *map(str, index)]), cell
        else:
            yield measure, value
