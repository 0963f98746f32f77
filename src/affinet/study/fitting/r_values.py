"""Values as base R reads and writes them, with ``readBin`` and ``writeBin``.

A value is its kind, its number of dimensions and each of them, as little-endian 32-bit integers.
Then come its cells, column by column: integers, doubles, or UTF-8 texts that end in a zero byte.
A list has its names, which may be empty, and then its values.
"""

import io
import math
from typing import Any

import numpy as np

NULL, LIST, LOGICAL, INTEGER, DOUBLE, CHARACTER = range(6)

# R gets dense matrices, and one of this size takes 2 GB.
MOST_CELLS = 2**28 - 1
LARGEST_INTEGER = 2**31 - 1


def to_r(value: Any) -> bytes:
    """A list whose items are alike becomes a vector or a matrix, and any other an R list."""
    if value is None:
        return _header(NULL)
    if isinstance(value, dict):
        return _list(list(map(str, value)), list(value.values()))
    if isinstance(value, list) and not _is_array(value):
        return _list([""] * len(value), value)
    if math.prod(getattr(value, "shape", ())) > MOST_CELLS:
        raise ValueError(f"R takes arrays of at most {MOST_CELLS:,} cells, not {value.shape}")
    array = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    if array.dtype.kind == "U":
        return _header(CHARACTER, *array.shape) + _texts(array.ravel("F").tolist())
    if array.dtype.kind == "b":
        kind = LOGICAL
    elif array.dtype.kind in "iu" and np.all(np.abs(array.astype(float)) <= LARGEST_INTEGER):
        kind = INTEGER
    else:
        kind = DOUBLE
    return _header(kind, *array.shape) + array.astype(_cell(kind)).tobytes("F")


def from_r(file: io.BytesIO) -> Any:
    """The next value: None, an array, or for an R list a dict."""
    kind, dimensions = _numbers(file, INTEGER, 2).tolist()
    shape = _numbers(file, INTEGER, dimensions).tolist()
    size = math.prod(shape)
    if kind == NULL:
        return None
    if kind == LIST:
        names = [_text(file) for _ in range(size)]
        if not all(names) or len(set(names)) < size:
            raise TypeError(f"each item of a list needs a name of its own, not {names}")
        return {name: from_r(file) for name in names}
    if kind == CHARACTER:
        cells = np.array([_text(file) for _ in range(size)], str)
    else:
        cells = _numbers(file, kind, size).astype({LOGICAL: bool, INTEGER: int}.get(kind, float))
    return cells.reshape(shape, order="F")


def _is_array(items: list[Any]) -> bool:
    kinds = {float if type(cell) is int else type(cell) for cell in np.array(items, object).flat}
    return kinds in ({float}, {bool}, {str})


def _header(kind: int, *shape: int) -> bytes:
    return np.array([kind, len(shape), *shape], _cell(INTEGER)).tobytes()


def _list(names: list[str], values: list[Any]) -> bytes:
    return b"".join([_header(LIST, len(names)), _texts(names), *map(to_r, values)])


def _texts(texts: list[str]) -> bytes:
    if any("\0" in text for text in texts):
        raise ValueError("R takes no text that holds a zero byte")
    return "".join(f"{text}\0" for text in texts).encode()


def _text(file: io.BytesIO) -> str:
    return b"".join(iter(lambda: file.read(1).strip(b"\0"), b"")).decode(errors="replace")


def _cell(kind: int) -> np.dtype:
    return np.dtype("<f8" if kind == DOUBLE else "<i4")


def _numbers(file: io.BytesIO, kind: int, count: int) -> np.ndarray:
    return np.frombuffer(file.read(count * _cell(kind).itemsize), _cell(kind))
