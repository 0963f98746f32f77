"""What all the searches of one analysis share."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numba.core import event

from affinet.blockmodel.criteria import Criterion

_COMPILING = event.TimingListener()
event.register("numba:compiler_lock", _COMPILING)


def _now() -> float:
    """A clock that stops while kernels compile, which would use up a first fit's time."""
    return time.monotonic() - (_COMPILING.duration if _COMPILING.done else 0.0)


class Effort:
    """``timed_out`` becomes true once a search has asked the time and found it late."""

    def __init__(
        self,
        criterion: Criterion,
        rng: np.random.Generator,
        threads: int = 1,
        time_limit: float | None = None,
        progress: Callable[[int, int | None], None] | None = None,
    ) -> None:
        self.criterion, self.rng, self.threads = criterion, rng, threads
        self.timed_out = False
        self._deadline = math.inf if time_limit is None else _now() + time_limit
        self._progress, self._fitted = progress, itertools.count(1)

    def is_late(self) -> bool:
        is_late = _now() > self._deadline
        self.timed_out |= is_late
        return is_late

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Allow only this much of the time that is left."""
        deadline, now = self._deadline, _now()
        self._deadline = now + fraction * (deadline - now)
        try:
            yield
        finally:
            self._deadline = deadline

    def tick(self) -> None:
        if self._progress:
            self._progress(next(self._fitted), None)
