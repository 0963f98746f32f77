"""Blocks that the user gives: reading them, and scoring them under each criterion."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from affinet.blockmodel.degrees import corrected, could_gain
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search.hard import judge
from affinet.blockmodel.settings import MAX_BLOCKS, BlockSettings
from affinet.blockmodel.structure import parts_of
from affinet.data.networks import as_hierarchy
from affinet.data.validated import Family
from affinet.errors import InputError


def partition_icl(
    networks: Sequence[Any],
    affiliations: Sequence[Any],
    blocks: Sequence[Any],
    *,
    independent: bool = False,
    directed: bool | Sequence[bool | None] | None = None,
    family: Family | Sequence[Family | None] | None = None,
) -> float:
    """The ICL of given blocks, under the multilevel model or under independent SBMs.

    ``blocks`` has, per level, a block label for each node. Nothing is fitted but θ.
    """
    hierarchy = as_hierarchy(networks, affiliations, directed, family)
    partition = as_partition("blocks", blocks, [network.nodes for network in hierarchy.networks])
    layers, links = parts_of(hierarchy)
    if not independent:
        return Model(layers, links).icl(partition)
    return math.fsum(
        Model([layer], [link]).icl(partition.level(level))
        for level, (layer, link) in enumerate(zip(layers, links, strict=True))
    )


def partition_evidence(
    networks: Sequence[Any],
    affiliations: Sequence[Any],
    blocks: Sequence[Any],
    *,
    independent: bool = False,
    degree_correction: bool | Sequence[bool | None] | None = None,
    directed: bool | Sequence[bool | None] | None = None,
    family: Family | Sequence[Family | None] | None = None,
) -> float:
    """The evidence of given blocks: minus their description length with the data, in nats.

    The arguments are `partition_icl`'s. Where ``degree_correction`` is None, a level is corrected
    if its degrees vary more than chance, and that raises its evidence.
    """
    hierarchy = as_hierarchy(networks, affiliations, directed, family)
    partition = as_partition("blocks", blocks, [network.nodes for network in hierarchy.networks])
    layers, links = parts_of(hierarchy)
    wanted = BlockSettings({"degree_correction": degree_correction}, len(layers)).degree_correction
    alone = []
    for level, (layer, link, choice) in enumerate(zip(layers, links, wanted, strict=True)):
        options = [] if choice else [layer]
        if choice or (choice is None and could_gain(layer)):
            options.append(corrected(layer))
        judged = (judge(Model([option], [link]), partition.level(level)) for option in options)
        alone.append(max(judged, key=lambda solution: solution.score))
    if independent or len(alone) == 1:
        return math.fsum(solution.score for solution in alone)
    return judge(Model([each.model.layers[0] for each in alone], links), partition).score


def as_partition(name: str, levels: Sequence[Any], sets: Sequence[pd.Index]) -> Partition:
    if not isinstance(levels, Sequence | np.ndarray) or len(levels) != len(sets):
        raise InputError(f"{name} needs one entry for each of the {len(sets)} levels.")
    parts = []
    for level, (labels, nodes) in enumerate(zip(levels, sets, strict=True)):
        where = f"{name}, on level {level},"
        if not _is_flat(labels):
            raise InputError(f"{where} must be a list or Series with a block for each node.")
        if len(labels) != len(nodes):
            raise InputError(f"{where} has {len(labels)} entries for {len(nodes)} nodes.")
        series = pd.Series(labels, None if isinstance(labels, pd.Series | Mapping) else nodes)
        blocks, distinct = pd.factorize(series[~series.index.duplicated()].reindex(nodes))
        if (blocks < 0).any():
            raise InputError(f"{where} has no block for node {nodes[blocks < 0].tolist()[0]!r}.")
        if len(distinct) > MAX_BLOCKS:
            raise InputError(f"{where} has {len(distinct)} blocks; the limit is {MAX_BLOCKS}.")
        parts.append(Partition.of(blocks, len(distinct)))
    return Partition.join(parts)


def _is_flat(labels: Any) -> bool:
    if isinstance(labels, list | tuple):
        return all(map(pd.api.types.is_hashable, labels))
    return isinstance(labels, Mapping | range) or getattr(labels, "ndim", 0) == 1
