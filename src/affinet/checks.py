"""Checks of the settings that several functions share."""

import operator
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from affinet.errors import InputError

Choice = TypeVar("Choice")


def whole_number(name: str, value: Any, minimum: int) -> int:
    """``value`` as an int of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return operator.index(value)


def one_of(name: str, value: Any, choices: Iterable[Choice]) -> Choice:
    """The choice that ``value`` equals."""
    choices = list(choices)
    for choice in choices:
        if np.ndim(value) == 0 and value == choice:
            return choice
    raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def counts(name: str, value: Any) -> tuple[int, ...]:
    """The distinct positive counts in an int, a range or a list, smallest first."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    found = {whole_number(name, count, 1) for count in (value if several else [value])}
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


def generator(seed: Any) -> np.random.Generator:
    """The caller's own generator, or a new one from a whole number."""
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(whole_number("seed", seed, 0))


def fraction(name: str, value: Any) -> float:
    """``value`` as a float from 0 to 1."""
    if not isinstance(value, int | float | np.integer | np.floating) or not 0 <= value <= 1:
        raise InputError(f"{name} must be one number between 0 and 1, not {value!r}.")
    return float(value)
