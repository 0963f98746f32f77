"""The stochastic block model of one network or of several levels, from files."""

from typing import Any

import numpy as np
import pandas as pd

import affinet
from affinet.analysis.blocks_command import Levels
from affinet.analysis.blocks_outcome import outcome_of
from affinet.analysis.outcome import Outcome, Progress, note_lookalikes
from affinet.blockmodel import tables
from affinet.blockmodel.settings import BlockSettings
from affinet.data.settings import NetworkReading
from affinet.data.validated import Adjacency, Hierarchy
from affinet.io.attributes import node_attribute
from affinet.io.files import read_blocks, read_levels
from affinet.io.formats import read_table
from affinet.io.paths import split_sheet
from affinet.io.tables import Note

# How the summary words each count, for one and for several.
_WORDING = {
    "nodes": ("node", "nodes"),
    "ties": ("tie", "ties"),
    "self_loops": ("self-loop dropped", "self-loops dropped"),
    "repeated_ties": ("repeated tie merged", "repeated ties merged"),
    "isolates": ("isolate", "isolates"),
    "non_respondents": ("non-respondent", "non-respondents"),
    "unobserved_dyads": ("unobserved dyad", "unobserved dyads"),
    "unaffiliated": ("unaffiliated", "unaffiliated"),
    "multiply_affiliated": ("with several affiliations", "with several affiliations"),
    "empty": ("empty (no members)", "empty (no members)"),
}


def analyse_levels(
    options: Levels, note: Note, threads: int | None, progress: Progress | None
) -> Outcome:
    """Read, fit and tabulate."""
    hierarchy = _read(options, note)
    names = [_level_name(str(name)) for name in options.networks]
    levels = [_describe(hierarchy, level) for level in range(len(names))]
    for number, (name, level) in enumerate(zip(names, levels, strict=True)):
        counts = [
            f"{count:,} {words[count != 1]}"
            for key, words in _WORDING.items()
            if (count := level.get(key))
        ]
        note(f"Level {number} ({name}): {', '.join(counts)}.")
        _note_doubts(hierarchy.networks[number], name, note)

    attributes = [_attribute(options, *each) for each in enumerate(hierarchy.networks)]
    start: Any = None
    if options.start:
        nodes = [network.nodes for network in hierarchy.networks]
        start = read_blocks(options.start, nodes, options.encoding, note)
    running: dict[str, Any] = {"seed": options.seed, "threads": threads, "progress": progress}
    networks, affiliations = hierarchy.networks, hierarchy.affiliations
    fit: Any
    if len(names) == 1:
        fitting = options.keywords(BlockSettings, level=0)
        fit = affinet.fit_sbm(networks[0], start=start and start[0], **fitting, **running)
    else:
        fitting = options.keywords(BlockSettings)
        fit = affinet.fit_multilevel(networks, affiliations, start=start, **fitting, **running)

    settings = {
        "networks": options.networks,
        "affiliations": options.affiliations,
        "directed": [level["directed"] for level in levels],
    }
    data = {"levels": [{"name": name, **level} for name, level in zip(names, levels, strict=True)]}
    outcome = outcome_of(fit, options, data, settings, names, note, threads)
    if any(options.attribute):
        outcome.figures["attribute"] = attributes if names[1:] else attributes[0]
        outcome.tables["attribute"] = tables.of_attributes(fit.levels, attributes)
    return outcome


def _attribute(options: Levels, level: int, network: Adjacency) -> pd.Series | None:
    if not (name := options.attribute[level]):
        return None
    how = NetworkReading(options.keywords(NetworkReading, level))
    table = read_table(how.nodes, how, lambda text: None, labels=network.nodes)
    return node_attribute(table, name, network.nodes)


def _read(options: Levels, note: Note) -> Hierarchy:
    settings = [options.keywords(NetworkReading, level) for level in range(len(options.networks))]
    return read_levels(options.networks, options.affiliations, settings, note)


def _level_name(file: str) -> str:
    path, sheet = split_sheet(file)
    return sheet or path.stem


def _describe(hierarchy: Hierarchy, level: int) -> dict[str, Any]:
    network = hierarchy.networks[level]
    copies = 1 if network.directed else 2
    found = {
        "nodes": len(network.nodes),
        "directed": network.directed,
        "family": network.family,
        "ties": network.ties.nnz // copies,
        "repeated_ties": 0,
        **network.counts,
        "unobserved_dyads": network.unobserved.nnz // copies,
    }
    if level < len(hierarchy.affiliations):
        groups = np.diff(hierarchy.affiliations[level].indptr)
        found["unaffiliated"] = int((groups == 0).sum())
        found["multiply_affiliated"] = int((groups > 1).sum())
    if level > 0:
        found["empty"] = int((hierarchy.affiliations[level - 1].sum(axis=0) == 0).sum())
    return found


def _note_doubts(network: Adjacency, name: str, note: Note) -> None:
    """What is valid as it stands, but more often a slip."""
    ties = network.ties
    balanced = network.directed and ties.nnz and np.array_equal(ties.sum(axis=0), ties.sum(axis=1))
    if balanced and (ties != ties.T).nnz == 0:
        note(f"Check {name}: it is set as directed, but every tie is returned.")
    note_lookalikes(network.nodes, name, note)
