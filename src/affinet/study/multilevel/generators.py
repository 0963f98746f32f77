"""Individuals in organizations, as in the slides of Chabert-Liddell et al."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import affinet
from affinet.checks import one_of, whole_number
from affinet.errors import InputError
from affinet.study.functions import Arrays, checked_by
from affinet.study.multilevel import LEVELS


@dataclass(frozen=True)
class TwoLevels:
    """The parameters of `two_levels`. docs/extending.md describes each."""

    density: float
    epsilon: float
    delta: float
    topology: str = "assortative"
    level: str = "individuals"
    other_within: float = 0.5
    other_between: float = 0.1
    n_individuals: int = 180
    n_organizations: int = 60
    n_blocks: int = 3
    affiliation: str = "preferential"
    unaffiliated: float = 0.0
    multiple: float = 0.0
    unobserved: float = 0.0
    directed: bool = False
    family: Literal["bernoulli", "poisson"] = "bernoulli"
    colleague_correlation: float = 0.0
    colleague_ties: float | None = None
    size_spread: float = 1.0
    size_effect: float = 0.0

    def __post_init__(self) -> None:
        one_of("topology", self.topology, ("assortative", "disassortative", "core_periphery"))
        one_of("level", self.level, LEVELS)
        one_of("affiliation", self.affiliation, ("preferential", "uniform", "lognormal"))
        one_of("directed", self.directed, (False, True))
        one_of("family", self.family, ("bernoulli", "poisson"))
        for name in "n_individuals", "n_organizations", "n_blocks":
            whole_number(name, getattr(self, name), 2)
        for name in "delta", "unaffiliated", "multiple", "unobserved", "colleague_correlation":
            _within(name, getattr(self, name), 0, 1)
        ceiling = 1 if self.family == "bernoulli" else np.inf
        for name in "density", "other_within", "other_between":
            _within(name, getattr(self, name), 0, ceiling)
        if self.colleague_ties is not None:
            _within("colleague_ties", self.colleague_ties, 0, ceiling)
        _within("size_spread", self.size_spread, 0, 10)
        _within("size_effect", self.size_effect, -10, 10)
        _within("epsilon", self.epsilon, -1, np.inf)
        if self.dense > ceiling:
            raise InputError(f"density × (1 + epsilon) is {self.dense:g}, a probability above 1.")

    @property
    def dense(self) -> float:
        return self.density * (1 + self.epsilon)

    @property
    def host_concentration(self) -> float:
        correlation = self.colleague_correlation
        return max(1 / correlation - 1, 1e-9) if correlation else np.inf

    @property
    def is_slides_model(self) -> bool:
        extras = self.multiple, self.colleague_correlation, self.size_effect
        return not any(extras) and self.colleague_ties is None

    @property
    def connectivity(self) -> list[np.ndarray]:
        """α for each level."""
        row, column = np.indices((self.n_blocks, self.n_blocks))
        is_dense = {
            "assortative": row == column,
            "disassortative": row != column,
            "core_periphery": row + column < self.n_blocks - 1,
        }[self.topology]
        varied = np.where(is_dense, self.dense, self.density)
        other = np.where(row == column, self.other_within, self.other_between)
        return [varied if level == self.level else other for level in LEVELS]

    @property
    def mixing(self) -> np.ndarray:
        """γ. The levels are independent at δ = 1 / Q."""
        return np.where(np.eye(self.n_blocks), self.delta, (1 - self.delta) / (self.n_blocks - 1))


@checked_by(TwoLevels)
def two_levels(rng: np.random.Generator, **parameters: Any) -> tuple[Arrays, Arrays]:
    """Two networks and their affiliation. A hidden dyad is a stored NaN."""
    design = TwoLevels(**parameters)
    connectivity, mixing = design.connectivity, design.mixing
    drawn = affinet.simulate_multilevel(
        [design.n_individuals, design.n_organizations],
        connectivity,
        [mixing],
        np.full(design.n_blocks, 1 / design.n_blocks),
        directed=design.directed,
        family=design.family,
        affiliation=design.affiliation,
        unaffiliated=design.unaffiliated,
        multiple=design.multiple,
        unobserved=[design.unobserved if level == design.level else 0 for level in LEVELS],
        host_concentration=design.host_concentration,
        colleague_ties=design.colleague_ties,
        size_spread=design.size_spread,
        size_effect=design.size_effect,
        seed=rng,
    )
    data: Arrays = {"directed": design.directed, "family": design.family}
    data["affiliation"] = drawn.affiliations[0].astype(bool)
    truth: Arrays = {"mixing": mixing, "directed": design.directed}
    truth["is_slides_model"] = design.is_slides_model
    for number, level in enumerate(LEVELS):
        network = drawn.networks[number]
        truth[f"blocks_{level}"] = drawn.blocks[number]
        truth[f"connectivity_{level}"] = connectivity[number]
        data[level] = network.ties.astype(np.float32)
        if network.unobserved.nnz:
            data[level] += network.unobserved.astype(np.float32) * np.nan
            dyads = np.array(network.unobserved.nonzero(), np.min_scalar_type(len(network.nodes)))
            dyads = dyads if design.directed else dyads[:, dyads[0] < dyads[1]]
            data[f"hidden_{level}"] = dyads
            truth["hidden_ties"] = drawn.complete[number][tuple(dyads)] > 0
    return data, truth


@checked_by(lambda design, **parameters: TwoLevels(**{**parameters, **design}))
def named_design(
    rng: np.random.Generator, design: dict[str, Any], **parameters: Any
) -> tuple[Arrays, Arrays]:
    """`two_levels`, with a factor ``design`` whose levels each set several parameters."""
    return two_levels(rng, **{**parameters, **design})


def _within(name: str, value: Any, lowest: float, highest: float) -> None:
    if not (isinstance(value, int | float) and lowest <= value <= highest):
        raise InputError(f"{name} must be a number from {lowest} to {highest}, not {value!r}.")
