"""Declaring a setting once, for the library, the command, ``analyses:`` and study methods.

This module and those that declare settings load no NumPy, so that ``--help`` is quick.
"""

import argparse
import difflib
import functools
import inspect
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from affinet import checks
from affinet.errors import InputError, argument

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Kind:
    """A type of value.

    Attributes:
        check: From a name and a value to the value in its usual form, or an `InputError`.
        command: Keywords of argparse's ``add_argument``.
        words: The command's words for values, if they differ.
        from_option: From a name and what the command or ``analyses:`` gives to a library value.
    """

    check: Callable[[str, Any], Any]
    command: Mapping[str, Any] = field(default_factory=dict)
    words: Mapping[str, Any] = field(default_factory=dict)
    from_option: Callable[[str, Any], Any] = lambda name, value: value


@dataclass
class Setting:
    """See `setting`. Read from its class, a setting is its default."""

    default: Any
    kind: Kind
    help: str
    key: str = ""
    flag: str = ""
    per_level: bool = False
    required: bool = False

    def __set_name__(self, owner: type["Settings"], name: str) -> None:
        self.group, self.key = owner.group, self.key or name
        self.flag = self.flag or f"--{self.key.replace('_', '-')}"

    def __get__(self, instance: Any, owner: type) -> Any:
        return self.default

    def checked(self, name: str, value: Any) -> Any:
        return self.default if value is None else self.kind.check(argument(name), value)


def setting(default: Any, kind: Kind, help: str, **details: Any) -> Any:
    """An attribute of a `Settings` class. Where the default is None, ``help`` says what it means.

    ``key`` is its name in ``analyses:`` and ``flag`` on the command line, if they differ from the
    attribute's. A flag without dashes is positional. It may be ``per_level``, or ``required``.
    """
    return Setting(default, kind, help, **details)


class Settings:
    """Checked values of the settings that a subclass declares. None stands for the default.

    With ``n_levels``, each per-level setting becomes a list with a value for each level.
    A subclass checks how settings combine in its ``__init__``.
    """

    # The heading in --help.
    group: ClassVar[str]

    def __init__(self, given: Mapping[str, Any], n_levels: int | None = None) -> None:
        declared = self.declared()
        refuse_unknown(given, declared)
        for name, each in declared.items():
            if each.per_level and n_levels:
                values = checks.per_level(argument(name), given.get(name), n_levels)
                setattr(self, name, [each.checked(name, value) for value in values])
            else:
                setattr(self, name, each.checked(name, given.get(name)))

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, Setting]:
        """By name, a class's own before those that it inherits."""
        names = (name for base in cls.__mro__ for name in vars(base))
        found = {name: inspect.getattr_static(cls, name) for name in names}
        return {name: each for name, each in found.items() if isinstance(each, Setting)}

    def keywords(self, part: type["Settings"], level: int | None = None) -> dict[str, Any]:
        """The values of the settings that ``part`` declares, perhaps those of one level."""
        return {
            name: getattr(self, name)[level]
            if each.per_level and level is not None
            else getattr(self, name)
            for name, each in part.declared().items()
        }


def refuse_unknown(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"There are: {', '.join(known)}."
            raise InputError(f"{name!r} is not a setting here. {hint}")


def takes(settings: type[Settings]) -> Callable[[Function], Function]:
    """Spell out a function's last parameter, ``**settings``, in its signature and docstring."""

    def describe(function: Function) -> Function:
        signature, declared = inspect.signature(function), settings.declared()
        *parameters, _ = signature.parameters.values()
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
            for name, each in declared.items()
            if name not in signature.parameters
        ]
        function.__dict__["__signature__"] = signature.replace(parameters=parameters)
        lines = (f"    {name}: {each.help}" for name, each in declared.items())
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Settings:", *lines])
        return function

    return describe


def whole(minimum: int) -> Kind:
    return Kind(
        lambda name, value: checks.whole_number(name, value, minimum), {"type": int, "metavar": "N"}
    )


def choice(*choices: Any) -> Kind:
    return Kind(lambda name, value: checks.one_of(name, value, choices), {"choices": choices})


def instance(types: Any, expected: str, **command: Any) -> Kind:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, types):
            raise InputError(f"{name} must be {expected}, not {value!r}.")
        return value

    return Kind(check, command)


def several(kind: Kind) -> Kind:
    """A list of values. One may stand alone."""
    return Kind(
        lambda name, values: [kind.check(name, value) for value in as_list(values)],
        {**kind.command, "nargs": "+", "action": "extend"},
    )


def as_list(value: Any) -> list[Any]:
    is_many = isinstance(value, Collection) and not isinstance(value, str | Mapping)
    return list(value) if is_many else [value]


def count_range(name: str, value: Any) -> Any:
    """The counts that an option such as ``"3"`` or ``"2-6"`` stands for."""
    if not isinstance(value, str):
        return value
    if ends := re.fullmatch(r"([1-9]\d{0,11})(?:\s*(?:-|–|:|\.\.)\s*(\d{1,12}))?", value):
        fewest, most = int(ends[1]), int(ends[2] or ends[1])
        if fewest <= most:
            return range(fewest, most + 1)
    raise InputError(f"{name} must be a count such as 3 or a range such as 1-4, not {value!r}.")


SWITCH = Kind(choice(True, False).check, {"action": argparse.BooleanOptionalAction})
# An analysis depends on the settings whose metavar is FILE.
FILE = instance(str | os.PathLike, "the name of a file", metavar="FILE")
