"""Tables that list pairs: ties, attendances or affiliations."""

import re
from typing import Any

import numpy as np
import pandas as pd

from affinet.data.headings import AFFILIATIONS, IGNORED, TIES, VALUES, Ends, plain
from affinet.data.labels import show
from affinet.data.settings import Reading
from affinet.errors import InputError, argument
from affinet.io.tables import Note, Table
from affinet.io.values import is_number, numbers, parse


def pairs_frame(table: Table, ends: Ends, how: Reading, note: Note) -> pd.DataFrame:
    """The columns ``source``, ``target`` and perhaps ``weight``, by line number."""
    chosen = _picked(table, how, how.columns)
    pair = chosen or list(ends.of(table.header or ["", ""]))
    value = _picked(table, how, [(name,) for name in how.value]) or table.find(VALUES)
    value = [at for at in value if at not in pair]
    others = [at for at in range(table.width) if at not in pair + value]
    if not chosen and _third_is_value(table, ends):
        value, others = [2], []
    if len(value) > 1:
        options = " or ".join(argument("value", table.header[at]) for at in value)
        raise InputError(f"{table.source} has several columns of values. Pick one with {options}.")
    if not chosen:
        _refuse_other_ends(table, ends, pair, others)
        _refuse_other_values(table, ends, how, pair, [] if value else others)
    pairs = pd.DataFrame({"source": table.column(pair[0]), "target": table.column(pair[1])})
    if value:
        pairs["weight"] = numbers(table, value, "Write a number, or NA.", how)[:, 0]
    roles = zip((*ends.nouns, "value"), pair + value, strict=False)
    found = ", ".join(f"{role}s in column {table.names(at)}" for role, at in roles)
    found += f"; {table.names(*others)} not used" * bool(others)
    note(f"{table.source}: {len(pairs):,} rows{'' if table.header else ', no headings'}; {found}.")
    if table.used(pair)[table.texts == "NA"].any():
        note(f"{table.source}: 'NA' is read as a label. Where there is none, leave the cell empty.")
    pairs.attrs["source"] = table.source
    return pairs


def _picked(table: Table, how: Reading, choices: Any) -> list[int]:
    """The columns of the first choice that the table has, by heading or by number."""
    by_number = how.shared is None or (not table.header and table.width > 2)
    places = {str(at + 1): at for at in range(table.width) if by_number}
    for spell in str.casefold, str:
        places |= {spell(heading): at for at, heading in enumerate(table.header)}
    for names in choices:
        if len(found := {places[name]: name for name in names if name in places}) == len(names):
            (set() if how.shared is None else how.shared).update(names)
            return list(found)
    if choices and how.shared is None:
        asked = " and ".join(map(show, choices[0]))
        raise InputError(f"{table.source} has no columns {asked}. {_listing(table)}")
    return []


def _listing(table: Table) -> str:
    columns = f"Its columns are {table.names(*range(table.width))}"
    if table.header:
        return f"{columns}."
    first = show(" ".join(table.texts[table.codes[0]]))
    return (
        f"{columns}, and start with {first}. If those are headings, set {argument('header', True)}."
    )


def _third_is_value(table: Table, ends: Ends) -> bool:
    """Without headings, three columns can also be two ends after or before a time."""
    if table.header or table.width != 3 or table.share(is_number)[2] < 1:
        return False
    first, second, third = map(table.used, range(3))
    repeats = pd.DataFrame(table.codes[:100_000, :2]).duplicated().any()
    is_time = all((parse(text) or 0) > 1e8 for text in table.sample(2))
    overlap, rival = ((one & second).sum() / (one | second).sum() for one in (first, third))
    return not repeats and not is_time and (ends is not TIES or 0 < overlap >= rival)


def _refuse_other_ends(table: Table, ends: Ends, pair: list[int], others: list[int]) -> None:
    """Surveys put several answers in a row or in a cell, and all but one would be lost."""
    first, second = map(table.used, pair)
    stems = [heading.rstrip("0123456789") for heading in table.header]
    if alike := [at for at in others if stems and stems[at] == stems[pair[1]] != stems[pair[0]]]:
        raise InputError(
            f"{table.source} has a column for each answer ({table.names(pair[1], *alike)}). "
            f"Give each pair its own row, or pick two with {argument('columns', ('A', 'B'))}."
        )
    is_clear = table.header and ends is TIES and (first & second).any()
    is_clear = is_clear and not (table.used(others) & (first | second)).any()
    if others and not ends.named(table.header) and not is_clear:
        raise InputError(
            f"{table.source}: which columns are the {', the '.join(ends.nouns)} and any value? "
            f"Pick them with {argument('columns', ('A', 'B'))} and {argument('value', 'C')}. "
            f"{_listing(table)}"
        )
    for row, text in enumerate(table.sample(pair[1])):
        parts = table.texts.get_indexer(re.split(" *[,;] *", text)) if {*",;"} & {*text} else [0]
        if min(parts) > 0 and (first[parts] | second[parts]).all():
            raise table.error(row, pair[1], f"{show(text)} is several labels. Give each a row.")


def _refuse_other_values(table: Table, ends: Ends, how: Reading, pair: Any, others: Any) -> None:
    """A column can be left out only where it could not change the ties."""
    is_counted = how.family in ("poisson", "weighted") or ends is AFFILIATIONS
    for at in (at for at in others if plain(table.header[at]) not in IGNORED):
        texts = set(table.texts[table.used(at)].map(str.lower))
        values: Any = list(map(parse, texts))
        matters = values and None not in values and (is_counted or np.nanmin([*values, 1]) <= 0)
        if matters or "absent" in texts or texts == {"y", "n"}:
            use, leave = table.header[at], [table.header[end] for end in pair]
            raise InputError(
                f"{table.source}, column {show(use)} may hold the pairs' values. Use it with "
                f"{argument('value', use)}, or leave it out with {argument('columns', leave)}."
            )
