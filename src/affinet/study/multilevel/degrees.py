"""The slides' design, with individuals who differ in how many ties they form."""

from typing import Any

import numpy as np

from affinet.blockmodel.ties import draw_ties
from affinet.errors import InputError
from affinet.study.functions import Arrays, checked_by
from affinet.study.multilevel.generators import TwoLevels, two_levels

_WIDEST = 5


def _design(degree_spread: float, **parameters: Any) -> TwoLevels:
    if not (isinstance(degree_spread, int | float) and 0 <= degree_spread <= _WIDEST):
        raise InputError(f"degree_spread must be from 0 to {_WIDEST}, not {degree_spread!r}.")
    design = TwoLevels(**parameters)
    if design.unobserved or design.size_effect or design.colleague_ties is not None:
        raise InputError("uneven_degrees takes no unobserved, size_effect or colleague_ties.")
    return design


@checked_by(_design)
def uneven_degrees(
    rng: np.random.Generator, degree_spread: float, **parameters: Any
) -> tuple[Arrays, Arrays]:
    """`two_levels`, where each individual has a log-normal propensity of mean 1.

    ``degree_spread`` is the standard deviation of its logarithm. At 0 this is the slides' model.
    """
    design = _design(degree_spread, **parameters)
    data, truth = two_levels(rng, **parameters)
    theta = rng.lognormal(-(degree_spread**2) / 2, degree_spread, design.n_individuals)
    blocks, rates = truth["blocks_individuals"], truth["connectivity_individuals"]
    ties = draw_ties(blocks, rates, design.directed, design.family, rng, (theta, theta))
    data["individuals"] = ties.astype(np.float32)
    truth["is_slides_model"] = design.is_slides_model and degree_spread == 0
    return data, truth


def correction(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """Whether the fit corrects for the individuals' degrees."""
    key = "degree_corrected_individuals"
    return {"degree_corrected": estimates[key]} if key in estimates else {}
