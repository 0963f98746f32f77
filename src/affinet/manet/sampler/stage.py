"""The stage of the chains that keeps draws, and the posterior that it gives."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from affinet.errors import InputError, argument
from affinet.manet.choice import actor_terms
from affinet.manet.diagnostics import ENOUGH_DRAWS
from affinet.manet.heirs import heir_parents, permute_heirs
from affinet.manet.rivals import RivalMode
from affinet.manet.sampler.chain import Chain
from affinet.manet.sampler.crew import Crew
from affinet.manet.sampler.modes import are_alike
from affinet.manet.sampler.target import Target

# Unless `thin` is given, a fit keeps about this many numbers (128 MB) as draws, or up to 1 GB
# if R-hat needs them.
_STORED_NUMBERS, _STORED_FOR_R_HAT = 2**24, 2**27
_FEWEST_DRAWS = 100
_MOST_STORED_NUMBERS = 10**9


@dataclass(eq=False)
class Posterior:
    """What chains in one mode found. Actors are in the user's order."""

    draws: dict[str, np.ndarray]
    heir_probabilities: np.ndarray  # actors × 2^K
    # 3 × chains × actors: the mean and variance of log f(y | θ), and the log of f's mean.
    actor_scores: np.ndarray
    tempered: bool
    run: dict[str, Any] = field(default_factory=dict)
    rivals: tuple[RivalMode, ...] = ()
    diagnostics: pd.DataFrame | None = None  # if the stopping rule computed them all

    @property
    def height(self) -> float:
        return float(self.actor_scores[0].mean(axis=0).sum())

    @property
    def dic(self) -> float:
        return float(actor_terms("dic", self.actor_scores).sum())


def _numbers_per_draw(target: Target, chains: int) -> int:
    return chains * (2**target.n_clusters + target.n_clusters * target.n_parameters)


def choose_thin(target: Target, chains: int, iterations: int) -> int:
    def to_fit_in(numbers: int) -> int:
        return math.ceil(iterations / max(numbers // per_draw, _FEWEST_DRAWS))

    per_draw, for_r_hat = _numbers_per_draw(target, chains), iterations * chains // ENOUGH_DRAWS
    return max(min(to_fit_in(_STORED_NUMBERS), for_r_hat), to_fit_in(_STORED_FOR_R_HAT))


def storable_iterations(target: Target, chains: int, thin: int) -> int:
    return _MOST_STORED_NUMBERS // _numbers_per_draw(target, chains) * thin


def check_room(target: Target, chains: int, iterations: int, thin: int) -> None:
    if iterations > storable_iterations(target, chains, thin):
        numbers = math.ceil(iterations / thin) * _numbers_per_draw(target, chains)
        raise InputError(
            f"The draws would be {numbers:,} numbers, more than the {_MOST_STORED_NUMBERS:,} "
            f"allowed. Raise {argument('thin')}, or leave it out."
        )


class Stage:
    """Chains that go through a burn-in, and then keep draws for as long as they are extended."""

    def __init__(
        self, chains: Sequence[Chain], crew: Crew, burn_in: int, reference: np.ndarray
    ) -> None:
        """Labels are matched to the reference, a table of memberships."""
        self.chains, self.crew, self.target = chains, crew, chains[0].target
        self.length, self.thin = 0, 1
        shapes = (
            (2**self.target.n_clusters,),
            (self.target.n_clusters, self.target.n_parameters),
            (self.target.n_hyperparameters,),
        )
        self.arrays = [np.zeros((len(chains), 0, *shape)) for shape in shapes]
        for chain in chains:
            chain.match_labels(reference[np.argsort(-reference.sum(axis=1), kind="stable")])
            chain.begin(burn_in)
        crew.advance(chains, burn_in)

    def extend(self, length: int, thin: int) -> None:
        """Run on to this many iterations after burn-in. ``thin`` is a multiple of the last."""
        for place, array in enumerate(self.arrays):
            kept = array[:, :: thin // self.thin]
            self.arrays[place] = np.zeros((len(array), math.ceil(length / thin), *array.shape[2:]))
            self.arrays[place][:, : kept.shape[1]] = kept
        for chain, *own in zip(self.chains, *self.arrays, strict=True):
            chain.keep_draws(thin, *own)
        self.crew.advance(self.chains, length - self.length)
        self.length, self.thin = length, thin

    def describe(self, burn_in: int, capped: bool) -> dict[str, Any]:
        lengths = {"iterations": burn_in + self.length, "burn_in": burn_in, "thin": self.thin}
        return lengths | {"capped": capped}

    def by_mode(self) -> list[list[int]]:
        """The chains' numbers, grouped by the mode that they are in, from the highest."""
        memberships = [chain.memberships() for chain in self.chains]
        heights = np.array([chain.mean_log_likelihood() for chain in self.chains])
        groups: list[list[int]] = []
        for at in np.argsort(-heights, kind="stable"):
            alike = (own for own in groups if are_alike(memberships[own[0]], memberships[at]))
            if group := next(alike, None):
                group.append(at)
            else:
                groups.append([at])
        return [sorted(group) for group in groups]

    def posterior(self, numbers: list[int]) -> Posterior:
        """That of these chains, with the parents in order of members, then of expected members."""
        chains, order = [self.chains[at] for at in numbers], self.target.grouping.actor_order
        whole = len(chains) == len(self.chains)
        weights, values, hyperparameters = (own if whole else own[numbers] for own in self.arrays)
        sums = functools.reduce(np.add, (own.mean(own.ledger.probabilities) for own in chains))
        held = heir_parents(self.target.n_clusters)
        probabilities = np.zeros((len(order), len(held)))
        probabilities[order[:, None], self.target.heirs.bits] = (sums / sums.sum(axis=0)).T
        scores = np.empty((3, len(chains), len(order)))
        scores[..., order] = np.stack([chain.actor_scores() for chain in chains], axis=1)

        members = np.bincount(probabilities.argmax(axis=1), minlength=len(held)) @ held
        parents = np.lexsort((-probabilities.sum(axis=0) @ held, -members))
        if (np.diff(parents) < 0).any():
            heirs = permute_heirs(parents)
            weights, values = weights.take(heirs, axis=2), values.take(parents, axis=2)
            probabilities = probabilities[:, heirs]
        draws = {"weights": weights, **self.target.name_draws(values, hyperparameters)}
        return Posterior(draws, probabilities, scores, tempered=len(chains[0].replicas) > 1)
