"""The settings that say how to read data and their files."""

from dataclasses import replace
from typing import Any, Literal, get_args

from affinet.settings import FILE, SWITCH, Kind, Settings, choice, instance, setting, several

Family = Literal["bernoulli", "weighted", "poisson"]
FAMILIES: tuple[Family, ...] = get_args(Family)

_COLUMNS = several(instance(str, "a column's heading", metavar="COLUMN"))
_DIRECTIONS = {"directed": True, "undirected": False, "auto": None}


class Reading(Settings):
    """Of every file."""

    group = "reading"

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


class AttendanceReading(Reading):
    group = "data"

    actors: Any = setting(None, FILE, "Covariates, one row per actor.")
    events: Any = setting(None, FILE, "Covariates, one row per event.")
    covariates: list[str] | None = setting(None, _COLUMNS, "Use only these columns.")
    categorical: list[str] = setting((), _COLUMNS, "Columns whose numbers are category codes.")


class NetworkReading(Reading):
    group = "data"

    directed: Any = setting(
        None,
        Kind(SWITCH.check, {"choices": _DIRECTIONS}, _DIRECTIONS),
        "A list of ties needs it. By default a matrix is undirected if it is symmetric.",
        flag="--direction",
        per_level=True,
    )
    family: Any = setting(
        "bernoulli",
        choice(*FAMILIES),
        "For 0/1 ties, weights or counts.",
        per_level=True,
    )
    nodes: Any = setting(
        None,
        replace(FILE, words={"none": None}),
        "A list of all nodes, or none. It names isolates, and non-respondents in a column "
        "'responded'.",
        per_level=True,
    )
