"""The text cells of a CSV, TSV or xlsx file, before anything is made of them."""

import csv
import itertools
import re
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from affinet.errors import InputError

# Reading takes about 40 bytes a cell.
MOST_CELLS = 300_000_000

_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 200
# Cells parse ten times faster as fixed-width bytes. A column that overflows is parsed again.
_CELL_TYPES = ("S8", "S24", "S64", "O")


@dataclass(frozen=True, eq=False)
class Cells:
    """``texts[codes]`` are the rows below the header, so each distinct text is handled once."""

    header: list[str]
    header_line: int
    codes: np.ndarray
    texts: np.ndarray
    separator: str = ""


def delimited_cells(path: Path, encoding: str | None) -> Cells:
    """Read a text file whose cells are separated by commas, semicolons, tabs or bars."""
    encoding = encoding or "utf-8-sig"
    try:
        with path.open(encoding=encoding, newline="") as file:
            sample = list(itertools.islice(file, _SAMPLE_LINES))
        if any("\0" in line for line in sample):
            raise UnicodeError
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(sample, candidate))
        rows = _rows(sample, separator)
        header_line = _header_line(rows, str(path))
        width = max(map(len, rows[header_line - 1 :]))
        if path.stat().st_size * sum(map(len, rows)) > MOST_CELLS * sum(map(len, sample)):
            raise InputError(
                f"{path} has over {MOST_CELLS:,} cells, too many to read. "
                "List only the pairs that are present, or give the library a sparse array."
            )
        codes, texts = _body(path, encoding, separator, header_line, width)
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig').upper()} text. Save it as CSV UTF-8 or "
            "xlsx, or name its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from None
    except (csv.Error, pd.errors.ParserError) as error:
        if long := re.search(r"in line (\d+), saw", str(error)):
            raise too_many_cells(str(path), header_line + int(long[1])) from None
        raise InputError(f"{path}: a quotation mark is never closed. Close or remove it.") from None
    return Cells(rows[header_line - 1], header_line, codes, texts, separator)


def workbook_cells(path: Path, sheet: str | None) -> Cells:
    """Read the named sheet, or the only one that holds anything."""
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            names = [each.title for each in workbook.worksheets]
            sheets = {
                each.title: rows
                for each in workbook.worksheets
                if (each.title == sheet if sheet else each.sheet_state == "visible")
                and any(map(any, rows := _sheet_rows(each)))
            }
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise InputError(f"{path} is not a readable workbook. Save it again as xlsx.") from None
    if len(sheets) != 1:
        problem = "several sheets hold data" if sheets else f"found no data in {sheet or 'it'}"
        example = next(iter(sheets), names[0] if names else "Sheet1")
        raise InputError(
            f"{path}: {problem}. Name one of {names} after a #, as in {path.name}#{example}."
        )
    (rows,) = sheets.values()
    header_line, width = _header_line(rows, str(path)), max(map(len, rows))
    header, *body = (row + [""] * (width - len(row)) for row in rows[header_line - 1 :])
    codes, texts = pd.factorize(np.array(body, dtype=object).ravel())
    return Cells(header, header_line, codes.reshape(len(body), width), texts)


def first_short_line(
    path: str, encoding: str | None, separator: str, lines: Any, width: int
) -> int:
    """The first of ``lines`` that ends before ``width`` cells, or 0. Parsing pads such rows."""
    suspects = set(lines)
    with Path(path).open(encoding=encoding or "utf-8-sig", newline="") as file:
        rows = enumerate(csv.reader(file, delimiter=separator, skipinitialspace=True), start=1)
        return next((line for line, row in rows if line in suspects and len(row) < width), 0)


def too_many_cells(source: str, line: int) -> InputError:
    return InputError(
        f"{source}, line {line}: there is a cell with no heading above it. "
        "Head or delete its column, or put quotes around a label that holds the separator."
    )


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _regularity(lines: list[str], separator: str) -> float:
    """How many rows the separator splits alike. A comma is assumed where none splits any."""
    try:
        widths = Counter(len(row) for row in _rows(lines, separator) if row)
    except csv.Error:
        return -1
    alike = max((count for width, count in widths.items() if width > 1), default=0)
    if alike > widths[1]:
        return alike
    return 0.5 if separator == "," else 0


def _header_line(rows: list[list[str]], source: str) -> int:
    """The first line that is not blank, a title, a comment or Excel's ``sep=`` hint."""
    filled = {
        line: cells
        for line, row in enumerate(rows[:_SAMPLE_LINES], start=1)
        if (cells := [column for column, cell in enumerate(row) if cell.strip()])
    }
    if not filled:
        raise InputError(f"{source} is empty. It needs a row of headings, then the data.")
    margin = min(cells[0] for cells in filled.values())
    tabular = [line for line, cells in filled.items() if cells != [margin]]
    if 2 * len(tabular) < len(filled) and len(filled) > 5:
        tabular = []
    for line in tabular or filled:
        if not re.match(r"\s*(# |sep=)", rows[line - 1][0]):
            return line
    return min(filled)


def _body(
    path: Path, encoding: str, separator: str, header_line: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    texts: list[str] = []
    pending = np.arange(width)
    for cell_type in _CELL_TYPES:
        with path.open(encoding=encoding, newline="") as file:
            above = csv.reader(file, delimiter=separator, skipinitialspace=True)
            list(itertools.islice(above, header_line))
            frame = pd.read_csv(
                file,
                sep=separator,
                names=range(width),
                usecols=None if len(pending) == width else pending,
                dtype=cell_type,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        cells = np.stack([column.to_numpy(cell_type) for _, column in frame.items()])
        del frame
        if cell_type == _CELL_TYPES[0]:
            codes = np.empty(cells.shape, dtype=np.int32)
        whole: Any = np.ones(len(cells), dtype=bool)
        if cell_type != "O":
            whole = ~cells.view(np.uint8)[:, cells.itemsize - 1 :: cells.itemsize].any(axis=1)
        found, distinct = _factorize((cells if whole.all() else cells[whole]).ravel())
        found += len(texts)
        codes[pending[whole]] = found.reshape(whole.sum(), cells.shape[1])
        texts += distinct
        if not (pending := pending[~whole]).size:
            break
    return codes.T, np.array(texts, dtype=object)


def _factorize(cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Number the distinct cells. Bytes are compared as integers, eight at a time."""
    if cells.dtype == object or not cells.size:
        codes, texts = pd.factorize(cells.astype(object))
        return codes, texts.tolist()
    first, *others = cells.view(np.uint64).reshape(len(cells), -1).T
    codes, distinct = pd.factorize(first)
    examples = distinct.view("S8")
    for word in filter(np.any, others):
        endings, choices = pd.factorize(word)
        codes, distinct = pd.factorize(codes * len(choices) + endings)
        examples = np.empty(len(distinct), dtype=cells.dtype)
        examples[codes] = cells
    return codes, [text.decode() for text in examples.tolist()]


def _sheet_rows(sheet: Any) -> list[list[str]]:
    # Some programs record a wrong size for the sheet.
    sheet.reset_dimensions()
    rows = [[_as_shown(cell) for cell in row] for row in sheet.iter_rows()]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    return rows


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and value % 1 == 0:
        # The format 000 is how a spreadsheet shows 7 as 007.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value)
