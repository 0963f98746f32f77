"""The stochastic block model of one network or of several levels, from files."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

import affinet
from affinet.analysis.options import count_range
from affinet.analysis.outcome import Outcome, Progress, note_lookalikes
from affinet.data.networks import as_hierarchy
from affinet.data.validated import Adjacency, Hierarchy
from affinet.io.files import read_affiliations, read_blocks, read_network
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
    options: dict[str, Any], note: Note, threads: int | None, progress: Progress | None
) -> Outcome:
    """Read, fit and tabulate. ``options`` have been checked."""
    hierarchy = _read(options, note)
    names = [_level_name(str(name)) for name in options["networks"]]
    levels = [_describe(hierarchy, level) for level in range(len(names))]
    for number, (name, level) in enumerate(zip(names, levels, strict=True)):
        counts = [
            f"{count:,} {words[count != 1]}"
            for key, words in _WORDING.items()
            if (count := level.get(key))
        ]
        note(f"Level {number} ({name}): {', '.join(counts)}.")
        _note_doubts(hierarchy.networks[number], name, note)

    blocks = [count_range("blocks", value) for value in options["blocks"]]
    settings = {"criterion": options.get("criterion", "icl"), "seed": options.get("seed", 0)}
    start: Any = None
    if "start" in options:
        nodes = [network.nodes for network in hierarchy.networks]
        start = read_blocks(options["start"], nodes, options.get("encoding"), note)
    keywords = {**settings, "threads": threads, "progress": progress}
    fit: Any
    if len(names) == 1:
        fit = affinet.fit_sbm(
            hierarchy.networks[0], blocks[0], start=start and start[0], **keywords
        )
    else:
        networks, affiliations = hierarchy.networks, hierarchy.affiliations
        fit = affinet.fit_multilevel(networks, affiliations, blocks, start=start, **keywords)

    settings |= {
        "directed": [level["directed"] for level in levels],
        "family": [level["family"] for level in levels],
        "blocks": [value or "auto" for value in options["blocks"]],
        "intervals": options.get("intervals", 0),
        "links": options.get("links", 0),
    }
    tables = _tables(fit, settings, threads)
    data = {"levels": [{"name": name, **level} for name, level in zip(names, levels, strict=True)]}
    return Outcome(fit, tables, data, settings, _results(fit), names)


def _read(options: dict[str, Any], note: Note) -> Hierarchy:
    reading: dict[str, Any] = {"encoding": options.get("encoding"), "note": note}
    networks = [
        read_network(
            path,
            nodes=nodes,
            directed=directed,
            family=family,
            blank=options.get("blank"),
            **reading,
        )
        for path, nodes, directed, family in zip(
            *(options[name] for name in ("networks", "nodes", "directed", "family")), strict=True
        )
    ]
    affiliations = [read_affiliations(path, **reading) for path in options["affiliations"]]
    names = [
        str(nodes or path)
        for path, nodes in zip(options["networks"], options["nodes"], strict=True)
    ]
    return as_hierarchy(networks, affiliations, names=names)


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


def _results(fit: Any) -> dict[str, Any]:
    def scores(model: Any) -> dict[str, Any]:
        n_blocks = [level.n_blocks for level in model.levels]
        return {"n_blocks": n_blocks, "icl": model.icl, "bic": model.bic}

    results = {**scores(fit), "bound": fit.bound, "converged": fit.converged}
    if len(fit.levels) > 1:
        results |= {
            "independent": scores(fit.independent),
            "interdependent": fit.interdependent,
            "p_value": fit.p_value,
            "pairs": fit.pairs.to_dict("records"),
        }
    return results


def _tables(fit: Any, settings: dict[str, Any], threads: int | None) -> dict[str, pd.DataFrame]:
    memberships = [
        pd.DataFrame(
            {
                "node": level.network.nodes,
                "block": level.blocks.to_numpy(),
                "probability": level.certainty.to_numpy(),
            }
        )
        for level in fit.levels
    ]
    tables = {
        "blocks": _by_level(map(_block_sizes, fit.levels)),
        "connectivity": _by_level(
            _long(level.connectivity, "block", "to_block") for level in fit.levels
        ),
        "explored": fit.explored,
        "identifiability": fit.identifiability(),
    }
    if len(fit.levels) > 1:
        for table, level in zip(memberships, fit.independent.levels, strict=True):
            table["independent_block"] = level.blocks.to_numpy()
        tables["mixing"] = _by_level(
            _long(level.mixing, "block", "upper_block") for level in fit.levels[:-1]
        )
    if settings["intervals"]:
        intervals = fit.intervals(settings["intervals"], seed=settings["seed"], threads=threads)
        tables["intervals"] = intervals
    if top := settings["links"]:
        tables["missing_links"] = _by_level(level.missing_links(top) for level in fit.levels)
        tables["spurious_links"] = _by_level(level.spurious_links(top) for level in fit.levels)
    return {"memberships": _by_level(memberships), **tables}


def _block_sizes(level: Any) -> pd.DataFrame:
    sizes = np.bincount(level.blocks, minlength=level.n_blocks)
    return pd.DataFrame({"nodes": sizes, "proportion": level.proportions}).reset_index()


def _long(matrix: pd.DataFrame, row: str, column: str) -> pd.DataFrame:
    return matrix.rename_axis(index=row, columns=column).stack().rename("estimate").reset_index()


def _by_level(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(dict(enumerate(tables)), names=["level", None])
    return stacked.reset_index("level").reset_index(drop=True)
