"""Fits saved as a zip archive of JSON and ``.npy`` files."""

import contextlib
import dataclasses
import importlib
import json
import os
import re
import zipfile
import zlib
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
FORMAT_VERSION = 1

_MANIFEST = "fit.json"

# The only classes that a file can name, and their modules. Files hold the name alone, so a
# class may move. A field added later needs a default, for files written before it.
_CLASSES = {
    "Adjacency": "affinet.data.validated",
    "Attendance": "affinet.data.validated",
    "Covariates": "affinet.data.validated",
    "Hierarchy": "affinet.data.validated",
    "ExploredModel": "affinet.blockmodel.result",
    "IndependentFit": "affinet.blockmodel.result",
    "Level": "affinet.blockmodel.level",
    "ManetFit": "affinet.manet.result",
    "MultilevelFit": "affinet.blockmodel.result",
    "SBMFit": "affinet.blockmodel.result",
}


def save(fit: Any, path: str | Path) -> None:
    """Write a fit to one file. An earlier fit there is replaced, and any other file is not."""
    path = Path(path)
    if os.path.lexists(path):
        try:
            with _open(path):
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
            "fit": _Writer(archive).encode(fit, "fit"),
        }
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))


def load(path: str | Path) -> Any:
    """Read a fit that ``fit.save`` or the command line wrote, in this or an earlier release."""
    with _open(Path(path)) as (archive, manifest):
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} was saved by affinet {manifest['affinet_version']}, in a format newer "
                "than this release reads. Upgrade affinet."
            )
        return _Reader(archive).decode(manifest["fit"])


@contextlib.contextmanager
def _open(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != FORMAT:
                raise ValueError("another format")
            yield archive, manifest
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved fit, or is damaged ({error}).") from None


class _Writer:
    """Turns values into JSON, and puts their arrays in the archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        # A network is shared by several models of a fit, and is stored once.
        self.seen: dict[int, tuple[str, Any]] = {}

    def encode(self, value: Any, name: str) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if isinstance(value, float) and not np.isfinite(value):
            return {"type": "float", "value": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, tuple | list):
            items = [self.encode(item, f"{name}/{at}") for at, item in enumerate(value)]
            return items if isinstance(value, list) else {"type": "tuple", "items": items}
        if isinstance(value, range):
            return {"type": "range", "items": [value.start, value.stop, value.step]}
        if isinstance(value, dict):
            pairs = [
                [self.encode(key, name), self.encode(item, f"{name}/{_member(key, at)}")]
                for at, (key, item) in enumerate(value.items())
            ]
            return {"type": "dict", "items": pairs}
        if id(value) in self.seen:
            return {"type": "same", "as": self.seen[id(value)][0]}
        self.seen[id(value)] = name, value
        return {**self._encode_object(value, name), "name": name}

    def _encode_object(self, value: Any, name: str) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            entry = zipfile.ZipInfo(f"{name}.npy")
            with self.archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return {"type": "array"}
        if isinstance(value, pd.Index):
            return self._encode_labels(value, name)
        if isinstance(value, sparse.csr_array):
            kind, fields = "csr", _csr_fields(value)
        elif (kind := type(value).__name__) in _CLASSES:
            fields = {
                each.name: getattr(value, each.name)
                for each in dataclasses.fields(value)
                if each.init
            }
        else:
            raise TypeError(f"{name} is a {kind}, which a saved fit cannot hold.")
        encoded = {field: self.encode(item, f"{name}/{field}") for field, item in fields.items()}
        return {"type": kind, "fields": encoded}

    def _encode_labels(self, labels: pd.Index, name: str) -> dict[str, Any]:
        if isinstance(labels, pd.RangeIndex):
            values = self.encode(range(labels.start, labels.stop, labels.step), name)
        elif isinstance(labels.dtype, np.dtype) and labels.dtype != object:
            values = self.encode(labels.to_numpy(), f"{name}/labels")
        else:
            texts = labels.tolist()
            if labels.inferred_type != "string":
                texts = [self.encode(_plain(label), name) for label in texts]
            self.archive.writestr(zipfile.ZipInfo(f"{name}.json"), json.dumps(texts))
            return {"type": "labels"}
        return {"type": "index", "values": values}


class _Reader:
    """Undoes ``_Writer``."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.seen: dict[str, Any] = {}

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        match node["type"]:
            case "float":
                return float(node["value"])
            case "tuple":
                return tuple(self.decode(node["items"]))
            case "range":
                return range(*node["items"])
            case "dict":
                return dict(self.decode(node["items"]))
            case "same":
                return self.seen[node["as"]]
        self.seen[node["name"]] = value = self._decode_object(node)
        return value

    def _decode_object(self, node: dict[str, Any]) -> Any:
        kind = node["type"]
        if kind == "array":
            with self.archive.open(f"{node['name']}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        if kind == "index":
            return pd.Index(self.decode(node["values"]))
        if kind == "labels":
            labels = self.decode(json.loads(self.archive.read(f"{node['name']}.json")))
            return pd.Index(labels, tupleize_cols=False)
        if kind != "csr" and kind not in _CLASSES:
            raise ValueError(f"it names the unknown class {kind!r}")
        fields = {field: self.decode(value) for field, value in dict(node["fields"]).items()}
        if kind != "csr":
            return getattr(importlib.import_module(_CLASSES[kind]), kind)(**fields)
        parts = fields["data"].astype(float), fields["indices"], fields["indptr"]
        matrix = sparse.csr_array(parts, shape=fields["shape"])
        # Kernels trust these indices.
        matrix.check_format()
        return matrix


def _csr_fields(matrix: sparse.csr_array) -> dict[str, Any]:
    """Ties are mostly ones or small counts, which take an eighth of the space as bytes."""
    with np.errstate(invalid="ignore"):
        small = matrix.data.astype(np.uint8)
    data = small if np.array_equal(small, matrix.data) else matrix.data
    return {"data": data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": matrix.shape}


def _member(key: Any, position: int) -> str:
    """A dictionary key as part of a file's name."""
    return key if isinstance(key, str) and re.fullmatch(r"[a-z_]+", key) else str(position)


def _plain(label: Any) -> Any:
    """Labels other than text, numbers and tuples of them are stored as they print."""
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    return label if isinstance(label, str | int | float | np.number) else str(label)
