"""A table as plain text, ready for any markup, and how its numbers are rounded."""

import itertools
import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# As wide as a digit and as a point. They keep decimal points in line.
FIGURE_SPACE, PUNCTUATION_SPACE = "\u2007", "\u2008"
MOST_DECIMALS, LARGEST_FIXED = 10, 1e9


class Cell(NamedTuple):
    value: str = ""
    error: str = ""
    mark: str = ""


@dataclass(frozen=True)
class Table:
    """``stubs`` head the columns of labels. Each other column has its headings from the top."""

    caption: str
    stubs: list[str]
    headings: list[tuple[str, ...]]
    rows: Sequence[tuple[tuple[str, ...], list[Cell]]]
    note: str = ""

    @property
    def header(self) -> list[list[tuple[str, int]]]:
        """Each line of headings, as their texts and the number of columns that each spans."""
        return [
            [
                (above[-1], len(list(run)))
                for above, run in itertools.groupby(h[: line + 1] for h in self.headings)
            ]
            for line in range(len(self.headings[0]))
        ]

    @property
    def body(self) -> Iterator[tuple[bool, list[str], list[Cell]]]:
        """Whether a row starts a group, its labels but those of the row above, and its cells."""
        columns = (_aligned(column) for column in zip(*(c for _, c in self.rows), strict=True))
        above: tuple[str, ...] = ()
        has_groups = len({labels[:1] for labels, _ in self.rows}) < len(self.rows)
        for (labels, _), *cells in zip(self.rows, *columns, strict=True):
            shown = [
                "" if labels[: i + 1] == above[: i + 1] else text for i, text in enumerate(labels)
            ]
            yield has_groups and bool(above) and labels[0] != above[0], shown, cells
            above = labels


def decimals(estimates: Iterable[float], errors: Iterable[float]) -> int:
    """Enough for the median error to be from 3 to 29 units of the last place.

    Without errors, the largest estimate gets three digits.
    """
    positive = [error for error in errors if 0 < error < math.inf]
    largest = max((abs(value) for value in estimates if math.isfinite(value)), default=0) or 1
    unit = statistics.median(positive) / 2.95 if positive else largest / 100
    return min(max(math.ceil(-math.log10(unit)), 0), MOST_DECIMALS)


def rounded(value: float | None, error: float | None, places: int) -> Cell:
    """An error too small for the last place is not shown as 0."""
    if value is None:
        return Cell("–")
    if error is None:
        return Cell(_fixed(value, places))
    unit = 10.0**-places
    shown = f"<{_fixed(unit, places)}" if 0 < error <= unit / 2 else _fixed(error, places)
    return Cell(_fixed(value, places), f"({shown})")


def _fixed(value: float, places: int) -> str:
    text = f"{value:z.{places}f}" if abs(value) < LARGEST_FIXED else f"{value:.2e}"
    return text.replace("-", "−")


def _aligned(column: tuple[Cell, ...]) -> list[Cell]:
    places = [len(cell.value.partition(".")[2]) for cell in column]
    most = max(places)
    return [
        cell._replace(
            value=cell.value + PUNCTUATION_SPACE * (not own) + FIGURE_SPACE * (most - own)
        )
        if own < most and cell.value[-1:].isdigit()
        else cell
        for cell, own in zip(column, places, strict=True)
    ]
