"""Named arrays as bytes: a line of JSON that lists them, then their values.

A batch has tens of thousands of small arrays, and ``.npz`` would spend longer on their headers
than a fit takes. Equal arrays give equal bytes, so the bytes can name a dataset.
"""

from __future__ import annotations

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np


def as_arrays(values: Any) -> dict[str, Any]:
    """``values`` as NumPy arrays and CSR arrays, by name."""
    if not isinstance(values, Mapping):
        raise TypeError(f"expected a dict of named arrays, not {type(values).__name__}")
    arrays = {}
    for name, value in values.items():
        array = _csr(value) if hasattr(value, "tocsr") else np.asarray(value)
        if array.dtype.kind not in "biufU":
            raise TypeError(f"{name!r} must hold numbers or text, not {array.dtype}")
        arrays[str(name)] = array
    return arrays


def as_estimates(result: Any, method: str, reports: dict[str, str]) -> dict[str, Any]:
    """What a method returned, with each array under the key ``method/estimate``."""
    sets = {name: result[key] for name, key in reports.items()} or {method: result}
    return {
        f"{name}/{key}": array
        for name, estimates in sets.items()
        for key, array in as_arrays(estimates).items()
    }


def pack(arrays: dict[str, Any]) -> bytes:
    parts = {name: _parts(array) for name, array in arrays.items()}
    layout = {
        name: (array.shape, [(part.dtype.str, part.size) for part in parts[name]])
        for name, array in arrays.items()
    }
    values = (part.tobytes() for pieces in parts.values() for part in pieces)
    return b"".join([json.dumps(layout).encode(), b"\n", *values])


def unpack(packed: bytes) -> dict[str, Any]:
    file, arrays = io.BytesIO(packed), {}
    for name, (shape, layout) in json.loads(file.readline() or "{}").items():
        parts = [np.empty(size, dtype) for dtype, size in layout]
        for part in parts:
            file.readinto(part.view(np.uint8))  # type: ignore[arg-type]
        dense = len(parts) == 1
        arrays[name] = parts[0].reshape(shape) if dense else _csr(tuple(parts), shape=tuple(shape))
    return arrays


def _parts(array: Any) -> list[np.ndarray]:
    """A dense array's values, or a sparse one's values, columns and row starts."""
    if isinstance(array, np.ndarray):
        return [array]
    return [array.data, array.indices.astype(np.min_scalar_type(array.shape[1])), array.indptr]


def _csr(*values: Any, **options: Any) -> Any:
    # Most jobs hold no sparse array, and SciPy would double their start-up.
    from scipy import sparse

    return sparse.csr_array(*values, **options)
