"""Tables that are matrices, with labels along the top and down the side."""

from dataclasses import replace

import numpy as np
import pandas as pd

from affinet.data.headings import ATTENDANCES, LABELS, TIES, Ends, as_before_r, plain
from affinet.data.labels import as_index, distinct, show
from affinet.data.matrices import TWO_MODE, Kind, first_invalid
from affinet.data.settings import Reading
from affinet.errors import InputError, argument
from affinet.io.layout import TOTAL
from affinet.io.tables import Note, Table
from affinet.io.values import is_mark, is_number, numbers


def matrix_frame(
    table: Table, ends: Ends, kind: Kind | None, how: Reading, note: Note
) -> pd.DataFrame:
    """The checked values, with NaN for unobserved."""
    if not len(table.lines):
        raise InputError(f"{table.source} has headings but no rows. Add the data.")
    rows, columns = _labels(table, ends)
    first = table.width - len(columns)
    # The cells that count: a network's diagonal is ignored, even if struck out with a dash.
    counted = np.ones((len(rows), len(columns)), dtype=bool)
    if ends is TIES:
        table, diagonal = replace(table, codes=table.codes.copy()), rows.get_indexer(columns)
        counted[diagonal, np.arange(len(columns))] = False
        cells = table.codes[:, first:]
        cells[~counted] *= np.array(list(map(is_number, table.texts[cells[~counted]])))
    codes = f", or name the marks for 1 with {argument('present')}" * (ends is ATTENDANCES)
    advice = f"Write a number or NA, or delete the column{codes}."
    values = numbers(table, range(first, table.width), advice, how)
    empty = counted & (table.codes[:, first:] == 0)
    if kind == "affiliation" or how.blank:
        values[empty] = np.nan if how.blank == "missing" else 0
    # pandas leaves missing values empty, but people who write no zeros leave those empty.
    elif empty.any() and not (counted & (values == 0)).any():
        options = f"Say which with {argument('blank', 'zero')} or {argument('blank', 'missing')}."
        row, at = np.argwhere(empty)[0]
        raise table.error(row, first + at, f"an empty cell could mean 0 or unobserved. {options}")
    checked = np.where(counted, values, 0)
    fault = first_invalid(checked.ravel(), kind)
    if not fault and kind == "affiliation" and values.max() > 1:
        fault = int(values.argmax()), f"{values.max():g} is above 1. Write 1, 0 or a share."
    if fault:
        raise table.error(fault[0] // len(columns), first + fault[0] % len(columns), fault[1])
    gaps = f", with {unknown:,} cells unobserved" if (unknown := np.isnan(checked).sum()) else ""
    note(f"{table.source}: a matrix of {len(rows):,} × {len(columns):,}{gaps}.")
    frame = pd.DataFrame(values, rows, columns)
    frame.attrs = {"source": table.source, "layout": "matrix"}
    return frame


def label_column(table: Table, at: int) -> pd.Index:
    """A column in which every row has a label of its own."""
    labels = as_index(table.texts[table.codes[:, at]].tolist())
    if (wrong := labels.duplicated() | (labels == "")).any():
        label = labels[wrong.argmax()]
        problem = f"{show(label)} is a duplicate" if label else "is missing"
        raise table.error(wrong.argmax(), at, f"the label {problem}. Give each row its own.")
    return labels


def _labels(table: Table, ends: Ends) -> tuple[pd.Index, pd.Index]:
    """Those of the rows and of the columns. A side that has none is numbered from 1."""
    header, side, first = table.header or [""] * table.width, table.sample(0), 1
    is_square = ends is TIES and len(table.lines) == table.width
    if not table.header or plain(header[0]) not in ("", *LABELS):
        is_bare = is_square and all(map(is_number, side)) and not set(side) >= set(header[1:1000])
        first -= is_bare or (all(map(is_mark, side)) and not side.is_unique)
    names = table.header[first:] or [str(at + 1) for at in range(table.width - first)]
    if TOTAL.fullmatch(names[-1]):
        raise InputError(f"{table.source}: {show(names[-1])} looks like a total. Delete it.")
    if ends is ATTENDANCES and plain(header[0]) in ("event", "events"):
        raise InputError(f"{table.source}: the rows must be actors, not events. Transpose it.")
    columns = distinct(names, table.source, "column")
    numbered = columns if is_square else pd.RangeIndex(1, len(table.lines) + 1).astype(str)
    rows = label_column(table, 0) if first else numbered
    if ends is not TIES:
        return rows, columns
    is_text = table.share(lambda text: text.strip("-–—xX*") != "" and not is_number(text))
    if (worded := np.flatnonzero(is_text[1:] > 0.5)).size:
        problem = "the column holds text. Move it first if it has the labels, or else delete it."
        raise table.error(0, worded[0] + 1, problem)
    columns = rows if len(rows) == len(names) and not table.header else as_before_r(columns, rows)
    for labels, others, lacking in (columns, rows, "row"), (rows, columns, "column"):
        if (strangers := labels[~labels.isin(others)]).size:
            raise InputError(
                f"{table.source}: {show(strangers[0])} has no {lacking}, but a network's matrix "
                f"has the same labels on both sides. {TWO_MODE}"
            )
    return rows, columns
