"""The steps of one replicate. The workflow and ``replay`` both take them from here."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from affinet.study.design import fit_seed
from affinet.study.functions import Arrays, load
from affinet.study.records import as_arrays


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
