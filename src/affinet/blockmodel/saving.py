"""The record of a saved block model, as docs/file-formats.md states it.

Read any entry that you add with ``record.get`` and a default, since earlier files lack it.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from affinet.blockmodel import dendrogram
from affinet.blockmodel.block_fit import CRITERIA, BlockFit, ExploredModel
from affinet.blockmodel.level import Level
from affinet.blockmodel.tie_model import TieModel
from affinet.data.validated import Adjacency, TwoMode
from affinet.io.saved_data import network_record, read_network
from affinet.io.storage import Record, array, entry, require


def chain_record(levels: Sequence[Level], affiliations: Sequence[sparse.csr_array]) -> Record:
    return {
        "networks": [network_record(level.network) for level in levels],
        "affiliations": affiliations,
        "levels": list(map(level_record, levels)),
    }


def read_chain(record: Record) -> dict[str, Any]:
    """The fields of a `ChainFit`."""
    networks = list(map(read_network, record["networks"]))
    sizes = [len(network.nodes) for network in networks]
    require(all(map(sparse.issparse, record["affiliations"])), "an affiliation is not sparse")
    return read_search(record, sizes) | {
        "levels": read_levels(record["levels"], networks, joined=True),
        "affiliations": tuple(
            array(links, "an affiliation", *shape)
            for links, shape in zip(record["affiliations"], itertools.pairwise(sizes), strict=True)
        ),
    }


def search_record(fit: BlockFit) -> Record:
    return {
        "settings": fit.settings,
        "criterion": fit.criterion,
        "scores": scores_record(fit),
        "bounds": fit.bounds,
        "converged": fit.converged,
        "timed_out": fit.timed_out,
        "explored": list(map(_explored_record, fit.models)),
    }


def read_search(record: Record, sizes: Sequence[int]) -> dict[str, Any]:
    """The fields of a `BlockFit`, apart from its levels."""
    require(record["criterion"] in CRITERIA.keys() & record["scores"], "its criterion has no score")
    return {
        "settings": record.get("settings") and entry(record, "settings", dict),
        "criterion": record["criterion"],
        **read_scores(record["scores"]),
        "bounds": array(record["bounds"], "bounds", None),
        "converged": entry(record, "converged", bool),
        "timed_out": bool(record.get("timed_out", False)),
        "models": tuple(_read_explored(each, sizes) for each in record["explored"]),
    }


def scores_record(model: Any) -> Record:
    return {name: getattr(model, name) for name in CRITERIA}


def read_scores(record: Record) -> dict[str, Any]:
    scores = {"evidence": math.nan} | record
    return {name: float(scores[name]) for name in CRITERIA}


def level_record(level: Level) -> Record:
    return {
        **blocks_record(level.memberships, level.merges),
        **ties_record(level.tie_model, level.observed_dyads),
        "mixing": level.mixing_matrix,
        "group_proportions": level.group_proportions,
        "host_concentration": level.host_concentration,
    }


def read_levels(
    records: Sequence[Record], networks: Sequence[Adjacency], joined: bool
) -> tuple[Level, ...]:
    counts = [len(record["connectivity"]) for record in records]
    uppers = [*counts[1:], 0] if joined else [0] * len(counts)
    return tuple(
        Level(
            network=network,
            **read_blocks(record, len(network.nodes), q),
            **read_ties(record, network, (q, q)),
            mixing_matrix=array(record["mixing"], "mixing", q, upper) if upper else None,
            group_proportions=array(record["group_proportions"], "group_proportions", 2, q),
            host_concentration=float(record.get("host_concentration", math.inf)),
        )
        for record, network, q, upper in zip(records, networks, counts, uppers, strict=True)
    )


def blocks_record(memberships: sparse.csr_array, merges: np.ndarray | None) -> Record:
    is_full = 2 * np.count_nonzero(memberships.data) >= math.prod(memberships.shape)
    stored = memberships.toarray() if is_full else memberships.sorted_indices()
    return {"probabilities": stored, "merges": merges}


def read_blocks(record: Record, size: int, n_blocks: int) -> dict[str, Any]:
    memberships = sparse.csr_array(array(record["probabilities"], "probabilities", size, n_blocks))
    require(np.diff(memberships.indptr).all(), "a node has no block")
    if (merges := record.get("merges")) is not None:
        array(merges, "merges", n_blocks - 1, 2, dtype=np.integer)
        require(dendrogram.joins_all(merges), "the merges do not join all blocks")
    return {"memberships": memberships, "merges": merges}


def ties_record(model: TieModel, observed_dyads: np.ndarray) -> Record:
    return {
        "connectivity": model.connectivity,
        "observed_dyads": observed_dyads,
        "propensities": model.propensities,
        "value_locations": model.value_locations,
        "value_spread": model.value_spread,
    }


def read_ties(
    record: Record, network: Adjacency | TwoMode, shape: tuple[int, int]
) -> dict[str, Any]:
    if (propensities := record.get("propensities")) is not None:
        for each, size in zip(propensities, network.ties.shape, strict=True):
            array(each, "propensities", size)
    if (locations := record.get("value_locations")) is not None:
        array(locations, "value_locations", *shape)
    return {
        "connectivity_matrix": array(record["connectivity"], "connectivity", *shape),
        "observed_dyads": array(record["observed_dyads"], "observed_dyads", *shape),
        "propensities": propensities,
        "value_locations": locations,
        "value_spread": float(record.get("value_spread", math.nan)),
    }


def _explored_record(model: ExploredModel) -> Record:
    return {
        "lowest_level": model.lowest,
        "n_blocks": model.n_blocks,
        "blocks": model.blocks,
        "scores": scores_record(model),
        "bound": model.bound,
    }


def _read_explored(record: Record, sizes: Sequence[int]) -> ExploredModel:
    lowest, counts = entry(record, "lowest_level", int), tuple(map(int, record["n_blocks"]))
    own_sizes = sizes[lowest : lowest + len(counts)]
    for blocks, q, size in zip(record["blocks"], counts, own_sizes, strict=True):
        array(blocks, "an explored partition", size, dtype=np.integer)
        require(0 <= blocks.min() <= blocks.max() < q, "an explored block is out of range")
    return ExploredModel(
        lowest=lowest,
        n_blocks=counts,
        blocks=record["blocks"],
        bound=float(record["bound"]),
        **read_scores(record["scores"]),
    )
