"""The multilevel block model, and the independent SBMs that come from the same fit."""

from typing import TYPE_CHECKING, Any

import numpy as np

import affinet
from affinet.blockmodel.settings import REPLICATES, BlockSettings
from affinet.settings import SWITCH, setting
from affinet.study.functions import Arrays, checked_by
from affinet.study.multilevel import LEVELS

if TYPE_CHECKING:
    import pandas as pd

    from affinet.blockmodel.level import Level

# A study keeps its meaning whatever the library's defaults are.
PAPERS = {"criterion": "icl"}


class Options(BlockSettings):
    p_value: bool = setting(False, SWITCH, "Also test whether the levels are independent.")
    bootstrap: int = setting(0, REPLICATES, "The refits behind 95% intervals, or 0 for none.")

    def __init__(self, /, **options: Any) -> None:
        super().__init__(PAPERS | options, len(LEVELS))


@checked_by(Options)
def multilevel(data: Arrays, rng: np.random.Generator, **options: Any) -> dict[str, Arrays]:
    """Two sets of estimates: ``multilevel`` and ``independent``."""
    chosen = Options(**options)
    fit = affinet.fit_multilevel(
        [data[level] for level in LEVELS],
        [data["affiliation"]],
        **chosen.keywords(BlockSettings),
        directed=data["directed"].tolist(),
        family=data["family"].item(),
        seed=rng,
    )
    joint = _level_estimates(fit.levels, data)
    joint |= {"mixing": fit.levels[0].mixing_matrix, "interdependent": fit.prefers_multilevel}
    joint["converged"] = fit.converged
    if chosen.p_value:
        # What cannot be tested is not rejected.
        joint["p_value"] = np.nan_to_num(fit.p_value, nan=1)
    if chosen.bootstrap:
        joint |= _interval_ends(fit.intervals(chosen.bootstrap, seed=rng))
    return {"multilevel": joint, "independent": _level_estimates(fit.independent.levels, data)}


def warm_up() -> None:
    """Compile what a fit and its test need."""
    alpha = [[0.6, 0.1], [0.1, 0.6]]
    drawn = affinet.simulate_multilevel([60, 30], [alpha, alpha], [np.eye(2)], [0.5, 0.5])
    for criterion in PAPERS["criterion"], BlockSettings.criterion:
        repr(affinet.fit_multilevel(drawn.networks, drawn.affiliations, criterion=criterion))


def _level_estimates(levels: "tuple[Level, ...]", data: Arrays) -> Arrays:
    estimates: Arrays = {}
    for name, level in zip(LEVELS, levels, strict=True):
        estimates[f"blocks_{name}"] = level.blocks.to_numpy()
        estimates[f"connectivity_{name}"] = level.connectivity_matrix
        estimates[f"degree_corrected_{name}"] = level.degree_corrected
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
