"""The cells of a spreadsheet."""

import re
import warnings
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import python_calamine as calamine

from affinet.errors import InputError
from affinet.io.tables import SAMPLE, Table, as_table, count_titles

MOST_BYTES = 2_000_000_000


def workbook_table(source: str, path: Path, name: str | None) -> Table:
    """The named sheet, or the only visible one that holds anything."""
    try:
        has_padding = zipfile.is_zipfile(path) and _inspect(path)
        with calamine.load_workbook(path) as book:
            names = book.sheet_names
            sheets = [
                book.get_sheet_by_name(each.name, load_merged_cells=True)
                for each in book.sheets_metadata
                if each.typ == calamine.SheetTypeEnum.WorkSheet
                if (
                    each.name == name if name else each.visible == calamine.SheetVisibleEnum.Visible
                )
            ]
        if len(sheets := [sheet for sheet in sheets if sheet.end]) == 1:
            rows = sheets[0].to_python(skip_empty_area=False, preserve_errors=True)
            cells = np.array([list(map(as_text, row)) for row in rows], dtype=object)
            if has_padding:
                _pad(cells, path, sheets[0].name)
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        OSError,
        KeyError,
        TypeError,
        ValueError,
    ) as e:
        raise InputError(f"{path} is not a readable workbook ({e}). Save it as CSV.") from None
    if len(sheets) != 1:
        problem = "several sheets hold data" if sheets else f"found no data in {name or 'it'}"
        example = f"{path.name}#{sheets[0].name if sheets else 'Sheet1'}"
        raise InputError(f"{path}: {problem}. Name one of {names} after a #, as in {example}.")
    titles = count_titles(cells[:SAMPLE].tolist())
    merges = () if path.suffix.lower() == ".ods" else sheets[0].merged_cell_ranges
    for (top, left), (bottom, right) in merges:
        if top < len(cells) and left < cells.shape[1]:
            # In the first row, only the left cell of a merged heading is meant.
            cells[top : bottom + 1, left : (right if top > titles else left) + 1] = cells[top, left]
    codes, texts = pd.factorize(cells[titles:].ravel())
    return as_table(source, codes.reshape(-1, cells.shape[1]), texts, titles + 1)


def as_text(value: Any) -> str:
    """A value as a spreadsheet shows it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.value if isinstance(value, calamine.CellError) else str(value)


def _inspect(path: Path) -> bool:
    """Refuse too large a workbook. Tell whether it has a format such as 000, which pads 7."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
            raise ValueError(f"it unpacks to over {MOST_BYTES:,} bytes")
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    return bool(re.search(b'formatCode="00+"', styles))


def _pad(cells: np.ndarray, path: Path, sheet: str) -> None:
    """calamine does not give the formats of cells."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for row in openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet].iter_rows():
            for cell in row:
                if isinstance(cell.value, int | float) and set(cell.number_format) == {"0"}:
                    at = cell.row - 1, cell.column - 1
                    cells[at] = cells[at].zfill(len(cell.number_format))
