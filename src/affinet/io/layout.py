"""Whether a table's first row is headings, and whether the table is a matrix or a list."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from affinet.data.headings import ATTENDANCES, KNOWN, LABELS, TIES, VALUES, Ends, plain, r_name
from affinet.data.labels import show
from affinet.data.settings import Reading
from affinet.errors import InputError, argument
from affinet.io.tables import SAMPLE, Table
from affinet.io.values import is_mark, is_number, parse

TOTAL = re.compile(r"(grand |row |column )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_UNLIKE_LABELS = KNOWN - {"i", "j", "n", "v1", "v2"}


def with_headings(table: Table, how: Reading, labels: Any = None) -> Table:
    """Take off the headings, if any. A table of facts about ``labels`` is no list of pairs."""
    _refuse_what_is_not_data(table, how)
    first, body = list(table.texts[table.codes[0]]), table.where(slice(1, None))
    evident, stated = _is_headed(first, body, how, labels), how.header
    # An option that may be meant for another file only settles a doubt.
    is_forced = stated is not None and labels is None and how.shared is None
    if (headed := stated if is_forced or evident is None else evident) is None:
        options = f"{argument('header', True)}, or with {argument('header', False)} that it is data"
        raise table.error(0, None, f"is {show(', '.join(first))} headings? Say so with {options}.")
    if headed:
        if "" in first[1:]:
            raise table.error(0, first.index("", 1), "the column has no heading. Add one.")
        if len(first) > 2 and len(set(first[1:])) == 1:
            start = first.index(first[1])
            first[start:] = [f"{name}{number}" for number, name in enumerate(first[start:], 1)]
        table = replace(body, header=first)
    elif table.comments and (konect := re.match(r"(a?sym|bip) \w+$", table.comments[0])):
        header = ["actor", "event"] if konect[1] == "bip" else ["source", "target"]
        header = [*header, "weight", *["time"] * table.width][: table.width]
        table = replace(table, header=header, directed={"sym": False, "asym": True}.get(konect[1]))
    elif table.comments:
        cells = [cell.strip() for cell in table.comments[-1].split(table.separator.strip() or None)]
        if len(cells) == table.width and plain(cells[0]) in KNOWN:
            table = replace(table, header=cells)
    return table


def laid_out(table: Table, ends: Ends, how: Reading) -> tuple[Table, bool]:
    """The table without row numbers, and whether it is a matrix: values where a list has labels."""
    if table.width < 2:
        raise InputError(f"{table.source} has only one column. Separate its cells by commas.")
    if table.modes or ((how.columns or how.value) and how.shared is None):
        return table, False
    header, numeric, marks = table.header, table.share(is_number) == 1, _marks(table, how)
    others = sorted({*range(1, table.width)} - {*table.find(VALUES)})
    is_marked, named = 2 * (marks[others] > 0.5).sum() > len(others), ends.named(header)
    is_network = _names_rows(header, table)
    if has_row_numbers(table) and table.width > 2:
        is_worded = not numeric[1] and marks[1] <= 0.5
        is_narrow = len(others) <= 2 + (ends is TIES) and not (is_marked or is_network)
        if named or is_worded or is_narrow or plain(header[1]) in LABELS:
            return laid_out(replace(table, header=header[1:], codes=table.codes[:, 1:]), ends, how)
    if is_network or (header and not header[0]):
        return table, True
    if named and (ends is TIES or table.width < 4 or marks[named[1]] < 1):
        return table, False
    # A square of numbers needs no labels.
    is_square = len(table.lines) == table.width > 2 and numeric.all()
    if is_square and (table.width > 5 or not any(map(parse, table.texts[table.codes.diagonal()]))):
        return table, True
    if not header or table.width == 2:
        is_one_event = header and ends is ATTENDANCES and table.sample(0).is_unique and is_marked
        return table, bool(is_one_event) or (table.width > 2 and marks[1:].min() == 1)
    # A survey's answers, one to a column, are the labels of other rows.
    are_answers = ends is TIES and not (table.used(others) & ~table.used(0)).any()
    is_valued = table.sample(0).is_unique and numeric[others].sum() > 1 and not table.find(VALUES)
    is_marked = is_marked or marks[:2].min() == 1 or not len(table.lines)
    return table, is_marked or (is_valued and not are_answers)


def has_row_numbers(table: Table) -> bool:
    """Whether the first column is the unheaded count that R and pandas add."""
    unheaded = table.header and re.fullmatch(r"|X|Unnamed: 0|\.\.\.1", table.header[0])
    return bool(unheaded) and table.width > 1 and all(map(str.isdigit, table.sample(0)))


def _is_headed(first: list[str], body: Table, how: Reading, labels: Any) -> bool | None:
    asked = {name for names in (*how.columns, how.value) for name in names if not name.isdigit()}
    if not first[0] or asked & set(first) or _names_rows(first, body):
        return True
    if labels is not None and first[0] in labels:
        return False
    # Distinct labels above a grid of zeros and ones, unless they are 0 and 1 themselves.
    if len(set(first[1:])) == body.width - 1 > 0 and _marks(body, how)[1:].min() == 1:
        if not is_number(first[0]) and all(map(is_mark, first[1:])) and labels is None:
            return plain(first[0]) in LABELS or None
        if body.width > 2 and not all(map(is_mark, first[1:])):
            return True
    ends = list(range(min(body.width, 1 + (labels is None))))
    above = (body.share(is_number) == 1) & [not is_number(text) for text in first]
    recurs = body.used(ends)[body.texts.get_indexer(first[: len(ends)])].any()
    if not is_number(first[0]) and (above[len(ends) :].any() or (above.any() and not recurs)):
        return True
    # P1 is like P20, and one number like another.
    shapes = ([re.sub(r"-?[\d.]*\d", "0", t) for t in (first[at], *body.sample(at))] for at in ends)
    alike = recurs or any(shape in (below or ["0"]) for shape, *below in shapes)
    known = sum(plain(text) in KNOWN for text in first)
    if known >= len(ends) or plain(first[0]) in LABELS or TIES.named(first):
        return None if alike else True
    return False if alike and not above.any() else None


def _marks(table: Table, how: Reading) -> np.ndarray:
    ticks = "xXyYnN✓" if len(table.header) - len(table.find(VALUES)) > 2 else ""
    return table.share(lambda text: is_mark(text) or text in (*ticks, *how.present, *how.absent))


def _names_rows(first: Any, body: Table) -> bool:
    """Whether most of the first row names the rows below it, as in a network's matrix."""
    names, side = set(map(r_name, first[1:])), body.texts[body.codes[: body.width + 1, 0]]
    is_square = len(side) == len(names) == body.width - 1 or body.width > 4
    shared = len(names.intersection(map(r_name, side)))
    if not (is_square and side.is_unique and 2 * shared >= max(body.width, 3)):
        return False
    return not is_number(first[0] or "corner") and body.share(is_number)[1:].mean() >= 0.5


def _refuse_what_is_not_data(table: Table, how: Reading) -> None:
    """Further headings, totals, footnotes and runaway quotes would otherwise become nodes."""
    top = table.texts.to_numpy()[table.codes[:9, :2]]
    known = [row for row, cells in enumerate(top) if {*map(plain, cells)} <= _UNLIKE_LABELS]
    if known[:1] == [0] or not top[0, 0]:
        known = np.flatnonzero((table.codes[:, :2] == table.codes[0, :2]).all(axis=1)).tolist()[1:]
    if known and how.header is not False:
        raise table.error(known[0], None, "this looks like headings. Keep one such row, on top.")
    for (row, at), text in np.ndenumerate(table.texts.to_numpy()[table.codes[:SAMPLE, :2]]):
        if table.separator and table.separator in "".join(text.split("\n")[1:-1]):
            raise table.error(row, at, "a quotation mark swallows later lines. Remove it.")
    label, *rest = table.texts[table.codes[-1]]
    set_apart = np.diff(table.lines[-2:]).sum() > 1 and " " in label
    if TOTAL.fullmatch(label) or (not any(rest) and (set_apart or label[:2] == "# ")):
        problem = f"{show(label)} looks like a total or a footnote."
        raise table.error(-1, None, f"{problem} Delete the line, or move it up if it is data.")
