"""Tables that a spreadsheet can open without running or rewriting a label."""

import re
from pathlib import Path

import pandas as pd

# Workbooks are slow to write, and nobody scrolls through more.
MOST_WORKBOOK_ROWS = 20_000

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNED_NUMBER = re.compile(r"-\d+(\.\d+)?")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """UTF-8 CSV, with an apostrophe before any text that would start a formula."""
    texts = {
        name: list(map(_inert, column.tolist()))
        for name, column in table.items()
        if pd.api.types.is_string_dtype(column.dtype)
    }
    table.assign(**texts).to_csv(path, index=False, lineterminator="\n")


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    """One sheet with labels as text cells. Opening a CSV file would turn 007 into 7."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(path.stem)
    sheet.freeze_panes = "A2"

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, as_xml_text(value))
        cell.data_type = "s"
        return cell

    for row in [table.columns, *table.itertuples(index=False)]:
        sheet.append(list(map(as_cell, row)))
    workbook.save(path)


def as_xml_text(text: str) -> str:
    """XML cannot hold control characters."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def _inert(value: object) -> object:
    is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula and not _SIGNED_NUMBER.fullmatch(str(value)) else value
