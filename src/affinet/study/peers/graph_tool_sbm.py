"""Calls graph-tool (Peixoto) on each level alone, since it has no multilevel model."""

from typing import Any

import graph_tool.all as gt
import numpy as np
from scipy import sparse


def method(data: dict[str, Any], rng: np.random.Generator, **options: Any) -> dict[str, Any]:
    """``options`` are those of its ``BlockState``, such as ``deg_corr``."""
    gt.seed_rng(int(rng.integers(1, 2**31)))
    levels = zip(("individuals", "organizations"), np.resize(data["directed"], 2), strict=True)
    return {f"blocks_{level}": _blocks(data[level], bool(way), options) for level, way in levels}


def warm_up() -> None:
    """Its first fit fills tables, which would count as that fit's time."""
    _blocks(sparse.csr_array(np.random.default_rng(0).random((200, 200)) < 0.2), False, {})


def _blocks(ties: Any, directed: bool, options: dict[str, Any]) -> np.ndarray:
    graph = gt.Graph(directed=directed)
    graph.add_vertex(ties.shape[0])
    graph.add_edge_list(np.transpose((ties if directed else sparse.triu(ties)).nonzero()))
    return np.array(gt.minimize_blockmodel_dl(graph, state_args=options).get_blocks().a)
