"""The archive of a saved fit: a zip of JSON and ``.npy`` files. It knows no model.

A model hands over a record: dictionaries and sequences of numbers, text, arrays, sparse matrices
and labels. It gets the same back, with every sequence as a tuple.
"""

import contextlib
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import affinet
from affinet.errors import InputError
from affinet.io.atomic import atomic_path

FORMAT = "affinet-fit"
# A new entry with a default needs no new version. A renamed or reinterpreted one does.
FORMAT_VERSION = 2

_MANIFEST = "fit.json"

Record = dict[str, Any]


def save(path: str | Path, model: str, record: Record) -> None:
    """Write a record to one file. An earlier fit there is replaced, and any other file is not."""
    if os.path.lexists(path):
        try:
            with opened(path):
                pass
        except InputError:
            raise InputError(
                f"{path} exists and is not a saved fit. Choose another name."
            ) from None
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        manifest = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "affinet_version": affinet.__version__,
            "model": model,
            "fit": _encode(record, "fit", archive),
        }
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))


@contextlib.contextmanager
def opened(path: str | Path) -> Iterator[tuple[zipfile.ZipFile, Record]]:
    """The archive and its manifest. A failure to make sense of them becomes an InputError."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != FORMAT:
                raise ValueError("another format")
            yield archive, manifest
    except (InputError, ImportError):
        raise
    except (OSError, MemoryError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    # zipfile, json and NumPy's header parser raise a dozen unrelated classes on damaged bytes.
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a saved fit, or is damaged ({cause}).") from error


def _encode(value: Any, name: str, archive: zipfile.ZipFile) -> Any:
    """The value as JSON. Its bulk goes into members that are named for its place in the record."""
    match value:
        case np.number() | np.bool_():
            return _encode(value.item(), name, archive)
        case float() if not np.isfinite(value):
            return {"type": "float", "value": str(value)}
        case None | int() | float() | str():
            return value
        case tuple() | list():
            return [_encode(item, f"{name}/{at}", archive) for at, item in enumerate(value)]
        case dict() if "type" not in value and all(isinstance(key, str) for key in value):
            return {key: _encode(item, f"{name}/{key}", archive) for key, item in value.items()}
        case np.ndarray():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return {"type": "array", "name": name}
        case sparse.csr_array():
            return {"type": "csr", "fields": _encode(_csr_fields(value), name, archive)}
        case range():
            return {"type": "range", "items": [value.start, value.stop, value.step]}
        case pd.RangeIndex():
            steps = range(value.start, value.stop, value.step)
            return {"type": "index", "values": _encode(steps, name, archive)}
        case pd.Index() if isinstance(value.dtype, np.dtype) and value.dtype != object:
            return {"type": "index", "values": _encode(value.to_numpy(), name, archive)}
        case pd.Index():
            labels = value.tolist()
            if value.inferred_type != "string":
                labels = _encode(_plain(tuple(labels)), name, archive)
            archive.writestr(zipfile.ZipInfo(f"{name}.json"), json.dumps(labels))
            return {"type": "labels", "name": name}
    raise TypeError(f"A saved fit cannot hold {name}, a {type(value).__name__}.")


def _csr_fields(matrix: sparse.csr_array) -> Record:
    """Ties are mostly ones or small counts, which take an eighth of the space as bytes."""
    with np.errstate(invalid="ignore"):
        small = matrix.data.astype(np.uint8)
    data = small if np.array_equal(small, matrix.data) else matrix.data
    return {"data": data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": matrix.shape}


def _plain(label: Any) -> Any:
    """Labels other than text, numbers and tuples of them are stored as they print."""
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    return label if isinstance(label, str | int | float | np.number) else str(label)


class Reader:
    """Turns a manifest's JSON back into values."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(self.decode, node))
        if not isinstance(node, dict):
            return node
        if "type" in node:
            return self.decode_typed(node)
        return {key: self.decode(item) for key, item in node.items()}

    def decode_typed(self, node: Record) -> Any:
        match node["type"]:
            case "float":
                return float(node["value"])
            case "range":
                return range(*node["items"])
            case "array":
                with self.archive.open(f"{node['name']}.npy") as member:
                    values = np.lib.format.read_array(member, allow_pickle=False)
                    # zipfile compares checksums only on reaching a member's end.
                    require(not member.read(1), f"{node['name']} is longer than it states")
                return values
            case "csr":
                return _csr(**self.decode(node["fields"]))
            case "index":
                return pd.Index(self.decode(node["values"]))
            case "labels":
                labels = self.decode(json.loads(self.archive.read(f"{node['name']}.json")))
                return pd.Index(list(labels), tupleize_cols=False)
        raise ValueError(f"it names the unknown type {node['type']!r}")


def _csr(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: Any) -> sparse.csr_array:
    """Kernels trust these indices, and SciPy's own check skips a matrix that seems empty."""
    require((indptr[1:] >= indptr[:-1]).all(), "a sparse matrix has rows of negative length")
    matrix = sparse.csr_array((data.astype(float), indices, indptr), shape=shape)
    matrix.check_format()
    require(matrix.has_canonical_format, "a sparse matrix has unsorted or repeated entries")
    return matrix


def require(condition: Any, otherwise: str) -> None:
    """Refuse a file whose parts do not fit together."""
    if not condition:
        raise ValueError(otherwise)


def entry(record: Record, key: str, kind: Any) -> Any:
    """An entry that must be of this class."""
    require(isinstance(record[key], kind), f"{key} is of the wrong type")
    return record[key]


def array(value: Any, name: str, *shape: int | None, dtype: Any = np.float64) -> Any:
    """An array or sparse matrix that must have this shape. None is any length but 0."""
    require(np.issubdtype(getattr(value, "dtype", object), dtype), f"{name} is of the wrong type")
    fits = value.ndim == len(shape) and all(
        size > 0 if wanted is None else size == wanted
        for size, wanted in zip(value.shape, shape, strict=True)
    )
    require(fits, f"{name} has the wrong shape, {value.shape}")
    return value
