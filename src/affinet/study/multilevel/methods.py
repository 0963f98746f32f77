"""The multilevel block model, and the independent SBMs that come from the same fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import affinet
from affinet.checks import counts, one_of, per_level, whole_number
from affinet.study.functions import Arrays, checked_by
from affinet.study.multilevel import LEVELS

if TYPE_CHECKING:
    import pandas as pd

    from affinet.blockmodel.level import Level


@dataclass(frozen=True)
class Options:
    """``bootstrap`` is the number of refits behind 95% intervals, or 0 for no intervals."""

    criterion: str = "icl"
    n_blocks: Any = None
    p_value: bool = False
    bootstrap: int = 0

    def __post_init__(self) -> None:
        one_of("criterion", self.criterion, ("icl", "bic"))
        for level in per_level("n_blocks", self.n_blocks, len(LEVELS)):
            if level is not None:
                counts("n_blocks", level)
        one_of("p_value", self.p_value, (False, True))
        # Fewer than 39 refits have no 2.5% point.
        whole_number("bootstrap", self.bootstrap, 39 if self.bootstrap else 0)


@checked_by(Options)
def multilevel(data: Arrays, rng: np.random.Generator, **options: Any) -> dict[str, Arrays]:
    """Two sets of estimates: ``multilevel`` and ``independent``."""
    chosen = Options(**options)
    fit = affinet.fit_multilevel(
        [data[level] for level in LEVELS],
        [data["affiliation"]],
        n_blocks=chosen.n_blocks,
        criterion=chosen.criterion,
        directed=data["directed"].tolist(),
        family=data["family"].item(),
        seed=rng,
    )
    joint = _level_estimates(fit.levels, data)
    joint |= {"mixing": fit.levels[0].mixing_matrix, "interdependent": fit.interdependent}
    if chosen.p_value:
        joint["p_value"] = fit.p_value
    if chosen.bootstrap:
        joint |= _interval_ends(fit.intervals(chosen.bootstrap, seed=rng))
    return {"multilevel": joint, "independent": _level_estimates(fit.independent.levels, data)}


def warm_up() -> None:
    """Compile what a fit needs."""
    alpha = [[0.6, 0.1], [0.1, 0.6]]
    drawn = affinet.simulate_multilevel([60, 30], [alpha, alpha], [np.eye(2)], [0.5, 0.5])
    affinet.fit_multilevel(drawn.networks, drawn.affiliations)


def _level_estimates(levels: "tuple[Level, ...]", data: Arrays) -> Arrays:
    estimates: Arrays = {}
    for name, level in zip(LEVELS, levels, strict=True):
        estimates[f"blocks_{name}"] = level.blocks.to_numpy()
        estimates[f"connectivity_{name}"] = level.connectivity_matrix
        if f"hidden_{name}" in data:
            estimates["hidden_ties"] = level.predict(*data[f"hidden_{name}"])
    return estimates


def _interval_ends(intervals: "pd.DataFrame") -> Arrays:
    ends = {}
    for (level, parameter), cells in intervals.groupby(["level", "parameter"]):
        name = "mixing" if parameter == "mixing" else f"connectivity_{LEVELS[level]}"
        for end in "lower", "upper":
            ends[f"{name}_{end}"] = cells.pivot(index="row", columns="column", values=end)
    return ends
