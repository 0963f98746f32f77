"""Tables that list pairs: ties, attendances or affiliations."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from affinet.errors import InputError
from affinet.inputs.labels import show
from affinet.inputs.matrices import Kind
from affinet.inputs.tables import Note, Table, plain
from affinet.inputs.values import numbers, parse

_PEOPLE = {"actor", "person", "individual", "member", "participant", "employee"}
_GROUPS = {"organization", "organisation", "org", "group", "company", "firm", "affiliation"}
_FIRST_END, _SECOND_END = {"from", "source", "sender", "ego"}, {"to", "target", "receiver", "alter"}
_VALUES = {"weight", "value", "count", "n", "freq", "frequency", "tie", "attended", "share"}
LABEL_HEADINGS = {"id", "name", "label", "node", "actor", "event"}
_TICKS = ("x", "y", "n", "t", "f", "✓")


@dataclass(frozen=True)
class Ends:
    """The headings that mark the two ends of a pair, and how messages put them."""

    first: set[str]
    second: set[str]
    example: str
    reading: str

    def columns(self, table: Table) -> tuple[int, int] | None:
        for first, second in (_FIRST_END, _SECOND_END), (self.first, self.second):
            found = [table.find({*names, *(f"{n}id" for n in names)}) for names in (first, second)]
            if found[0] is not None and found[1] is not None:
                return found[0], found[1]
        return None


TIES = Ends({"node1", "i"}, {"node2", "j"}, "from,to", "ties, with ends in {} and {}")
ATTENDANCES = Ends(_PEOPLE, {"event"}, "actor,event", "actors in {} and events in {}")
AFFILIATIONS = Ends(_PEOPLE, _GROUPS, "member,group", "members in {} and groups in {}")


def is_list(table: Table, ends: Ends) -> bool:
    """A list has labels where a matrix has mostly zeros, ones or gaps."""
    if len(table.header) < 2:
        raise InputError(
            f"{table.source} has only one column. Separate the cells by commas, semicolons or "
            "tabs, and start with a row of headings."
        )
    first = _first_column(table)
    named, width = ends.columns(table), len(table.header) - first
    if named and (width <= 3 or ends is TIES):
        return True
    # R heads the columns of a list V1 and V2, like those of a matrix.
    if ends is TIES and table.header[first:] == ["V1", "V2"]:
        return len(table.lines) != 2
    # One column of attendance is plausible, but a matrix with one node or one group is not.
    if len(table.header) == 2 and table.header[0] and ends is not ATTENDANCES:
        return True
    value = table.find(_VALUES)
    others = [at for at in range(1, len(table.header)) if at != value]
    if not others or any(_holds_marks(table, at) for at in others):
        return False
    numeric = all(parse(text) is not None for at in others for text in table.sample(at))
    distinct = len(set(labels := table.sample(first))) == len(labels)
    # Distinct labels before columns of numbers are a matrix, though of the wrong numbers.
    return not (numeric and len(others) > 1 + first and distinct)


def pairs_frame(table: Table, ends: Ends, kind: Kind, note: Note) -> pd.DataFrame:
    """The columns ``source``, ``target`` and perhaps ``weight``, by line number."""
    start = _first_column(table)
    first, second = ends.columns(table) or (start, start + 1)
    # One telling heading is enough, though an organization can itself be a member.
    if plain(table.header[first]) == "event" or plain(table.header[second]) in ends.first:
        first, second = second, first
    table.refuse_short_rows(max(first, second))
    refuse_missing_header(table, [first, second], ends.example)
    pairs = pd.DataFrame({"source": table.column(first), "target": table.column(second)})
    others = [at for at in range(start, len(table.header)) if at not in (first, second)]
    headings = table.header[first], table.header[second]
    if not ends.columns(table):
        _refuse_further_ends(table, second, others, ends)
    reading = f"{len(pairs):,} rows of {ends.reading.format(*map(show, headings))}"

    if (value := table.find(_VALUES)) in others:
        others.remove(value)
        binary = kind in ("attendance", "bernoulli")
        pairs["weight"] = numbers(table, [value], "Write a number, or NA.", binary)[:, 0]
        reading += f", with values in {show(table.header[value])}"
    else:
        _refuse_possible_values(table, others, kind)
    note(f"{table.source}: {reading}{f'; {_names(table, others)} not used' if others else ''}.")
    if "NA" in table.texts and (pairs[["source", "target"]] == "NA").any(axis=None):
        note(f"{table.source}: 'NA' is read as a label. Where there is none, leave the cell empty.")
    pairs.attrs["source"] = table.source
    return pairs


def refuse_missing_header(
    table: Table, columns: list[int], example: str, known: bool = False
) -> None:
    """Without headings, the first row of data would be taken for them and lost.

    ``known`` says that a heading is a label in another file.
    """
    headings = [table.header[at] for at in columns]
    codes = table.texts.get_indexer([heading for heading in headings if heading])
    if (codes >= 0).any() and (again := np.isin(table.codes[:, columns], codes)).any():
        repeated = again.all(axis=1)
        if (
            repeated.any()
            and list(table.texts[table.codes[repeated.argmax(), columns]]) == headings
        ):
            raise InputError(
                f"{table.source}, line {table.lines[repeated.argmax()]} repeats line "
                f"{table.header_line}. Keep one row of headings, such as {example}, at the top."
            )
    elif not known and not any(_resembles(table.header[at], table.sample(at)) for at in columns):
        return
    raise InputError(
        f"{table.source}, line {table.header_line}: {_names(table, columns)} looks like data, "
        f"not headings. Add a first row such as {example}."
    )


def _first_column(table: Table) -> int:
    return int(table.has_row_numbers() and len(table.header) > 2)


def _resembles(heading: str, labels: list[str]) -> bool:
    """Whether a heading differs from one of the labels below it in its digits alone."""
    shape, digits = re.subn(r"\d+", "0", heading)
    return digits > 0 and any(re.sub(r"\d+", "0", label) == shape for label in labels)


def _holds_marks(table: Table, position: int) -> bool:
    """Whether a column is mostly zeros and ones, or ticks beside other such columns."""
    texts = table.sample(position)
    ticks = _TICKS if sum(plain(name) not in _VALUES for name in table.header) > 2 else ()
    return 2 * sum(parse(text) in (0, 1) or text.casefold() in ticks for text in texts) > len(texts)


def _refuse_further_ends(table: Table, second: int, columns: list[int], ends: Ends) -> None:
    """Surveys often put each answer in a column of its own, and all but one would be lost."""
    stem, labels = table.header[second].rstrip("0123456789"), set(table.sample(second))
    for position in columns:
        texts = [text for text in table.sample(position) if parse(text) is None]
        shared = sum(text in labels for text in texts)
        if table.header[position].rstrip("0123456789") == stem or 2 * shared > len(texts):
            raise InputError(
                f"{table.source}, column {show(table.header[position])} seems to hold more of "
                f"{show(table.header[second])}. Give each pair its own row, under {ends.example}."
            )


def _refuse_possible_values(table: Table, columns: list[int], kind: Kind) -> None:
    """A column of numbers can be left out only where it could not change the ties."""
    for position in columns:
        texts = table.texts[np.unique(table.codes[:, position])]
        values = [parse(text) for text in texts if text]
        if values and None not in values and (kind in ("poisson", "affiliation") or 0 in values):
            raise InputError(
                f"{table.source}, column {show(table.header[position])} holds numbers. Head it "
                "'weight' if they are the values of the pairs, or else delete it."
            )


def _names(table: Table, columns: list[int]) -> str:
    names = [show(table.header[at]) for at in columns[:6]]
    return (
        " and ".join(names)
        if len(columns) == 2
        else ", ".join(names + ["..."] * (len(columns) > 6))
    )
