"""The settings of a block model's fit."""

import numbers
from collections.abc import Mapping
from typing import Any

from affinet.checks import counts, whole_number
from affinet.errors import InputError, argument
from affinet.settings import Kind, Settings, choice, count_range, setting

MAX_BLOCKS = 2000
# ICL and BIC hold all of τ, and a sweep costs them n Q².
MAX_DENSE_BLOCKS = 256
# Fewer have no 2.5% point.
_FEWEST_REPLICATES = 39


def most_blocks(criterion: str) -> int:
    return MAX_BLOCKS if criterion == "evidence" else MAX_DENSE_BLOCKS


def _consecutive(name: str, value: Any) -> range:
    if isinstance(value, Mapping | str):
        raise InputError(f"{name} must be a count, a range or None per level, not {value!r}.")
    wanted = counts(name, value, MAX_BLOCKS)
    if len(wanted) <= wanted[-1] - wanted[0]:
        raise InputError(f"{name} must be consecutive counts, not {list(wanted)}.")
    return range(wanted[0], wanted[-1] + 1)


def _seconds(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < 1e9:
        raise InputError(f"{name} must be a positive number of seconds, not {value!r}.")
    return float(value)


def _replicates(name: str, value: Any) -> int:
    if 0 < whole_number(name, value, 0) < _FEWEST_REPLICATES:
        raise InputError(f"{name} needs at least {_FEWEST_REPLICATES} replicates. Try 200.")
    return value


_BLOCKS = Kind(
    _consecutive,
    {"metavar": "Q"},
    from_option=lambda name, value: None if value == "auto" else count_range(name, value),
)
_WORDS = {"yes": True, "no": False, "auto": None}
_CORRECTION = Kind(choice(True, False).check, {"choices": _WORDS}, _WORDS)
_SECONDS = Kind(_seconds, {"type": float, "metavar": "SECONDS"})
# Of the bootstrap behind 95% intervals, or 0 for no intervals.
REPLICATES = Kind(_replicates, {"type": int, "metavar": "N"})


class BlockSettings(Settings):
    group = "model"

    n_blocks: list[range | None] = setting(
        None,
        _BLOCKS,
        f"A count up to {MAX_BLOCKS}, or a range. By default the search is free.",
        key="blocks",
        per_level=True,
    )
    criterion: str = setting(
        "evidence",
        choice("evidence", "icl", "bic"),
        "What chooses the blocks. icl and bic fit the slides' model.",
    )
    degree_correction: list[bool | None] = setting(
        None,
        _CORRECTION,
        "Whether each node has its own propensity to form ties. By default the evidence chooses, "
        "and icl and bic go without.",
        per_level=True,
    )
    time_limit: float | None = setting(
        None, _SECONDS, "Seconds after which the search returns its best so far. By default, none."
    )

    def __init__(self, given: Mapping[str, Any], n_levels: int | None = None) -> None:
        super().__init__(given, n_levels)
        for wanted in self.n_blocks if isinstance(self.n_blocks, list) else [self.n_blocks]:
            if wanted and wanted[-1] > most_blocks(self.criterion):
                raise InputError(
                    f"Under {argument('criterion', self.criterion)}, {argument('n_blocks')} can be "
                    f"at most {MAX_DENSE_BLOCKS}. The evidence takes up to {MAX_BLOCKS}."
                )

    def record(self) -> dict[str, Any]:
        """The keywords that repeat the search, as a saved fit holds them."""
        values = self.keywords(BlockSettings).items()
        return {name: tuple(value) if isinstance(value, list) else value for name, value in values}
