"""Tables that list pairs: ties, attendances or affiliations."""

import re

import numpy as np
import pandas as pd

from affinet.data.headings import ATTENDANCES, TIES, USUAL_HEADINGS, Ends, are_ties, plain
from affinet.data.labels import show, used_labels
from affinet.data.matrices import Kind
from affinet.errors import InputError
from affinet.io.tables import Note, Table
from affinet.io.values import numbers, parse

_VALUES = {"weight", "value", "count", "n", "freq", "frequency", "tie", "attended", "share"}
_TICKS = ("x", "y", "n", "t", "f", "✓")


def is_list(table: Table, ends: Ends) -> bool:
    """A list has labels where a matrix has mostly zeros, ones or gaps."""
    if len(table.header) < 2:
        raise InputError(
            f"{table.source} has only one column. Separate the cells by commas, semicolons or "
            "tabs, and start with a row of headings."
        )
    first = _first_column(table)
    named, width = ends.named(table.header), len(table.header) - first
    if named and (width <= 3 or ends is TIES or not _holds_marks(table, named[1])):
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
    first, second = ends.of(table.header, start)
    table.refuse_short_rows(max(first, second))
    refuse_missing_header(table, [first, second], ends.example)
    pairs = pd.DataFrame({"source": table.column(first), "target": table.column(second)})
    others = [at for at in range(start, len(table.header)) if at not in (first, second)]
    headings = table.header[first], table.header[second]
    if len(values := [at for at in others if plain(table.header[at]) in _VALUES]) > 1:
        raise InputError(
            f"{table.source}: {_names(table, values)} could each be the values of the pairs. "
            "Keep one."
        )
    others = [at for at in others if at not in values]
    _refuse_further_ends(table, (first, second), others, ends)
    _refuse_several_in_a_cell(table, pairs, second, ends)
    reading = f"{len(pairs):,} rows of {ends.reading.format(*map(show, headings))}"

    if values:
        (value,) = values
        binary = kind in ("attendance", "bernoulli")
        pairs["weight"] = numbers(table, [value], "Write a number, or NA.", binary)[:, 0]
        reading += f", with values in {show(table.header[value])}"
    else:
        _refuse_possible_values(table, others, kind)
    note(f"{table.source}: {reading}{f'; {_names(table, others)} not used' if others else ''}.")
    if "NA" in table.texts and (pairs[["source", "target"]] == "NA").any(axis=None):
        note(f"{table.source}: 'NA' is read as a label. Where there is none, leave the cell empty.")
    pairs.attrs["source"] = table.source
    if not ends.named(table.header):
        pairs.attrs["headings"] = headings
    return pairs


def refuse_missing_header(
    table: Table, columns: list[int], example: str, known: bool = False
) -> None:
    """Without headings, the first row of data would be taken for them and lost.

    ``known`` says that a heading is a label in another file.
    """
    headings = [table.header[at] for at in columns]
    if len(table.lines) and not set(map(plain, headings)) <= USUAL_HEADINGS:
        below = table.texts[table.codes[0, columns]]
        if {text.casefold() for text in below} <= USUAL_HEADINGS:
            raise InputError(
                f"{table.source}, line {table.lines[0]} looks like the headings. "
                "Delete the title above it."
            )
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


def _refuse_further_ends(
    table: Table, chosen: tuple[int, int], columns: list[int], ends: Ends
) -> None:
    """Surveys often put each answer in a column of its own, and all but one would be lost.

    Nor need the first two of several columns be the ends.
    """
    heading, named = table.header[chosen[1]], ends.named(table.header)
    first, second = (set(table.sample(at)) for at in chosen)
    for position in columns:
        texts = [text for text in table.sample(position) if parse(text) is None]
        alike = not named and 2 * sum(text in second for text in texts) > len(texts)
        if alike or (_stem(table.header[position]) == _stem(heading)):
            raise InputError(
                f"{table.source}, column {show(table.header[position])} seems to hold more of "
                f"{show(heading)}. Give each pair its own row, under {ends.example}."
            )
    others = [set(table.sample(at)) for at in columns]
    if others and not named and not (ends is TIES and are_ties(first, second, others)):
        # Numbers that could be the values have a more useful message.
        _refuse_possible_values(table, columns, "bernoulli")
        raise ends.unclear(f"{table.source}, line {table.header_line}")


def _stem(heading: str) -> str:
    return plain(heading).rstrip("0123456789")


def _refuse_several_in_a_cell(table: Table, pairs: pd.DataFrame, second: int, ends: Ends) -> None:
    """Online forms put all of someone's answers in one cell, which would become a label."""
    if not (joined := [text for text in table.sample(second) if "," in text or ";" in text]):
        return
    labels = used_labels(pairs["source"], pairs["target"])
    for text in joined:
        if all(part.strip() in labels for part in re.split("[,;]", text)):
            row = int((pairs["target"] == text).argmax())
            raise InputError(
                f"{table.cell(row, second)}: {show(text)} seems to be several labels. "
                f"Give each pair its own row, under {ends.example}."
            )


def _refuse_possible_values(table: Table, columns: list[int], kind: Kind) -> None:
    """A column of numbers can be left out only where it could not change the ties."""
    for position in columns:
        texts = table.texts[np.unique(table.codes[:, position])]
        words = {text.casefold() for text in texts if text}
        if "absent" in words or words == {"y", "n"}:
            raise InputError(
                f"{table.source}, column {show(table.header[position])} may say which pairs hold. "
                "If so, head it 'weight' and write 1 or 0. If not, delete it."
            )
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
