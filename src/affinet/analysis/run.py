"""Read, fit, and write the results."""

import math
import os
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import affinet
from affinet.analysis.command import Command
from affinet.analysis.options import check, input_files
from affinet.analysis.outcome import Outcome, Progress
from affinet.errors import spelling
from affinet.io import folder, spreadsheets
from affinet.io.tables import Note

_ALWAYS_WRITTEN = (folder.SUMMARY, "summary.txt", "memberships.csv", "fit.zip")
# Nodes and ties that NetworkX writes in about half a second.
_SMALL_GRAPH = 20_000


def analyse(
    options: Mapping[str, Any],
    out: str | PathLike[str],
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> str:
    """Fit the files that ``options`` name, write the results to ``out``, and return a summary.

    The options are the command line's, as docs/cli.md lists them.
    """
    command, out = check(options), Path(out)
    folder.refuse_clashes(out, _ALWAYS_WRITTEN)
    notes: list[str] = []
    # Hashed first, since a file may be edited during a long fit. The readers report absent ones.
    inputs = [
        {"path": name, "sha256": folder.sha256(Path(name))}
        for name in input_files(options)
        if os.access(name, os.R_OK) and Path(name).is_file()
    ]
    with spelling(command.as_key), folder.staging(out) as drafts:
        outcome = command.analyse(notes.append, threads, progress)
        _write_tables(outcome, drafts)
        outcome.fit.save(drafts / "fit.zip")
        if command.graphml or (command.graphml is None and outcome.fit.graph_size <= _SMALL_GRAPH):
            outcome.fit.write_graphml(drafts / "network.graphml")
        if command.figures:
            _write_figures(outcome, drafts / "figures", notes.append)
        text = "\n".join([*notes, "", repr(outcome.fit)])
        (drafts / "summary.txt").write_text(f"{text}\n", "utf-8", "backslashreplace")
        folder.publish(drafts, out, _summary(command, inputs, outcome, notes))
    return text


def _write_tables(outcome: Outcome, drafts: Path) -> None:
    for name, table in outcome.tables.items():
        spreadsheets.write_csv(table, drafts / f"{name}.csv")
    if len(memberships := outcome.tables["memberships"]) <= spreadsheets.MOST_WORKBOOK_ROWS:
        spreadsheets.write_workbook(memberships, drafts / "memberships.xlsx")


def _write_figures(outcome: Outcome, figures: Path, note: Note) -> None:
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        affinet.plots.save_figures(outcome.fit, figures, **outcome.figures)
    # matplotlib warns once for each letter that its font lacks.
    lacking = "The font lacks some letters of the labels. Set font.family in a matplotlibrc file."
    messages = (str(warning.message) for warning in caught if warning.category is UserWarning)
    for message in dict.fromkeys(lacking if "Glyph" in text else text for text in messages):
        note(f"Check the figures: {message}")


def _summary(
    command: Command, inputs: list[Any], outcome: Outcome, notes: list[str]
) -> dict[str, Any]:
    settings = command.given | outcome.settings
    settings.pop("seed", None)
    summary = {
        "version": affinet.__version__,
        "model": command.model,
        "seed": command.seed,
        "settings": settings,
        "inputs": inputs,
        "notes": notes,
        "data": outcome.data,
        "results": outcome.results,
    }
    return _as_json(summary)


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_as_json, value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, PathLike) else value
