"""Tables that are matrices, with labels along the top and down the side."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from affinet.data.headings import LABEL_HEADINGS, PEOPLE, Ends, plain
from affinet.data.labels import as_index, show
from affinet.data.matrices import Kind, first_invalid
from affinet.errors import InputError
from affinet.io.tables import BLANK, TOTAL, Note, Table
from affinet.io.values import numbers, parse


def without_row_numbers(table: Table) -> Table:
    """R and pandas number the rows of a frame that keeps its labels in a column."""
    if len(table.header) < 3 or not table.has_row_numbers():
        return table
    labels = table.sample(1)
    headed = plain(table.header[1]) in LABEL_HEADINGS | PEOPLE
    values = set(map(parse, labels))
    worded = len(labels) > 1 and None in values and values.isdisjoint((0, 1))
    if not (headed or worded) or len(set(labels)) < len(table.sample(0)):
        return table
    return replace(table, header=table.header[1:], codes=table.codes[:, 1:], skipped=1)


def is_square(table: Table) -> bool:
    """Whether the headings name the rows, or there is a row of numbers for each heading."""
    n_rows, width = table.codes.shape
    shared = set(table.header[1:]) & set(table.texts[table.codes[: width + 1, 0]])
    if 2 * len(shared) > width - 1 and (width > 3 or n_rows == width - 1):
        return all(parse(text) is not None for text in table.sample(1)[2:6])
    return (
        width > 3 and n_rows == width and all(parse(text) is not None for text in table.sample(0))
    )


def matrix_frame(
    table: Table, ends: Ends, kind: Kind, blank: str | None, note: Note, square: bool = False
) -> pd.DataFrame:
    """The checked values, with NaN for unobserved. A ``square`` matrix is a network's."""
    if not len(table.lines):
        raise InputError(f"{table.source} has headings but no rows. Add the data.")
    table.refuse_short_rows(len(table.header) - 1)
    rows, first = _row_labels(table, square)
    columns = as_index(table.header[first:])
    _refuse_doubtful_headings(table, columns, kind)
    # The cells that count: a network's diagonal is ignored, whatever it holds.
    counted = np.ones((len(rows), len(columns)), dtype=bool)
    if square:
        columns = _as_row_labels(columns, rows, table)
        counted[rows.get_indexer(columns), np.arange(len(columns))] = False
        table = _without_marks(table, first, ~counted)

    positions = range(first, len(table.header))
    as_list = f"If this is a list of pairs, head its columns {ends.example}."
    values = numbers(
        table, positions, f"Write a number or NA. {as_list}", kind not in ("poisson", "weighted")
    )
    empty = counted & (table.codes[:, first:] == BLANK)
    if kind == "affiliation" or blank == "zero":
        values[empty] = 0
    # pandas leaves missing values empty, but people who write no zeros leave those empty.
    elif blank is None and empty.any() and not (counted & (values == 0)).any():
        row, column = divmod(int(empty.argmax()), len(columns))
        raise InputError(
            f"{table.cell(row, first + column)}: an empty cell could mean 0 or unobserved. "
            "Say which with --blank zero or --blank missing."
        )
    checked = np.where(counted, values, 0)
    fault = first_invalid(checked.ravel(), kind)
    if not fault and kind == "affiliation" and values.max() > 1:
        fault = int(values.argmax()), f"{values.max():g} is above 1. Write 1, 0 or a share."
    if fault:
        row, column = divmod(fault[0], len(columns))
        raise InputError(f"{table.cell(row, first + column)} (row {show(rows[row])}): {fault[1]}")

    unknown = int(np.isnan(checked).sum())
    gaps = f", with {unknown:,} cells unobserved" if unknown else ""
    note(f"{table.source}: a matrix of {len(rows):,} × {len(columns):,}{gaps}.")
    frame = pd.DataFrame(values, rows, columns)
    frame.attrs = {"source": table.source, "layout": "matrix"}
    return frame


def label_column(table: Table, position: int) -> pd.Index:
    """A column in which every row has a label of its own."""
    codes = table.codes[:, position]
    if (blank := codes == BLANK).any():
        raise InputError(
            f"{table.cell(int(blank.argmax()), position)}: the label is missing. Add it."
        )
    if (again := pd.Index(codes).duplicated()).any():
        code = codes[again.argmax()]
        raise InputError(
            f"{table.source}, line {table.lines[again.argmax()]}: the label "
            f"{show(table.texts[code])} is a duplicate of line "
            f"{table.lines[(codes == code).argmax()]}. Rename or remove one."
        )
    return as_index(table.texts[codes].tolist())


def _row_labels(table: Table, square: bool) -> tuple[pd.Index, int]:
    """The labels, and the first column of values."""
    headed = plain(table.header[0]) in ("", *LABEL_HEADINGS)
    if not headed and all(parse(text) in (0, 1) for text in table.header[1:]):
        raise InputError(
            f"{table.source}, line {table.header_line}: the matrix has no labels. "
            "It needs a first row and a first column of them."
        )
    n_rows, width = table.codes.shape
    side = table.sample(0)
    if (
        square
        and n_rows == width
        and table.header[0]
        and not set(side) >= set(table.header[1:1000])
    ):
        return as_index(table.header), 0
    if (n_rows > 2 or not headed) and side and all(parse(text) in (0, 1) for text in side):
        raise InputError(
            f"{table.source}, column {show(table.header[0])} holds values where the rows' labels "
            "should be. Add a first column of labels."
        )
    return label_column(table, 0), 1


def _refuse_doubtful_headings(table: Table, columns: pd.Index, kind: Kind) -> None:
    where = f"{table.source}, line {table.header_line}"
    if TOTAL.fullmatch(columns[-1]):
        raise InputError(
            f"{where}: {show(columns[-1])} looks like a total. "
            "Delete the column, or move it left if it is data."
        )
    if kind == "attendance" and plain(table.header[0]) in ("event", "events"):
        raise InputError(
            f"{where}: the rows are headed {show(table.header[0])}, but must be the actors. "
            "Transpose the matrix, or head them 'actor' if they are."
        )
    if not columns.is_unique:
        raise InputError(
            f"{where}: the label {show(columns[columns.duplicated().argmax()])} is a duplicate. "
            "Rename or remove one."
        )


def _as_row_labels(columns: pd.Index, rows: pd.Index, table: Table) -> pd.Index:
    """A network's column labels, which must be its row labels in some order."""
    if len(columns) == len(rows) and all(map(_is_r_name, columns, rows)):
        return rows
    for labels, others, side in (columns, rows, "row"), (rows, columns, "column"):
        if (strangers := labels[~labels.isin(others)]).size:
            line = table.header_line if side == "row" else table.lines[rows == strangers[0]][0]
            raise InputError(
                f"{table.source}, line {line}: {show(strangers[0])} has no {side}. A matrix needs "
                "the same labels on both sides. If this is a list of ties, head it from,to."
            )
    return columns


def _is_r_name(heading: str, label: str) -> bool:
    """R heads unnamed columns V1, V2, ..., and writes 007 as X007 and Ann Lee as Ann.Lee."""
    dotted = re.sub(r"\W", ".", label)
    return heading in (label, dotted, f"X{dotted}", f"V{label}") or (heading, label) == (
        "NA.",
        "NA",
    )


def _without_marks(table: Table, first: int, diagonal: np.ndarray) -> Table:
    """People strike out the diagonal with a dash or an x."""
    codes = table.codes.copy()
    cells = codes[:, first:]
    marked = [parse(text) is None for text in table.texts[cells[diagonal]]]
    cells[diagonal] = np.where(marked, BLANK, cells[diagonal])
    return replace(table, codes=codes)
