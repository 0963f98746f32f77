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


def with_headings(table: Table, how: Reading, labels: Any = None) -> Table:
    """Take off the headings, if any. A table of facts about ``labels`` is no list of pairs."""
    _refuse_what_is_not_data(table, how)
    first, body = list(table.texts[table.codes[0]]), table.where(slice(1, None))
    evident, stated = _is_headed(first, body, how, labels), how.header
    # An option that may be meant for another file only settles a doubt.
    answers = (stated, evident) if labels is None and how.shared is None else (evident, stated)
    if answers == (None, None):
        options = f"{argument('header', True)}, or with {argument('header', False)} that it is data"
        raise table.error(0, None, f"is {show(', '.join(first))} headings? Say so with {options}.")
    if answers[answers[0] is None]:
        table = replace(body, header=first)
        if "" in first[1:]:
            raise table.error(0, first.index("", 1), "the column has no heading. Add one.")
    elif table.comments and (konect := re.match(r"(a?sym|bip) \w+$", table.comments[0])):
        header = ["actor", "event"] if konect[1] == "bip" else ["source", "target"]
        header = [*header, "weight", *["time"] * table.width][: table.width]
        table = replace(table, header=header, directed={"sym": False, "asym": True}.get(konect[1]))
    elif table.comments:
        cells = [cell.strip() for cell in table.comments[-1].split(table.separator.strip() or None)]
        if len(cells) == table.width and plain(cells[0]) in KNOWN:
            table = replace(table, header=cells)
    return table


def is_matrix(table: Table, ends: Ends, how: Reading) -> bool:
    """A matrix has values where a list has labels."""
    if table.width < 2:
        raise InputError(f"{table.source} has only one column. Separate its cells by commas.")
    if table.modes or (how.columns and how.shared is None):
        return False
    numeric, marks, side = table.share(is_number) == 1, _marks(table, how), table.sample(0)
    if not len(table.lines) and table.width > 2 and not ends.named(table.header):
        return True
    if _names_rows(table.header, table):
        return True
    if table.header and not table.header[0] and not has_row_numbers(table):
        return True
    if (named := ends.named(table.header)) and (table.width < 4 or marks[named[1]] < 1):
        return False
    # A square of numbers needs no labels.
    if len(table.lines) == table.width > 2 and numeric.all():
        diagonal = map(parse, table.texts[table.codes.diagonal()])
        if table.width > 5 or not any(diagonal):
            return True
    if not table.header or (table.width == 2 and table.header[0] and ends is not ATTENDANCES):
        return table.width > 2 and marks[1:].min() == 1
    others = [at for at in range(1, table.width) if plain(table.header[at]) not in VALUES]
    # A survey's answers, one to a column, are the labels of other rows.
    are_answers = ends is TIES and not (table.used(others) & ~table.used(0)).any()
    is_valued = 2 * side.nunique() > len(side) and numeric[others].sum() > 1 + has_row_numbers(
        table
    )
    return 2 * (marks[others] > 0.5).sum() > len(others) or (is_valued and not are_answers)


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
    # Labels above a grid of zeros and ones.
    is_grid = len(set(first[1:])) > 1 and _marks(body, how)[1:].min() == 1
    if is_grid and not all(map(is_mark, first[1:])):
        return True
    ends = list(range(min(body.width, 1 + (labels is None))))
    above = (body.share(is_number) == 1) & [not is_number(text) for text in first]
    recurs = body.used(ends)[body.texts.get_indexer(first[: len(ends)])].any()
    if above[len(ends) :].any() or (above.any() and not recurs):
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
    is_named = is_square and side.is_unique and 2 * shared >= max(body.width, 3)
    return (
        is_named and not is_number(first[0] or "corner") and body.share(is_number)[1:].mean() >= 0.5
    )


def _refuse_what_is_not_data(table: Table, how: Reading) -> None:
    """Further headings, totals, footnotes and runaway quotes would otherwise become nodes."""
    top = table.texts.to_numpy()[table.codes[:9, :2]]
    known = [row for row, cells in enumerate(top) if all(plain(text) in KNOWN for text in cells)]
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
