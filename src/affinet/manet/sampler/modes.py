"""What a short run says of the mode that it is in, and the starts that lead out of it."""

from dataclasses import dataclass

import numpy as np

from affinet.manet.sampler.chain import Chain, Position
from affinet.manet.sampler.grouping import ABSENT, ATTENDED
from affinet.manet.sampler.target import Target

# Two runs are in different modes if some actor's chance of being in a parent differs by this.
_APART = 0.8


@dataclass(eq=False)
class Mode:
    height: float  # the mean log-likelihood
    sweeps: int  # behind that mean
    position: Position
    memberships: np.ndarray  # parents × actors
    heirs: np.ndarray  # each actor's most probable one
    runners_up: np.ndarray
    doubts: np.ndarray  # the runner-up's probability


def mode_of(chain: Chain) -> Mode:
    probabilities = chain.mean(chain.ledger.probabilities)
    heirs = probabilities.argmax(axis=0)
    probabilities[heirs, np.arange(len(heirs))] = 0
    found = chain.mean_log_likelihood(), chain.sweep - chain.burn_in, chain.position()
    doubts = probabilities.max(axis=0)
    return Mode(*found, chain.memberships(), heirs, probabilities.argmax(axis=0), doubts)


def are_alike(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether each parent in one table of memberships has its like in the other, in any order."""
    distances = abs(first[:, None] - second).max(axis=2)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max()) < _APART


def start_near(mode: Mode, target: Target, rng: np.random.Generator) -> Position:
    """The mode's parameters, with heirs that one random move has changed."""
    moves = _move_doubters, _move_doubters, _merge_and_split, _swap_heirs
    heirs = mode.heirs.copy()
    moves[rng.integers(len(moves))](heirs, mode, target, rng)
    return mode.position._replace(heirs=heirs)


def _move_doubters(heirs: np.ndarray, mode: Mode, target: Target, rng: np.random.Generator) -> None:
    """With many events, the parameters fit each actor so closely that no sweep can move them."""
    by_doubt = np.argsort(-mode.doubts, kind="stable")
    actors = by_doubt[(rng.geometric(0.12, rng.geometric(0.5)) - 1) % len(heirs)]
    heirs[actors] = mode.runners_up[actors]


def _swap_heirs(heirs: np.ndarray, mode: Mode, target: Target, rng: np.random.Generator) -> None:
    """The same groups of actors can be parents or overlaps in many ways."""
    one, other = max(rng.choice(np.unique(heirs)), 1), rng.integers(1, len(target.heirs.bits))
    heirs[mode.heirs == one], heirs[mode.heirs == other] = other, one


def _merge_and_split(
    heirs: np.ndarray, mode: Mode, target: Target, rng: np.random.Generator
) -> None:
    """Merge a parent into another, and use it anew for part of some heir."""
    freed, host = rng.choice(target.heirs.alone, 2, replace=False)
    table, bits = target.heirs.bits, target.heirs.bits[heirs]
    bits[heirs == freed] = table[host]
    bits &= ~table[freed]
    members = np.flatnonzero(bits == rng.choice(bits))
    leaving = members[_split(target.grouping.outcomes.counts[members], rng)]
    overlaps = len(target.heirs.pairs) > 0 and rng.random() < 0.25
    bits[leaving] = bits[leaving] * overlaps | table[freed]
    heirs[:] = np.searchsorted(table, bits)


def _split(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Actors who resemble one of them, chosen at random. Their number is log-uniform."""
    profiles = (counts[:, ATTENDED] - counts[:, ABSENT]).astype(np.float32)
    profiles -= profiles.mean(axis=0)
    size = max(1, round(0.6 * len(profiles) ** rng.uniform(0.3, 1)))
    chosen = rng.integers(len(profiles), size=1)
    for _ in range(3):
        likeness = np.einsum("ij,j->i", profiles, profiles[chosen].sum(axis=0))
        chosen = np.argsort(-likeness, kind="stable")[:size]
    return chosen
