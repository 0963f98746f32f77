"""From rows of performance.csv to a table: what goes down, what goes across, and the notes."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from affinet.study.exhibit import PHRASES, TIME, Exhibit, Row
from affinet.study.performance import TROUBLES
from affinet.study.typeset.table import Cell, Table, decimals, rounded

# Each count's heading, where it is the same along a row, and otherwise its mark in the cells.
COUNTS = {
    "failed": ("Failed", "†"),
    "unconverged": ("Not converged", "‡"),
    "warned": ("Warned", "§"),
    "replicates": ("Scored", "*"),
}

# A row's place along each dimension: what to sort it by, and its label.
Key = tuple[tuple[Any, str], ...]


def lay_out(exhibit: Exhibit, rows: list[Row]) -> Table:
    across = exhibit.settings["columns"]
    factors = [factor for factor in exhibit.levels if factor not in exhibit.held]
    parameters = sorted({row["parameter"] for row in rows} - {""})
    dimensions = [*factors, *["parameter"] * (len(parameters) > 1), "method", "measure"]
    across = [name for name in across if name in dimensions] or ["measure"]
    down = [name for name in dimensions if name not in across]
    place = _Places(exhibit)
    grid: dict[Key, dict[Key, Row]] = defaultdict(dict)
    for row in rows:
        grid[place(row, down)][place(row, across)] = row
    lines, columns = sorted(grid), sorted({column for line in grid.values() for column in line})

    replicates = exhibit.design.replicates
    present = [kind for kind in COUNTS if any(_count(row, kind, replicates) for row in rows)]
    listed = [
        kind
        for kind in present
        if all(len({row[kind] for row in line.values()}) == 1 for line in grid.values())
    ]
    marked = [kind for kind in present if kind not in listed]
    cell = functools.partial(_cell, exhibit, _decimals(exhibit, rows), marked)
    body = []
    for line in lines:
        first = next(iter(grid[line].values()))
        counts = [Cell(first[kind]) for kind in listed]
        cells = [cell(grid[line][c]) if c in grid[line] else Cell() for c in columns]
        body.append((tuple(text for _, text in line), cells + counts))

    headings = [tuple(text for _, text in column) for column in columns]
    headings += [("",) * (len(across) - 1) + (COUNTS[kind][0],) for kind in listed]
    # What is the same in every row is named once, in the note.
    same = [
        i
        for i, name in enumerate(down)
        if name not in factors and len({line[i] for line in lines}) == 1 < len(lines)
    ]
    subjects = [
        *map(exhibit.labels, parameters if len(parameters) == 1 else []),
        *(lines[0][i][1] for i in same),
        exhibit.labels.point(exhibit.held),
    ]
    kept = [i for i in range(len(down)) if i not in same]
    return Table(
        exhibit.settings["caption"],
        [exhibit.labels(down[i]) for i in kept],
        headings,
        [(tuple(labels[i] for i in kept), cells) for labels, cells in body],
        _note(exhibit, "; ".join(filter(None, subjects)), present, marked),
    )


class _Places:
    def __init__(self, exhibit: Exhibit) -> None:
        self._exhibit, self._labels = exhibit, exhibit.labels
        self._ranks = {
            name: {level: rank for rank, level in enumerate(levels)}
            for name, levels in (exhibit.levels | {"method": exhibit.methods}).items()
        }

    def __call__(self, row: Row, dimensions: list[str]) -> Key:
        return tuple(self._along(row, dimension) for dimension in dimensions)

    def _along(self, row: Row, dimension: str) -> tuple[Any, str]:
        value, labels = row[dimension], self._labels
        if dimension == "parameter":
            return _natural(value), labels(value)
        if dimension == "measure":
            statistic = _statistic(row)
            patterns = self._exhibit.measures
            rank = next(i for i, pattern in enumerate(patterns) if fnmatchcase(value, pattern))
            # bias_a and bias_b share a column, even if each is listed by name.
            rank = self._ranks.setdefault("measure", {}).setdefault(statistic, rank)
            unit = " (%)" if _scale(self._exhibit, row) == 100 else ""
            return (rank, _natural(statistic)), labels(statistic) + unit
        rank = self._ranks[dimension][value]
        if dimension == "method":
            return (rank, row["baseline"]), labels.subject(value, row["baseline"])
        if dimension in self._exhibit.settings["columns"]:
            return rank, labels.point({dimension: value})
        return rank, labels.level(value)


def _natural(name: str) -> tuple[Any, ...]:
    """So that beta_10 follows beta_9."""
    return tuple(int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name)))


def _count(row: Row, kind: str, replicates: int) -> int:
    """``replicates`` counts as 0 unless some fits that did not fail lack the measure."""
    if kind != "replicates":
        return int(row[kind])
    is_whole = int(row["replicates"]) + int(row["failed"]) >= replicates
    return 0 if is_whole else int(row["replicates"])


def _scale(exhibit: Exhibit, row: Row) -> int:
    patterns = exhibit.settings["percent"]
    return 100 if any(fnmatchcase(row["measure"], pattern) for pattern in patterns) else 1


def _numbers(exhibit: Exhibit, row: Row) -> list[float | None]:
    scale = _scale(exhibit, row)
    return [scale * float(row[key]) if row[key] else None for key in ("estimate", "mcse")]


def _decimals(exhibit: Exhibit, rows: Iterable[Row]) -> dict[str, int]:
    """A measure keeps its decimals throughout, and so does a statistic over like parameters."""
    numbers, statistics = defaultdict(list), defaultdict(set)
    for row in rows:
        numbers[row["measure"]].append(_numbers(exhibit, row))
        statistics[_statistic(row)].add(row["measure"])
    places = {
        measure: decimals(*(filter(None, column) for column in zip(*pairs, strict=True)))
        for measure, pairs in numbers.items()
    }
    for measures in statistics.values():
        shared = sum(places[measure] for measure in measures) // len(measures)
        places |= {measure: shared for measure in measures if places[measure] <= shared + 1}
    return places


def _statistic(row: Row) -> str:
    return row["measure"].removesuffix(row["parameter"])


def _cell(exhibit: Exhibit, places: dict[str, int], marked: list[str], row: Row) -> Cell:
    counts = {kind: _count(row, kind, exhibit.design.replicates) for kind in marked}
    marks = (f"{COUNTS[kind][1]}{count}" for kind, count in counts.items() if count)
    value, error = _numbers(exhibit, row)
    # Methods' times lie orders of magnitude apart, so each has its own decimals.
    is_time = row["measure"] == TIME
    digits = decimals([value or 0], [error or 0]) if is_time else places[row["measure"]]
    cell = rounded(value, error, digits)
    return cell._replace(mark="" if row["measure"] in TROUBLES else " ".join(marks))


def _note(exhibit: Exhibit, subject: str, present: list[str], marked: list[str]) -> str:
    sentences = [
        subject and f"Shown: {subject}.",
        f"Monte Carlo standard errors in brackets; {exhibit.design.replicates:,} replicates.",
        exhibit.left_out + "." if "failed" in present else "No fit failed.",
        "Scored counts the fits that have the measure."
        * ("replicates" in set(present) - set(marked)),
    ]
    meanings = PHRASES | {"replicates": "have the measure"}
    sentences += [f"{COUNTS[kind][1]} counts the fits that {meanings[kind]}." for kind in marked]
    return " ".join(filter(None, sentences))
