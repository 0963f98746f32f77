"""Advancing a fit's chains side by side, and reporting how far they are."""

import operator
from collections.abc import Callable, Sequence

from affinet._numerics.threads import map_threads
from affinet.manet.sampler.chain import Chain

# Told the iterations that have just finished, over all chains, and about how many are to come.
Report = Callable[[int, int], None]

# Python regains control, for progress and Ctrl-C, about this often.
_ROUND_SECONDS = 0.05


class Crew:
    """Chains share nothing, so the number of threads cannot change a result."""

    def __init__(self, threads: int, report: Report) -> None:
        self.threads, self.report = threads, report
        self.to_come = 0

    def advance(self, chains: Sequence[Chain], iterations: int) -> None:
        seconds = chains[0].iteration_seconds
        per_round = max(1, int(_ROUND_SECONDS / seconds))
        # Starting threads costs as much as a short pilot.
        threads = self.threads if seconds * iterations > 1e-3 else 1
        for done in range(0, iterations, per_round):
            length = min(per_round, iterations - done)
            map_threads(operator.methodcaller("advance", length), chains, threads)
            self.to_come = max(self.to_come - length * len(chains), 1)
            self.report(length * len(chains), self.to_come)
