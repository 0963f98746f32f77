"""Parallel tempering (Geyer 1991), for posteriors with several modes.

When nearly all members of one cluster also belong to another, a handful of actors is all that
tells the two apart. Rival handfuls are then separate modes, and a plain chain can stay in one for
thousands of sweeps. With the likelihood raised to a power below 1, it moves between them freely.
"""

import math

import numpy as np

from affinet.manet.sampler.allocation import Heirs

RUNGS = 5
SWEEPS_PER_EXCHANGE = 6
# Even tempered, such a posterior mixes slowly. Thinning keeps the draws as useful as any others.
SWEEPS_PER_ITERATION = 2

_TARGET_EXCHANGE_RATE = 0.4
_FIRST_GAP, _WIDEST_GAP = 0.05, 0.5
_NESTED_BELOW = 0.15


def has_nested_parents(heirs: Heirs, sizes: np.ndarray) -> bool:
    """Whether, with heirs of these sizes, some parent lies almost wholly inside another."""
    held = heirs.without >= 0
    shared = np.einsum("h,hk,hl->kl", sizes, held, held)
    inside = shared > (1 - _NESTED_BELOW) * shared.diagonal()[:, None]
    return bool(inside[~np.eye(len(shared), dtype=bool)].any())


class Ladder:
    """The powers of the likelihood, from 1 down, and which replica stands on each rung."""

    def __init__(self, rungs: int) -> None:
        self.replicas = list(range(rungs))
        self.gaps = [_FIRST_GAP] * (rungs - 1)  # between the logs of neighbouring powers
        self.rounds = 0
        self._set_powers()

    def _set_powers(self) -> None:
        self.powers = [math.exp(-sum(self.gaps[:rung])) for rung in range(len(self.replicas))]

    def exchange(self, log_likelihoods: list[float], tune: bool, rng: np.random.Generator) -> None:
        """Let neighbours swap rungs by the Metropolis rule, given each rung's log f(y | z*, θ).

        Even and odd pairs take turns, which keeps a replica moving the way it was going.
        """
        self.rounds += 1
        for cold in range(self.rounds % 2, len(self.gaps), 2):
            hot = cold + 1
            gain = log_likelihoods[hot] - log_likelihoods[cold]
            acceptance = math.exp(min(gain * (self.powers[cold] - self.powers[hot]), 0.0))
            if rng.random() < acceptance:
                self.replicas[cold], self.replicas[hot] = self.replicas[hot], self.replicas[cold]
            if tune:
                change = math.exp((acceptance - _TARGET_EXCHANGE_RATE) / math.sqrt(self.rounds))
                self.gaps[cold] = min(self.gaps[cold] * change, _WIDEST_GAP)
        if tune:
            self._set_powers()
