"""A block model's results as long tables, with a column for the level."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from affinet.blockmodel.level import Level


def of_levels(levels: Sequence[Level]) -> dict[str, pd.DataFrame]:
    tables = {
        "memberships": by_level(map(_memberships, levels)),
        "blocks": by_level(map(_block_sizes, levels)),
        "connectivity": by_level(_long(level.connectivity, "to_block") for level in levels),
    }
    if len(levels) > 1:
        tables["mixing"] = by_level(_long(level.mixing, "upper_block") for level in levels[:-1])
    return tables


def by_level(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One table from one per level, lowest first."""
    stacked = pd.concat(dict(enumerate(tables)), names=["level", None])
    return stacked.reset_index("level").reset_index(drop=True)


def _memberships(level: Level) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "node": level.network.nodes,
            "block": level.blocks.to_numpy(),
            "probability": level.certainty.to_numpy(),
        }
    )


def _block_sizes(level: Level) -> pd.DataFrame:
    sizes = np.bincount(level.blocks, minlength=level.n_blocks)
    return pd.DataFrame({"nodes": sizes, "proportion": level.proportions}).reset_index()


def _long(matrix: pd.DataFrame, column: str) -> pd.DataFrame:
    return matrix.rename_axis(columns=column).stack().rename("estimate").reset_index()
