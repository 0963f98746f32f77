"""Generators, methods and estimands: plain functions that the config names by import path."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

from affinet.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

Arrays = dict[str, Any]


@functools.cache
def load(path: str) -> Callable[..., Any]:
    """The function at ``package.module.function``."""
    try:
        function = pkgutil.resolve_name(with_colon(path))
    except Exception as error:
        raise InputError(f"cannot import {path}: {type(error).__name__}: {error}.") from error
    if not callable(function):
        raise InputError(f"{path} is not a function.")
    return function


def module_of(path: str) -> str:
    return path.rpartition(".")[0]


def with_colon(path: str) -> str:
    """``package.module:function``."""
    return ":".join(path.rsplit(".", 1))


def checked_by(check: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a generator or method a quick check of its keywords, to run before any job starts.

    ``check`` takes the same keywords, and raises ``ValueError`` if they cannot be used.
    """

    def attach(function: Function) -> Function:
        function.__dict__["check"] = check
        return function

    return attach


def keyword_check(function: Callable[..., Any], *leading: Any) -> Callable[..., Any]:
    """What tests keywords for ``function(*leading, **keywords)`` without calling it."""
    signature = inspect.signature(function)

    def check(**keywords: Any) -> None:
        signature.bind(*leading, **keywords)
        if hasattr(function, "check"):
            function.check(**keywords)

    return check
