"""Files of named arrays, one record per dataset, which pass from stage to stage.

A record is a line of JSON that lists its arrays, then their bytes. A batch has tens of
thousands of small arrays, and ``.npz`` would spend longer on their headers than a fit takes.
"""

import functools
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from affinet.io.atomic import atomic_path
from affinet.study.functions import Arrays


@dataclass(frozen=True)
class Record:
    """What a stage made of one dataset: arrays, or else the error that it raised."""

    seed: int
    arrays: Arrays = field(default_factory=dict)
    error: str = ""
    seconds: float = 0.0


def as_arrays(values: Any) -> Arrays:
    """``values`` as a record holds them: NumPy arrays and CSR arrays, by name."""
    if not isinstance(values, Mapping):
        raise TypeError(f"expected a dict of named arrays, not {type(values).__name__}")
    arrays = {}
    for name, value in values.items():
        array = _csr(value) if hasattr(value, "tocsr") else np.asarray(value)
        if array.dtype.kind not in "biufU":
            raise TypeError(f"{name!r} must hold numbers or text, not {array.dtype}")
        arrays[str(name)] = array
    return arrays


@contextmanager
def record_writer(path: Path) -> Iterator[Callable[[Record], None]]:
    with atomic_path(path) as draft, draft.open("wb") as file:
        yield functools.partial(_write, file)


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        for header in map(json.loads, iter(file.readline, b"")):
            arrays = {name: _read(file, *layout) for name, layout in header["arrays"].items()}
            yield Record(**header | {"arrays": arrays})


def _write(file: BinaryIO, record: Record) -> None:
    parts = {name: _parts(array) for name, array in record.arrays.items()}
    layout = {
        name: (array.shape, [(part.dtype.str, part.size) for part in parts[name]])
        for name, array in record.arrays.items()
    }
    file.write(json.dumps(vars(record) | {"arrays": layout}).encode() + b"\n")
    file.writelines(part.tobytes() for pieces in parts.values() for part in pieces)


def _parts(array: Any) -> list[np.ndarray]:
    """A dense array's values, or a sparse one's values, columns and row starts."""
    if isinstance(array, np.ndarray):
        return [array]
    return [array.data, array.indices.astype(np.min_scalar_type(array.shape[1])), array.indptr]


def _read(file: BinaryIO, shape: list[int], layout: list[tuple[str, int]]) -> Any:
    parts = [np.empty(size, dtype) for dtype, size in layout]
    for part in parts:
        if file.readinto(part.view(np.uint8)) != part.nbytes:  # type: ignore[attr-defined]
            raise EOFError(f"{file.name} is cut short. Delete it and run again.")
    return parts[0].reshape(shape) if len(parts) == 1 else _csr(tuple(parts), shape=tuple(shape))


def _csr(*values: Any, **options: Any) -> Any:
    # Most jobs hold no sparse array, and SciPy would double their start-up.
    from scipy import sparse

    return sparse.csr_array(*values, **options)
