"""The prior distributions of manet and manet+cov."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from affinet.checks import one_of
from affinet.errors import InputError

_SMALLEST, _LARGEST = 1e-6, 1e9
# A smaller Beta prior puts much of its mass closer to 1 than a double can tell.
SMALLEST_BETA = 0.25
# When the Beta is learnt, the logs of its parameters are centred normals with this spread.
LOG_BETA_SD = 2.0


@dataclass(frozen=True)
class Priors:
    """Priors that treat all parents alike, which is what allows relabelling them.

    ``Priors()`` are the papers'. A fit's default is ``Priors(attendance="learnt")``.

    Attributes:
        weights: The Dirichlet concentration of every heir. Or K + 1 of them, for the heirs with
            0, 1, ..., K parents: ``(1, 1, 0.1)`` expects little overlap at K = 2.
        attendance: (b₁, b₂) of the Beta prior on each attendance probability, or "learnt".
        intercept_variance: σ²_μ of the centred normal prior on intercepts.
        actor_variance: σ²_β, for the coefficients of actor covariates.
        event_variance: σ²_γ, for the coefficients of event covariates, and of the half-normal
            prior on the standard deviation of event effects.
    """

    weights: float | tuple[float, ...] = 1.0
    attendance: tuple[float, float] | str = (1.0, 1.0)
    intercept_variance: float = 5.0
    actor_variance: float = 5.0
    event_variance: float = 5.0

    def __post_init__(self) -> None:
        self._check("weights", "a number or a list of numbers", lambda value: value.ndim <= 1)
        if not (isinstance(self.attendance, str) and self.attendance == "learnt"):
            self._check("attendance", '"learnt", or two numbers', lambda value: value.shape == (2,))
        for name in ("intercept_variance", "actor_variance", "event_variance"):
            self._check(name, "a number", lambda value: value.ndim == 0)

    def _check(self, name: str, expected: str, well_shaped: Callable[[np.ndarray], bool]) -> None:
        """Refuse an unusable field, and turn a usable one into plain floats."""
        given = getattr(self, name)
        smallest = SMALLEST_BETA if name == "attendance" else _SMALLEST
        try:
            value = np.array(given, dtype=float)
        except (TypeError, ValueError):
            value = np.array(np.nan)
        if not well_shaped(value) or not np.all((value >= smallest) & (value <= _LARGEST)):
            raise InputError(
                f"The prior's {name} must be {expected} between {smallest:g} and {_LARGEST:g}, "
                f"not {given!r}."
            )
        object.__setattr__(self, name, tuple(value.tolist()) if value.ndim else float(value))

    def concentrations(self, n_clusters: int) -> np.ndarray:
        """The Dirichlet concentration of an heir with 0, 1, ..., K parents."""
        if isinstance(self.weights, tuple) and len(self.weights) != n_clusters + 1:
            raise InputError(
                f"With {n_clusters} clusters the prior on weights takes one number, or "
                f"{n_clusters + 1} (heirs with 0 to {n_clusters} parents), not {len(self.weights)}."
            )
        return np.full(n_clusters + 1, self.weights)


def as_priors(given: Priors | Mapping[str, Any]) -> Priors:
    """Priors as they are, or a fit's defaults with the fields in a mapping replaced."""
    if isinstance(given, Priors):
        return given
    if not isinstance(given, Mapping):
        raise InputError(f"priors must be an affinet.Priors or a mapping, not {given!r}.")
    for name in given:
        one_of("A prior's name", name, [field.name for field in fields(Priors)])
    return Priors(**{"attendance": "learnt", **given})
