"""How the figures name, colour and order a fit's levels and blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from affinet.blockmodel import dendrogram
from affinet.checks import per_level
from affinet.errors import InputError
from affinet.plots.theme import PALETTE, colour, literal

if TYPE_CHECKING:
    from affinet.blockmodel.block_fit import BlockFit
    from affinet.blockmodel.node_blocks import NodeBlocks

# Where blocks outnumber the colours, relatives share one of this many.
_FAMILIES = 8


@dataclass(frozen=True)
class Key:
    """One level. ``given`` has the caller's names for some or all of its blocks."""

    level: "NodeBlocks"
    title: str
    given: dict[int, str]

    def name(self, block: int) -> str:
        return self.given.get(block, str(block))

    @cached_property
    def places(self) -> np.ndarray:
        """Each block's place in the level's order."""
        return np.argsort(self.level.order)

    @cached_property
    def families(self) -> np.ndarray:
        count = self.level.n_blocks
        return dendrogram.cut(self.level.hierarchy, count if count <= len(PALETTE) else _FAMILIES)

    @cached_property
    def colours(self) -> np.ndarray:
        """Blocks × RGB. Within a family, every other block is paler."""
        shades = np.array([to_rgb(colour(family)) for family in self.families])
        is_pale = (self.places % 2 == 1) & (self.level.n_blocks > len(PALETTE))
        return np.where(is_pale[:, None], 0.45 + 0.55 * shades, shades)


def keys_of(fit: "BlockFit", names: Sequence[str] | None, block_names: Any = None) -> list[Key]:
    if names:
        titles = [literal(name) for name in per_level("names", names, len(fit.levels))]
    elif is_two_mode(fit):
        titles = ["Rows", "Columns"]
    else:
        titles = [f"Level {number}" for number in range(len(fit.levels))]
        titles = titles if titles[1:] else ["Network"]
    given = map(_checked_names, fit.levels, for_each_level(fit, "block_names", block_names))
    return list(map(Key, fit.levels, titles, given))


def is_two_mode(fit: "BlockFit") -> bool:
    return len(fit.tie_models) < len(fit.levels)


def networks_of(fit: "BlockFit") -> Sequence[Any]:
    """What answers for each network's ties: its level, or a two-mode fit itself."""
    return [fit] if is_two_mode(fit) else fit.levels


def for_each_level(fit: "BlockFit", name: str, value: Any) -> list[Any]:
    """An option whose value for one level is itself a collection."""
    count = len(fit.levels)
    if value is None or count == 1:
        return [value] * count
    is_listed = isinstance(value, list | tuple) and len(value) == count
    if not is_listed or not all(each is None or pd.api.types.is_list_like(each) for each in value):
        raise InputError(f"{name} needs a list with an entry, or None, for each of {count} levels.")
    return list(value)


def _checked_names(level: "NodeBlocks", names: Any) -> dict[int, str]:
    count = level.n_blocks
    if names is None:
        return {}
    if not isinstance(names, Mapping | pd.Series):
        if not pd.api.types.is_list_like(names) or len(names := list(names)) != count:
            raise InputError(
                f"block_names needs a name for each of {count} blocks, or a dict that names some."
            )
        names = dict(enumerate(names))
    if unknown := [block for block in dict(names) if block not in range(count)]:
        raise InputError(f"block_names names {unknown[0]!r}, but the blocks are 0 to {count - 1}.")
    return {block: literal(name, 22) for block, name in names.items()}
