"""Numbers from a table's text. Only here does ``NA`` mean missing."""

import math
import re
from collections.abc import Sequence

import numpy as np

from affinet.data.labels import show
from affinet.errors import InputError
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


def parse(text: str) -> float | None:
    """The value of a cell, NaN if it is missing, or None if it is no number."""
    text = text.casefold().replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _WORDS.get(text)


def used_texts(table: Table, codes: np.ndarray) -> dict[int, str]:
    """The distinct texts among some cells, by code."""
    used = np.zeros(len(table.texts), dtype=bool)
    used[codes] = True
    return dict(zip(np.flatnonzero(used).tolist(), table.texts[used].tolist(), strict=True))


def numbers(table: Table, columns: Sequence[int], advice: str, binary: bool = False) -> np.ndarray:
    """The values in some columns. ``advice`` follows the complaint about a cell of text."""
    codes = table.codes[:, columns]
    texts = used_texts(table, codes)
    values = {code: parse(text) for code, text in texts.items()}

    def refuse(faulty: list[int], problem: str) -> None:
        if faulty:
            row, column = np.unravel_index(np.isin(codes, faulty).argmax(), codes.shape)
            text = show(texts[codes[row, column]])
            raise InputError(f"{table.cell(int(row), columns[int(column)])}: {text} {problem}")

    refuse([code for code, value in values.items() if value is None], f"is not a number. {advice}")
    if not binary:
        refuse(
            _ambiguous(texts, table.separator),
            "could have a decimal mark or a thousands separator. Write thousands without one, "
            "or decimals with one more digit.",
        )
    by_code = np.zeros(len(table.texts))
    by_code[list(values)] = list(values.values())
    return by_code[codes]


def _ambiguous(texts: dict[int, str], separator: str) -> list[int]:
    """Cells such as 1,234, unless other cells or the file's dialect settle the decimal mark."""
    marked = {
        mark: {code: text for code, text in texts.items() if mark in text and text != "."}
        for mark in ".,"
    }
    settled = [mark for mark in ".," if not all(map(_THOUSANDS.fullmatch, marked[mark].values()))]
    decimal = settled or ["," if separator == ";" else "."]
    return [
        code
        for mark in ".,"
        for code, text in marked[mark].items()
        if [mark] != decimal and _THOUSANDS.fullmatch(text)
    ]
