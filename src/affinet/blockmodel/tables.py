"""A block model's results as long tables, with a column for the level."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from affinet.blockmodel.node_blocks import NodeBlocks
from affinet.blockmodel.prediction import Predictor


def of_blocks(
    levels: Sequence[NodeBlocks], networks: Sequence[Predictor]
) -> dict[str, pd.DataFrame]:
    tables = {
        "memberships": by_level(_by_node(level, level.blocks, level.certainty) for level in levels),
        "blocks": by_level(
            pd.concat([level.sizes, level.proportions], axis=1).reset_index() for level in levels
        ),
        "connectivity": by_level(map(_connectivity, networks)),
    }
    if any(level.n_blocks > 1 for level in levels):
        tables["hierarchy"] = by_level(map(_merges, levels))
    if any(level.degree_corrected for level in levels):
        tables["propensities"] = by_level(map(_propensities, levels))
    return tables


def of_attributes(levels: Sequence[NodeBlocks], attributes: Sequence[Any]) -> pd.DataFrame:
    """The nodes in each block and category. A level's attribute may be None."""
    found = []
    for number, (level, attribute) in enumerate(zip(levels, attributes, strict=True)):
        if attribute is not None:
            counts = level.cross(attribute).rename(columns=str).rename_axis(columns="category")
            table = counts.stack().rename("nodes").reset_index().assign(level=number)
            found.append(table.loc[table["nodes"] > 0, ["level", "block", "category", "nodes"]])
    return pd.concat(found, ignore_index=True)


def by_level(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One table from one per level, lowest first."""
    stacked = pd.concat(dict(enumerate(tables)), names=["level", None])
    return stacked.reset_index("level").reset_index(drop=True)


def long(matrix: np.ndarray, column: str) -> pd.DataFrame:
    """A row for each cell."""
    rows, columns = np.indices(matrix.shape).reshape(2, -1)
    return pd.DataFrame({"block": rows, column: columns, "estimate": matrix.ravel()})


def _by_node(level: NodeBlocks, *columns: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"node": level.nodes} | {each.name: each.to_numpy() for each in columns})


def _connectivity(network: Predictor) -> pd.DataFrame:
    table = long(network.tie_model.connectivity, "to_block")
    if network.values is not None:
        table["value"] = network.values.to_numpy().ravel()
    return table


def _merges(level: NodeBlocks) -> pd.DataFrame:
    table = pd.DataFrame(level.hierarchy, columns=["block", "other_block"])
    return table.assign(groups_left=np.arange(level.n_blocks - 1, 0, -1))


def _propensities(level: NodeBlocks) -> pd.DataFrame:
    """A node of a two-mode network has one propensity, which stands in both columns."""
    own = 1.0 if level.propensities is None else level.propensities
    sending, receiving = np.broadcast_to(np.asarray(own), (2, len(level.nodes)))
    return _by_node(level, pd.Series(sending, name="out"), pd.Series(receiving, name="in"))
