"""A file as a clean table of text: headings above, no blank rows and no stray spaces."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from affinet.data.headings import plain
from affinet.data.labels import show
from affinet.errors import InputError
from affinet.io import cells as raw
from affinet.io.paths import split_sheet

Note = Callable[[str], None]

BLANK = 0

_INVISIBLE = re.compile("[\u200b\ufeff\x1a]")
TOTAL = re.compile(r"(grand |row |column )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    """The cells are ``texts[codes]``, and the text of the code ``BLANK`` is empty."""

    source: str
    header: list[str]
    header_line: int
    codes: np.ndarray
    texts: pd.Index
    lines: pd.Index
    separator: str
    encoding: str | None
    # Columns of the file that were dropped from the left.
    skipped: int = 0

    def column(self, position: int) -> pd.Series:
        """Labels by line number. A blank is missing, and every other text is a label."""
        codes = self.codes[:, position]
        labels = pd.Categorical.from_codes(codes - (codes == BLANK), self.texts, validate=False)
        return pd.Series(labels, self.lines)

    def sample(self, position: int) -> list[str]:
        """The first texts in a column, enough to tell what it holds."""
        return [text for text in self.texts[self.codes[:1000, position]] if text]

    def find(self, names: Collection[str]) -> int | None:
        """The first column with one of these headings, in any case."""
        return next((at for at, name in enumerate(self.header) if plain(name) in names), None)

    def cell(self, row: int, position: int) -> str:
        """Names a cell in a message."""
        name = show(self.header[position]) if self.header[position] else self.skipped + position + 1
        return f"{self.source}, line {self.lines[row]}, column {name}"

    def where(self, rows: np.ndarray | pd.Series) -> "Table":
        return replace(self, codes=self.codes[np.asarray(rows)], lines=self.lines[np.asarray(rows)])

    def has_row_numbers(self) -> bool:
        """Whether the first column is the unheaded count that R and pandas add."""
        unheaded = re.fullmatch(r"|X|Unnamed: 0|\.\.\.1", self.header[0])
        return bool(unheaded) and all(map(str.isdigit, self.sample(0)))

    def refuse_short_rows(self, last: int) -> None:
        """A row that stops before column ``last`` is cut off, rather than blank there."""
        if not self.separator or not (suspects := self.lines[self.codes[:, last] == BLANK]).size:
            return
        width = self.skipped + last + 1
        if line := raw.first_short_line(
            self.source, self.encoding, self.separator, suspects, width
        ):
            raise InputError(
                f"{self.source}, line {line}: the row has fewer than {width} cells. "
                "Complete or delete it."
            )


def read_table(name: str | PathLike[str], encoding: str | None, note: Note) -> Table:
    """Read a CSV, TSV or xlsx file. ``book.xlsx#Sheet`` names a sheet."""
    source = str(name)
    cells = _read_cells(*split_sheet(source), encoding)
    if cells.header_line > 1:
        note(f"{source}: the headings are taken from line {cells.header_line}.")
    recoded, texts = pd.factorize(np.array(["", *map(_clean, cells.texts)], dtype=object))
    codes = recoded[1:].astype(np.int32)[cells.codes]
    header = [_clean(text) for text in cells.header]
    lines = pd.RangeIndex(len(codes), name="line") + cells.header_line + 1

    filled = codes != BLANK
    if not (rows := filled.any(axis=1)).all():
        codes, lines, filled = codes[rows], lines[rows], filled[rows]
    # R's write.table leaves out the corner above the row labels.
    if len(header) + 1 == codes.shape[1] and filled[:, -1].all() and len(codes) > 1:
        header.insert(0, "")
    header += [""] * (codes.shape[1] - len(header))
    if not (columns := filled.any(axis=0) | np.array(list(map(bool, header)))).all():
        codes, header = codes[:, columns], [header[at] for at in np.flatnonzero(columns)]
    if "" in header[1:]:
        stray = codes[:, header.index("", 1)] != BLANK
        raise raw.too_many_cells(source, lines[stray.argmax()])
    table = Table(
        source,
        header,
        cells.header_line,
        codes,
        pd.Index(texts),
        lines,
        cells.separator,
        encoding,
    )
    _refuse_what_is_not_data(table)
    return table


def _read_cells(path: Path, sheet: str | None, encoding: str | None) -> raw.Cells:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".sav", ".dta", ".rds", ".rdata", ".rda", ".gz"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as CSV or xlsx.")
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Check the name and the folder.")
        if suffix in (".xlsx", ".xlsm"):
            return raw.workbook_cells(path, sheet)
        return raw.delimited_cells(path, encoding)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _clean(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.strip()
    # The same accent can be stored in two ways, and line ends in three.
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return "\n".join(text.strip().splitlines())


def _refuse_what_is_not_data(table: Table) -> None:
    """Totals, footnotes and runaway quotes would otherwise become nodes."""
    if not len(table.lines):
        return
    last, line = table.texts[table.codes[-1]], table.lines[-1]
    set_apart = len(table.lines) > 1 and line - table.lines[-2] > 1 and " " in last[0]
    if TOTAL.fullmatch(last[0]) or (not any(last[1:]) and (set_apart or last[0][:2] == "# ")):
        raise InputError(
            f"{table.source}, line {line}: {show(last[0])} looks like a total or a footnote. "
            "Delete the line, or move it up if it is data."
        )
    runaway = [
        code
        for code, text in enumerate(table.texts.tolist())
        if "\n" in text
        and table.separator
        and all(table.separator in part for part in text.split("\n")[:-1])
    ]
    if runaway and (rows := np.isin(table.codes[:, :2], runaway).any(axis=1)).any():
        raise InputError(
            f"{table.source}, line {table.lines[rows.argmax()]}: a quotation mark swallows the "
            "lines after it. Close or remove it."
        )
