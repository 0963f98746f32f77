"""Errors that name the key of the config at fault."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from affinet.errors import InputError


def known(key: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in (choices := list(known)):
            nearest = difflib.get_close_matches(name, choices, 1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"There are: {', '.join(choices)}."
            raise InputError(f"{key}: {name} is unknown. {hint}")


@contextmanager
def blaming(key: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {error}") from error
