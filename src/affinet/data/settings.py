"""The settings that say how to read data and their files."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, get_args

from affinet.errors import InputError, argument
from affinet.settings import (
    FILE,
    SWITCH,
    Kind,
    Settings,
    as_list,
    choice,
    instance,
    setting,
    several,
)

Family = Literal["bernoulli", "weighted", "poisson"]
FAMILIES: tuple[Family, ...] = get_args(Family)

_FAMILY = "For plain ties, any values, or counts. By default weighted, unless all are 0 or 1."
_DIRECTIONS = {"directed": True, "undirected": False, "auto": None}
_COLUMNS = several(instance(str, "a column's heading", metavar="COLUMN"))
_WORDS = several(instance(str | int | float, "a text or a number"))


def _texts(name: str, value: Any) -> tuple[str, ...]:
    return tuple(map(str, _WORDS.check(name, value)))


def _pairs(name: str, value: Any) -> tuple[tuple[str, ...], ...]:
    """One pair of columns, or several for several files."""
    is_nested = all(isinstance(each, list | tuple) for each in as_list(value))
    pairs = tuple(_texts(name, pair) for pair in (value if is_nested else [value]))
    if any(len(pair) != 2 or pair[0] == pair[1] for pair in pairs):
        raise InputError(f"{name} must be two different columns, not {value!r}.")
    return pairs


_CODES = Kind(_texts, {"nargs": "+", "action": "extend", "metavar": "CODE"})


class Reading(Settings):
    """Of every file."""

    group = "reading"
    # What only some readers let the user set.
    family: Any = None
    present: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    # Where files share these settings, each takes those that fit it, and records them here.
    shared: set[str] | None = None

    header: bool | None = setting(
        None, SWITCH, "Whether the first row is headings. Needed where the file leaves a doubt."
    )
    columns: Any = setting(
        (),
        Kind(_pairs, {"nargs": 2, "action": "append", "metavar": ("A", "B")}),
        "The two ends in a wider list, by heading or by number from 1.",
    )
    value: Any = setting(
        (),
        Kind(_texts, {"action": "append", "metavar": "COLUMN"}),
        "The column of a list that holds its values. By default one such as 'weight'.",
    )
    comments: bool | None = setting(
        None, SWITCH, "Whether all lines that start with # or % are comments, or none."
    )
    encoding: str | None = setting(
        None,
        instance(str, "a name such as cp1252", metavar="NAME"),
        "Of text files, such as cp1252. By default UTF-8.",
    )
    blank: str | None = setting(
        None,
        choice("zero", "missing"),
        "What an empty cell of a matrix means. By default missing, if zeros are written out.",
    )


class TwoModeReading(Reading):
    group = "data"

    family: Any = setting(None, choice(*FAMILIES), _FAMILY)
    present: tuple[str, ...] = setting(
        (), _CODES, "The values that stand for 1, such as x or the codes of a yea."
    )
    absent: tuple[str, ...] = setting(
        (), _CODES, "Those that stand for 0, by default all others. The rest is then unobserved."
    )

    def __init__(self, given: Mapping[str, Any], n_levels: int | None = None) -> None:
        super().__init__(given, n_levels)
        if (self.absent and not self.present) or set(self.absent) & set(self.present):
            raise InputError(f"{argument('absent')} needs other values in {argument('present')}.")


class AttendanceReading(TwoModeReading):
    group = "data"

    actors: Any = setting(None, FILE, "Covariates, one row per actor.")
    events: Any = setting(None, FILE, "Covariates, one row per event.")
    covariates: list[str] | None = setting(None, _COLUMNS, "Use only these columns.")
    categorical: list[str] = setting((), _COLUMNS, "Columns whose numbers are category codes.")
    family: Any = setting(None, choice("bernoulli"), "Read any value but 0 as an attendance.")


class NetworkReading(Reading):
    group = "data"

    directed: Any = setting(
        None,
        Kind(SWITCH.check, {"choices": _DIRECTIONS}, _DIRECTIONS),
        "A plain list of ties needs it. By default a matrix is undirected if it is symmetric.",
        flag="--direction",
        per_level=True,
    )
    family: Any = setting(None, choice(*FAMILIES), _FAMILY, per_level=True)
    nodes: Any = setting(
        None,
        replace(FILE, words={"none": None}),
        "A list of all nodes, or none. It names isolates, and non-respondents in a column "
        "'responded'.",
        per_level=True,
    )
