"""Attendance data: the design of Ranciati et al., draws from the prior, and random profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import affinet
from affinet.checks import counts, fraction, one_of, whole_number
from affinet.errors import InputError
from affinet.manet.heirs import heir_parents
from affinet.manet.settings import MAX_CLUSTERS
from affinet.study.functions import Arrays, checked_by

COEFFICIENTS = ("mu", "beta", "gamma1", "gamma2")

# The variance of `affinet.Priors`, which calibration needs the data to share.
PRIOR_VARIANCE = 5.0


@dataclass(frozen=True)
class Probit:
    """The parameters of `probit`. Each coefficient has one value per parent cluster."""

    weights: Sequence[float]
    mu: Sequence[float]
    beta: Sequence[float]
    gamma1: Sequence[float]
    gamma2: Sequence[float]
    n_actors: int = 100
    n_events: int = 15

    def __post_init__(self) -> None:
        whole_number("n_actors", self.n_actors, 2)
        whole_number("n_events", self.n_events, 3)
        n_clusters = max(np.size(self.mu), 1)
        for name, size in (
            dict.fromkeys(COEFFICIENTS, n_clusters) | {"weights": 2**n_clusters}
        ).items():
            values = np.asarray(getattr(self, name))
            if values.shape != (size,) or values.dtype.kind not in "if":
                raise InputError(f"{name} must be a list of {size} numbers, not {values.tolist()}.")
        if min(self.weights) < 0 or not np.isclose(sum(self.weights), 1):
            raise InputError(f"weights must not be negative, and must sum to 1: {self.weights}.")


@dataclass(frozen=True)
class Prior:
    """The parameters of `from_prior`."""

    n_actors: int
    n_events: int
    n_clusters: int = 2
    covariates: bool = False

    def __post_init__(self) -> None:
        one_of("covariates", self.covariates, (False, True))
        whole_number("n_actors", self.n_actors, 2)
        whole_number("n_events", self.n_events, 3)
        whole_number("n_clusters", self.n_clusters, 1)


@dataclass(frozen=True)
class Profiles:
    """The parameters of `random_profiles`."""

    n_actors: int
    n_events: int
    n_clusters: int
    chances: Sequence[float] = (1, 1)
    pair_weight: float = 0.3

    def __post_init__(self) -> None:
        whole_number("n_actors", self.n_actors, 2)
        whole_number("n_events", self.n_events, 3)
        counts("n_clusters", whole_number("n_clusters", self.n_clusters, 1), MAX_CLUSTERS)
        fraction("pair_weight", self.pair_weight)
        shapes = np.asarray(self.chances)
        if shapes.shape != (2,) or shapes.dtype.kind not in "if" or not np.all(shapes > 0):
            raise InputError(f"chances must be a Beta's two parameters, not {self.chances!r}.")


@checked_by(Probit)
def probit(rng: np.random.Generator, **parameters: Any) -> tuple[Arrays, Arrays]:
    """Two equal groups of actors and three of events, with probit attendance."""
    design = Probit(**parameters)
    coefficients = np.array([getattr(design, name) for name in COEFFICIENTS], float).T
    covariates = _covariates(design.n_actors, design.n_events)
    return _draw(rng, design.n_actors, design.weights, covariates, coefficients=coefficients)


@checked_by(Prior)
def from_prior(rng: np.random.Generator, **parameters: Any) -> tuple[Arrays, Arrays]:
    """New parameters from the default prior for each dataset, as calibration needs."""
    design = Prior(**parameters)
    weights = rng.dirichlet(np.ones(2**design.n_clusters))
    if not design.covariates:
        attendance = rng.random((design.n_clusters, design.n_events))
        return _draw(rng, design.n_actors, weights, {}, attendance=attendance)
    coefficients = rng.normal(0, PRIOR_VARIANCE**0.5, (design.n_clusters, len(COEFFICIENTS)))
    covariates = _covariates(design.n_actors, design.n_events)
    return _draw(rng, design.n_actors, weights, covariates, coefficients=coefficients)


@checked_by(Profiles)
def random_profiles(rng: np.random.Generator, **parameters: Any) -> tuple[Arrays, Arrays]:
    """Equal clusters with Beta chances. Each pair of them shares ``pair_weight`` as many actors."""
    design = Profiles(**parameters)
    sizes = heir_parents(design.n_clusters).sum(axis=1)
    weights = np.select([sizes == 1, sizes == 2], [1, design.pair_weight])
    attendance = rng.beta(
        design.chances[0], design.chances[1], (design.n_clusters, design.n_events)
    )
    return _draw(rng, design.n_actors, weights / weights.sum(), {}, attendance=attendance)


def _covariates(n_actors: int, n_events: int) -> Arrays:
    """Dummies for the second half of the actors, and the second and last third of the events."""
    return {
        name: np.eye(groups, dtype=np.int8)[np.arange(size) * groups // size, 1:]
        for name, size, groups in (("actors", n_actors, 2), ("events", n_events, 3))
    }


def _draw(
    rng: np.random.Generator, n_actors: int, weights: Any, covariates: Arrays, **parents: Any
) -> tuple[Arrays, Arrays]:
    drawn = affinet.simulate_manet(n_actors, weights, **parents, **covariates, seed=rng)
    (parameters,) = parents.values()
    truth = {"heirs": drawn.heirs, "n_clusters": len(parameters), "weights": weights, **parents}
    if covariates:
        truth["coefficient_names"] = COEFFICIENTS
    return {"attendance": drawn.attendance, **covariates}, truth
