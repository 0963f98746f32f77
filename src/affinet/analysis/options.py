"""The options of an analysis. They are checked without loading NumPy or opening any file."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

from affinet.errors import InputError
from affinet.io.paths import split_sheet

_COMMON = ("model", "seed", "encoding", "blank", "figures")
_BLOCK_MODEL = ("nodes", "directed", "family", "blocks", "criterion", "start", "intervals", "links")
SAMPLING = ("combine", "overlap", "sampler", "tempering", "chains", "iterations", "burn_in", "thin")

# For each model, the options that it needs and those that it allows.
_OPTIONS = {
    "manet": (
        ("attendance",),
        ("actors", "events", "covariates", "categorical", "clusters", "priors", *SAMPLING),
    ),
    "multilevel": (("networks", "affiliations"), _BLOCK_MODEL),
    "sbm": (("network",), _BLOCK_MODEL),
}
_FILES = ("attendance", "actors", "events", "network", "networks", "affiliations", "nodes", "start")
# Fewer cannot reach the tails of a 95% interval. Saying so before the fit saves the wait.
_FEWEST_REPLICATES = 39
_PER_LEVEL = ("nodes", "directed", "family", "blocks")
_CHOICES: dict[str, tuple[Any, ...]] = {
    "blank": ("zero", "missing"),
    "combine": ("min", "max"),
    "sampler": ("exact", "published"),
    "criterion": ("icl", "bic"),
    "family": ("bernoulli", "poisson"),
    **dict.fromkeys(("figures", "overlap", "tempering", "directed"), (False, True)),
}
_SMALLEST = {
    "seed": 0,
    "intervals": 0,
    "links": 0,
    "burn_in": 0,
    "chains": 1,
    "iterations": 1,
    "thin": 1,
}


def check(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set. An ``sbm`` becomes a chain of one level, with a list per level."""
    given = {name: value for name, value in options.items() if value is not None}
    model = given.get("model")
    if not isinstance(model, str) or model not in _OPTIONS:
        raise InputError(f"model must be manet, multilevel or sbm, not {model!r}.")
    required, optional = _OPTIONS[model]
    known = (*required, *optional, *_COMMON)
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"It takes {', '.join(known)}."
            raise InputError(f"{name} is not an option of {model}. {hint}")
    for name in required:
        if name not in given:
            raise InputError(f"{model} needs the option {name}.")
    _check_values(given)
    if model == "manet":
        count_range("clusters", given.get("clusters", 2))
        return given

    if model == "sbm":
        given |= {"networks": [given.pop("network")], "affiliations": []}
    n_levels = len(_as_list(given["networks"]))
    if model == "multilevel" and (
        n_levels < 2 or len(_as_list(given["affiliations"])) != n_levels - 1
    ):
        raise InputError(
            "multilevel needs at least two networks, lowest level first, and one affiliation "
            "file between each two."
        )
    for name in ("networks", "affiliations"):
        given[name] = _as_list(given[name])
    for name in _PER_LEVEL:
        values = _as_list(given.get(name))
        if len(values) not in (1, n_levels):
            raise InputError(f"{name} takes one value, or one for each of the {n_levels} levels.")
        given[name] = values * (n_levels // len(values))
    for blocks in given["blocks"]:
        count_range("blocks", blocks)
    return given


def input_files(options: Mapping[str, Any]) -> list[str]:
    """Every file that an analysis reads, once."""
    names = [name for option in _FILES for name in _as_list(options.get(option)) if name]
    return list(dict.fromkeys(str(split_sheet(str(name))[0]) for name in names))


def count_range(name: str, value: Any) -> Any:
    """The counts that ``3``, ``"2-6"`` or a list stand for. None leaves blocks to the search."""
    if name == "blocks" and value in (None, "auto"):
        return None
    if isinstance(value, list | tuple | range):
        return value
    if ends := re.fullmatch(r"([1-9]\d{0,3})(?:\s*(?:-|–|:|\.\.)\s*(\d{1,4}))?", str(value)):
        fewest, most = int(ends[1]), int(ends[2] or ends[1])
        if fewest <= most:
            return range(fewest, most + 1)
    raise InputError(f"{name} must be a count such as 3 or a range such as 1-4, not {value!r}.")


def _check_values(given: Mapping[str, Any]) -> None:
    for name, choices in _CHOICES.items():
        for value in _as_list(given.get(name)) if name in _PER_LEVEL else [given.get(name)]:
            if value is not None and value not in choices:
                raise InputError(
                    f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}."
                )
    for name, least in _SMALLEST.items():
        if type(value := given.get(name, least)) is not int or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if 0 < given.get("intervals", 0) < _FEWEST_REPLICATES:
        raise InputError(f"intervals needs at least {_FEWEST_REPLICATES} replicates. Try 200.")


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
