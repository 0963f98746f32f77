"""The record of a saved block model, as docs/file-formats.md states it.

Read any entry that you add with ``record.get`` and a default, since earlier files lack it.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from affinet.blockmodel.level import Level
from affinet.blockmodel.result import ChainFit, ExploredModel, SBMFit
from affinet.data.validated import Adjacency
from affinet.io.saved_data import network_record, read_network
from affinet.io.storage import Record, array, entry, require


def record_of(fit: ChainFit) -> Record:
    return {
        "networks": [network_record(level.network) for level in fit.levels],
        "affiliations": fit.affiliations,
        "criterion": fit.criterion,
        "scores": scores_record(fit),
        "levels": list(map(level_record, fit.levels)),
        "bounds": fit.bounds,
        "converged": fit.converged,
        "explored": list(map(_explored_record, fit.models)),
    }


def read(model: str, record: Record) -> SBMFit:
    require(len(record["networks"]) == 1, "a plain block model has one network")
    return SBMFit(**read_chain(record))


def read_chain(record: Record) -> dict[str, Any]:
    """The fields of a `ChainFit`."""
    networks = list(map(read_network, record["networks"]))
    sizes = [len(network.nodes) for network in networks]
    require(record["criterion"] in record["scores"], "its criterion has no score")
    require(all(map(sparse.issparse, record["affiliations"])), "an affiliation is not sparse")
    return {
        "levels": read_levels(record["levels"], networks, joined=True),
        "affiliations": tuple(
            array(links, "an affiliation", *shape)
            for links, shape in zip(record["affiliations"], itertools.pairwise(sizes), strict=True)
        ),
        "criterion": record["criterion"],
        **read_scores(record["scores"]),
        "bounds": array(record["bounds"], "bounds", None),
        "converged": entry(record, "converged", bool),
        "models": tuple(_read_explored(each, sizes) for each in record["explored"]),
    }


def scores_record(model: Any) -> Record:
    return {"icl": model.icl, "bic": model.bic}


def read_scores(record: Record) -> dict[str, Any]:
    return {"icl": float(record["icl"]), "bic": float(record["bic"])}


def level_record(level: Level) -> Record:
    return {
        "probabilities": level.block_probabilities,
        "connectivity": level.connectivity_matrix,
        "mixing": level.mixing_matrix,
        "group_proportions": level.group_proportions,
        "observed_dyads": level.observed_dyads,
    }


def read_levels(
    records: Sequence[Record], networks: Sequence[Adjacency], joined: bool
) -> tuple[Level, ...]:
    counts = [len(record["connectivity"]) for record in records]
    uppers = [*counts[1:], 0] if joined else [0] * len(counts)
    return tuple(
        Level(
            network=network,
            block_probabilities=array(
                record["probabilities"], "probabilities", len(network.nodes), q
            ),
            connectivity_matrix=array(record["connectivity"], "connectivity", q, q),
            mixing_matrix=array(record["mixing"], "mixing", q, upper) if upper else None,
            group_proportions=array(record["group_proportions"], "group_proportions", 2, q),
            observed_dyads=array(record["observed_dyads"], "observed_dyads", q, q),
        )
        for record, network, q, upper in zip(records, networks, counts, uppers, strict=True)
    )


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
