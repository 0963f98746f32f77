"""The one error that a user's data or settings can cause, and how its messages name arguments."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_spelling: ContextVar[Callable[..., str] | None] = ContextVar("spelling", default=None)


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and the fix."""


class ConvergenceWarning(UserWarning):
    """A fit reached its cap before it converged."""


def argument(name: str, *value: Any) -> str:
    """An argument, with or without a value, as the user types it: in Python, YAML or a shell.

    >>> argument("blank"), argument("blank", "zero")
    ('blank', "blank='zero'")
    """
    if spell := _spelling.get():
        return spell(name, *value)
    return "=".join([name, *map(repr, value)])


@contextmanager
def spelling(spell: Callable[..., str]) -> Iterator[None]:
    """Have `argument` call ``spell``. The outermost interface is the user's, so it wins."""
    token = _spelling.set(_spelling.get() or spell)
    try:
        yield
    finally:
        _spelling.reset(token)
