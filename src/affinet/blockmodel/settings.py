"""The settings of a block model's fit."""

from collections.abc import Mapping
from typing import Any

from affinet.checks import counts, whole_number
from affinet.errors import InputError
from affinet.settings import Kind, Settings, choice, count_range, setting

MAX_BLOCKS = 64
# Fewer have no 2.5% point.
_FEWEST_REPLICATES = 39


def _consecutive(name: str, value: Any) -> range:
    if isinstance(value, Mapping | str):
        raise InputError(f"{name} must be a count, a range or None per level, not {value!r}.")
    wanted = counts(name, value, MAX_BLOCKS)
    if len(wanted) <= wanted[-1] - wanted[0]:
        raise InputError(f"{name} must be consecutive counts, not {list(wanted)}.")
    return range(wanted[0], wanted[-1] + 1)


def _replicates(name: str, value: Any) -> int:
    if 0 < whole_number(name, value, 0) < _FEWEST_REPLICATES:
        raise InputError(f"{name} needs at least {_FEWEST_REPLICATES} replicates. Try 200.")
    return value


_BLOCKS = Kind(
    _consecutive,
    {"metavar": "Q"},
    from_option=lambda name, value: None if value == "auto" else count_range(name, value),
)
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
    criterion: str = setting("icl", choice("icl", "bic"), "bic finds weak blocks sooner.")

    def record(self) -> dict[str, Any]:
        """The keywords that repeat the search, as a saved fit holds them."""
        values = self.keywords(BlockSettings).items()
        return {name: tuple(value) if isinstance(value, list) else value for name, value in values}
