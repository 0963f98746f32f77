"""Estimands of overlapping mixtures."""

from typing import Any

import numpy as np

from affinet.metrics import ari, mer, parent_order
from affinet.study.estimands import parameter_measures
from affinet.study.functions import Arrays
from affinet.study.scores import COVERED, ERROR


def heirs(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """The ARI of the allocations and, where the number of clusters is right, their MER."""
    if "heirs" not in estimates:
        return {}
    measures = {"ari": ari(truth["heirs"], estimates["heirs"])}
    if _has_right_count(truth, estimates):
        measures["mer"] = mer(truth["heirs"], estimates["heirs"], int(truth["n_clusters"]))
    return measures


def cluster_count(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """The number of parent clusters, whether it is right, and whether it is too many."""
    if (count := _n_clusters(estimates)) is None:
        return {}
    return {
        "n_clusters": count,
        "right_count": _has_right_count(truth, estimates),
        "too_many": bool(count > truth["n_clusters"]),
    }


def coefficients(truth: Arrays, estimates: Arrays) -> dict[str, Any]:
    """Errors, coverage and draws, with the clusters in the order that gives the MER."""
    if "coefficients" not in estimates or not _has_right_count(truth, estimates):
        return {}
    true = truth["coefficients"]
    order = parent_order(truth["heirs"], estimates["heirs"], len(true))
    clusters, terms = np.indices(true.shape).reshape(2, -1)
    names = [f"{term}_{k}" for k in range(len(true)) for term in truth["coefficient_names"]]
    measures: dict[str, Any] = parameter_measures(
        names, true.ravel(), estimates, "coefficients", (order[clusters], terms)
    )
    if "coefficients_draws" in estimates:
        draws = estimates["coefficients_draws"][:, order[clusters], terms]
        measures |= dict(zip(names, draws.T, strict=True))
        measures |= {f"true_{name}": true.reshape(-1, 1)[i] for i, name in enumerate(names)}
    return measures


def calibration(truth: Arrays, estimates: Arrays) -> dict[str, float]:
    """Simulation-based calibration (Talts et al., 2018) of quantities that ignore the labels.

    If the parameters come from the prior, an exact sampler has uniform ranks, no bias, and
    intervals that cover at their level. With 199 draws, the level is exactly 95%.
    """
    key = "coefficients" if "coefficients" in truth else "attendance"
    if f"{key}_draws" not in estimates:
        return {}
    sampled = _invariants(estimates["weights_draws"], estimates[f"{key}_draws"])
    measures: dict[str, Any] = {}
    for name, true in _invariants(truth["weights"], truth[key]).items():
        draws = sampled[name]
        rank = (np.count_nonzero(draws < true) + 0.5) / (len(draws) + 1)
        measures[f"rank_{name}"] = rank
        measures[ERROR + name] = draws.mean() - true
        measures[COVERED + name] = 0.025 < rank < 0.975
    return measures


def _invariants(weights: np.ndarray, parents: np.ndarray) -> dict[str, np.ndarray]:
    """``parents`` ends in the axes cluster × event, or cluster × coefficient."""
    return {
        "empty_weight": weights[..., 0],
        "overlap_weight": weights[..., -1],
        "lowest": parents.min(axis=-2).mean(axis=-1),
        "highest": parents.max(axis=-2).mean(axis=-1),
    }


def _has_right_count(truth: Arrays, estimates: Arrays) -> bool:
    return bool(_n_clusters(estimates) == truth["n_clusters"])


def _n_clusters(estimates: Arrays) -> Any:
    if "coefficients" in estimates:
        return len(estimates["coefficients"])
    return estimates.get("n_clusters")
