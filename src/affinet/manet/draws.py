"""The names and axes of a fit's draws. Summaries, saved fits and ArviZ all follow this table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from affinet.data.validated import Attendance
from affinet.manet.heirs import heir_names

Draw = dict[str, np.ndarray]

# The axes that follow chain and draw. A fit has only the names that its model has.
AXES = {
    "weights": ("heir",),
    "attendance": ("cluster", "event"),
    "coefficients": ("cluster", "coefficient"),
    "event_effects": ("cluster", "event"),
    "event_sd": (),
    "attendance_prior": ("beta_parameter",),
}


def axis_labels(
    data: Attendance, n_clusters: int, coefficient_names: tuple[str, ...]
) -> dict[str, Any]:
    return {
        "heir": heir_names(n_clusters),
        "cluster": range(n_clusters),
        "event": data.events,
        "coefficient": list(coefficient_names),
        "beta_parameter": ["b1", "b2"],
    }


def entry_names(name: str, labels: dict[str, Any]) -> list[tuple[str, str, str]]:
    """The parameter, the cluster (or heir) and the term of each entry of one draw, in order."""
    groups, terms = [""], [""]
    for axis in AXES[name]:
        if axis in ("heir", "cluster"):
            groups = labels[axis]
        else:
            terms = labels[axis]
    return [(name, str(group), str(term)) for group in groups for term in terms]


def spaced_draws(draws: dict[str, np.ndarray], count: int) -> Iterator[Draw]:
    """``count`` draws at even steps through the chains. They repeat if there are fewer."""
    chains, kept = draws["weights"].shape[:2]
    for place in ((np.arange(count) + 0.5) * chains * kept / count).astype(int):
        yield {name: values[divmod(place, kept)] for name, values in draws.items()}
