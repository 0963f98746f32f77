"""Checks of single values. The command line imports this before NumPy is loaded."""

import numbers
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from affinet.errors import InputError, argument

if TYPE_CHECKING:
    import numpy as np

Choice = TypeVar("Choice")


def whole_number(name: str, value: Any, minimum: int) -> int:
    """``value`` as an int of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def one_of(name: str, value: Any, choices: Iterable[Choice]) -> Choice:
    """The choice that ``value`` equals."""
    choices = list(choices)
    for choice in choices:
        if getattr(value, "ndim", 0) == 0 and value == choice:
            return choice
    raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def counts(name: str, value: Any, most: int) -> tuple[int, ...]:
    """The distinct counts from 1 to ``most`` in an int, a range or a list, smallest first."""
    found = set()
    for count in value if isinstance(value, Iterable) and not isinstance(value, str) else [value]:
        found.add(whole_number(name, count, 1))
        if count > most:
            raise InputError(f"{name} can be at most {most}, not {count}.")
    if not found:
        raise InputError(f"{name} is empty. Give a number, or a range such as range(1, 5).")
    return tuple(sorted(found))


def per_level(name: str, value: Any, n_levels: int) -> list[Any]:
    """One value for each level, from a list of them or from one that all levels share."""
    if not isinstance(value, list | tuple):
        return [value] * n_levels
    if len(value) != n_levels:
        raise InputError(
            f"{name} has {len(value)} values for {n_levels} levels. "
            "Give one for each level, lowest first."
        )
    return list(value)


def generator(seed: Any) -> "np.random.Generator":
    """The caller's own generator, or a new one from a whole number."""
    import numpy as np

    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(whole_number("seed", seed, 0))


def thread_count(requested: Any) -> int:
    """The threads to use: as requested, else as many as a scheduler or the machine allows."""
    if requested is not None:
        return whole_number(argument("threads"), requested, 1)
    # Snakemake and most clusters state a job's share of the machine in this variable.
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    if allowed.isdecimal() and int(allowed) > 0:
        return int(allowed)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fraction(name: str, value: Any) -> float:
    """``value`` as a float from 0 to 1."""
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be one number between 0 and 1, not {value!r}.")
    return float(value)
