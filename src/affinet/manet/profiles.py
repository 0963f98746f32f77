"""Each parent's chances of attending, and the events that set it apart from the others."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from affinet.manet.draws import Draw, spaced_draws
from affinet.manet.heirs import heir_parents

if TYPE_CHECKING:
    from affinet.manet.result import ManetFit

_DRAWS = 100
_MEMBERS = 32
# A gap between two parents counts for what it exceeds this many posterior standard deviations.
_DOUBT = 2
# What an avoided and an attended event are worth in a description, and the reverse for a veto.
_WORTH = np.array([[0.6], [1.0]])


class Profiles(NamedTuple):
    """Posterior moments, parents × events. A parent without members has infinite variances."""

    means: np.ndarray
    variances: np.ndarray
    # Under "min", a parent that mostly joins others acts through the events that it rules out.
    vetoes: np.ndarray


class Trait(NamedTuple):
    parent: int
    attends_more: bool
    event: int


def profiles_of(fit: "ManetFit") -> Profiles:
    chances = np.array(chances_at(fit, list(spaced_draws(fit.draws, _DRAWS)), fit.mean_allocations))
    variances = np.where(fit.memberships.any().to_numpy()[:, None], chances.var(axis=0), np.inf)
    held = fit.memberships.to_numpy()
    joining = 2 * held[held.sum(axis=1) > 1].sum(axis=0) > held.sum(axis=0)
    # Of two parents, one avoids what the other attends, which reads better.
    vetoes = joining & (fit.combine == "min" and fit.n_clusters > 2)
    means = fit.draws.get("attendance", chances[None]).mean(axis=(0, 1))
    return Profiles(means, variances, vetoes)


def chances_at(fit: "ManetFit", draws: list[Draw], allocations: np.ndarray) -> list[np.ndarray]:
    """For each draw, parents × events. With actor covariates, a mean over each parent's members."""
    if "attendance" in fit.draws:
        return [draw["attendance"] for draw in draws]
    members = [_typical_members(fit, own) for own in (allocations @ heir_parents(fit.n_clusters)).T]
    return [
        np.array([known.probabilities(1 << k, own).mean(axis=0) for k, own in enumerate(members)])
        for known in map(fit._parameters_at, draws)
    ]


def _typical_members(fit: "ManetFit", membership: np.ndarray) -> np.ndarray:
    """A systematic sample of a parent's members, through the range of their covariates."""
    if fit.data.actor_covariates is None:
        return np.zeros(1, int)
    order = np.lexsort(fit.data.actor_covariates.values.T[::-1])
    totals = np.cumsum(membership[order])
    return order[np.searchsorted(totals, (np.arange(_MEMBERS) + 0.5) / _MEMBERS * totals[-1])]


def traits(profiles: Profiles, top: int) -> list[Trait]:
    """Up to ``top`` events for each parent, each telling it from those that still resemble it.

    The largest gaps alone would describe two wings of one party by the same party-line votes.
    """
    means, variances, vetoes = profiles
    found = []
    for parent in range(len(means)):
        differences, doubt = means[parent] - means, _DOUBT * np.sqrt(variances[parent] + variances)
        gaps = np.maximum([-differences - doubt, differences - doubt], 0)
        resemblance = np.ones(len(means))
        for _ in range(top):
            gains = (resemblance @ gaps) * (_WORTH[::-1] if vetoes[parent] else _WORTH)
            more, event = np.unravel_index(gains.argmax(), gains.shape)
            if gains[more, event] == 0:
                break
            found.append(Trait(parent, bool(more), int(event)))
            resemblance *= 1 - gaps[more, :, event]
            gaps[..., event] = 0
    return found
