"""Numbers from a table's text. Only here does ``NA`` mean missing."""

import math
import re
from collections.abc import Sequence

import numpy as np

from affinet.data.labels import show
from affinet.data.settings import Reading
from affinet.errors import InputError, argument
from affinet.io.tables import Table

MISSING = {"", "na", "n/a", "nan", "<na>", "null", "#n/a", "#nv", "."}

# Spreadsheets write TRUE and FALSE in their own language.
_WORDS = {
    **dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero", "vero", "waar"), 1.0),
    **dict.fromkeys(("false", "no", "falsch", "faux", "falso", "onwaar"), 0.0),
    **dict.fromkeys(MISSING, math.nan),
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_AMBIGUOUS = "could have a decimal or a thousands mark. Drop the mark, or add a decimal place."


def parse(text: str) -> float | None:
    """The value of a cell, NaN if it is missing, or None if it is no number."""
    text = text.casefold().replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _WORDS.get(text)


def is_number(text: str) -> bool:
    return parse(text) is not None


def is_mark(text: str) -> bool:
    """Whether a cell is 0, 1 or missing."""
    return parse(text) in (0, 1) or text.casefold() in MISSING


def numbers(table: Table, columns: Sequence[int], advice: str, how: Reading) -> np.ndarray:
    """The values in some columns. ``advice`` follows the complaint about a cell of text."""
    codes, used = table.codes[:, columns], np.flatnonzero(table.used(columns))
    texts = table.texts[used].tolist()
    by_code = np.full(len(table.texts), np.nan)
    values = [_decoded(text, how) if how.present else parse(text) for text in texts]
    if how.present and 1 not in values:
        raise InputError(f"{table.source}: no value matches {argument('present', how.present)}.")
    if how.present and not how.absent:
        by_code[0] = 0
    faults = {at: f"is not a number. {advice}" for at, value in enumerate(values) if value is None}
    if not faults and how.family != "bernoulli":
        faults = dict.fromkeys(_ambiguous(texts, table.separator), _AMBIGUOUS)
    if faults:
        row, at = np.argwhere(np.isin(codes, used[list(faults)]))[0]
        text = show(table.texts[codes[row, at]])
        raise table.error(row, columns[at], f"{text} {next(iter(faults.values()))}")
    by_code[used] = values
    return by_code[codes]


def _decoded(text: str, how: Reading) -> float:
    for value, names in (1, how.present), (0, how.absent):
        if text in names or (is_number(text) and parse(text) in map(parse, names)):
            return value
    return math.nan if how.absent or text.casefold() in MISSING else 0


def _ambiguous(texts: list[str], separator: str) -> list[int]:
    """Cells such as 1,234, unless other cells or the file's dialect settle the decimal mark."""
    doubtful = {at: text[-4] for at, text in enumerate(texts) if _THOUSANDS.fullmatch(text)}
    clear = "".join(text for at, text in enumerate(texts) if at not in doubtful and text != ".")
    decimal = [mark for mark in ".," if mark in clear] or ["," if separator == ";" else "."]
    return [at for at, mark in doubtful.items() if [mark] != decimal]
