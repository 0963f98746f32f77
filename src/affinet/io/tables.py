"""Every input file becomes a table of text, without blank rows or stray spaces."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from affinet.data.headings import plain
from affinet.data.labels import show
from affinet.errors import InputError

Note = Callable[[str], None]

# The rows that tell what a column holds.
SAMPLE = 1000


@dataclass(frozen=True, eq=False)
class Table:
    """The cells are ``texts[codes]``, so each distinct text is handled once. Code 0 is blank."""

    source: str
    codes: np.ndarray
    texts: pd.Index
    lines: pd.Index
    header: Sequence[str] = ()
    separator: str = ""
    comments: Sequence[str] = ()
    # What some formats state: the direction, and the labels of their one or two modes.
    directed: bool | None = None
    modes: Sequence[pd.Index] = ()

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    def column(self, at: int) -> pd.Series:
        """Labels by line number. A blank is missing, and every other text is a label."""
        codes = self.codes[:, at]
        labels = pd.Categorical.from_codes(codes - (codes == 0), self.texts, validate=False)
        return pd.Series(labels, self.lines)

    def sample(self, at: int) -> pd.Index:
        return self.texts[self.codes[:SAMPLE, at]]

    def used(self, columns: Any) -> np.ndarray:
        """For each text but the blank, whether it occurs in these columns."""
        used = np.zeros(len(self.texts), dtype=bool)
        used[self.codes[:, columns]], used[0] = True, False
        return used

    def share(self, test: Callable[[str], bool]) -> np.ndarray:
        """For each column, the share of its first filled cells that pass ``test``."""
        codes = self.codes[:SAMPLE]
        found, distinct = pd.factorize(codes.ravel())
        passes = np.array([text != "" and test(text) for text in self.texts[distinct]], bool)
        return passes[found].reshape(codes.shape).sum(axis=0) / (codes > 0).sum(axis=0).clip(1)

    def find(self, names: Collection[str]) -> list[int]:
        """The columns with one of these headings, in any case."""
        return [at for at, name in enumerate(self.header) if plain(name) in names]

    def names(self, *columns: int) -> str:
        """Columns by heading, or else by number."""
        names = [(self.header and self.header[at]) or at + 1 for at in columns[:12]]
        return ", ".join(map(show, names)) + ", ..." * (len(columns) > 12)

    def error(self, row: Any, at: int | None, problem: str) -> InputError:
        column = "" if at is None else f", column {self.names(at)}"
        return InputError(f"{self.source}, {self.lines.name} {self.lines[row]}{column}: {problem}")

    def where(self, rows: Any) -> "Table":
        return replace(self, codes=self.codes[rows], lines=self.lines[rows])


def as_table(source: str, codes: np.ndarray, texts: Iterable[str], line: int, **more: Any) -> Table:
    """The cells ``texts[codes]``, whose first row is on ``line``."""
    recoded, distinct = pd.factorize(np.array(["", *map(clean, texts)], dtype=object))
    codes = recoded[1:].astype(np.int32)[codes]
    rows, columns = codes.any(axis=1), codes.any(axis=0) | ("header" in more)
    if not columns.any():
        raise InputError(f"{source} is empty.")
    lines = pd.RangeIndex(line, line + len(codes), name="edge" if "header" in more else "line")
    codes = codes if columns.all() else codes[:, columns]
    table = Table(source, codes, pd.Index(distinct, dtype=object), lines, **more)
    return table if rows.all() else table.where(rows)


def count_titles(rows: Sequence[Sequence[str]]) -> int:
    """How many rows above a table are blank, or fill just one cell."""
    filled = [[at for at, cell in enumerate(row) if cell.strip()] for row in rows]
    # Beside an empty corner, a single cell is the heading of the second of two columns.
    columns = sorted({at for cells in filled for at in cells})
    second = columns[1:] if len(columns) == 2 else None
    tabular = [len(cells) > 1 or cells == second for cells in filled]
    if not any(tabular) or 2 * sum(tabular) + 5 < sum(map(bool, filled)):
        tabular = [*map(bool, filled), True]
    return tabular.index(True)


def clean(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.strip()
    # The same accent can be stored in two ways, and line ends in three.
    text = unicodedata.normalize("NFC", re.sub("[\u200b\ufeff\x1a]", "", text)).replace("\xa0", " ")
    return "\n".join(text.strip().splitlines())
