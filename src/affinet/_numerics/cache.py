"""Compiled kernels on disk.

numba's own cache misses edits to other files, lets two writers race on its index, and fails on a
damaged file. Here each kernel and signature has one file, named after all that it was compiled
from. A file that is damaged or half written fails gzip's checksum and is compiled again, so
processes need no lock.
"""

import functools
import gzip
import hashlib
import logging
import os
import pickle
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

logger = logging.getLogger(__name__)

_KEPT_SECONDS = 30 * 24 * 3600
_FOLDERS = "*-" + "[0-9a-f]" * 16
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


class KernelCache(caching.NullCache):
    """What numba asks before it compiles a kernel, and tells afterwards."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._line = function.__code__.co_firstlineno
        # Read while importing: by the first call, the files may no longer be what is running.
        self._folder = _folder(function.__module__, function.__code__.co_filename)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            stored = self._file(sig, target_context.codegen()).read_bytes()
            parts = pickle.loads(gzip.decompress(stored))
        except Exception:
            _say_once("affinet is compiling for this machine. Later fits start at once.")
            return None
        with suppress(OSError):
            os.utime(self._folder)
        return compiler.CompileResult._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        # Such code holds addresses, which mean nothing to another process.
        if cres.library.has_dynamic_globals:
            return
        stored = gzip.compress(serialize.dumps(cres._reduce()), compresslevel=1)
        _remove_unused(self._folder.parent)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file(sig, cres.codegen).write_bytes(stored)
        except OSError as error:
            _say_once(
                f"Cannot keep compiled code in {self._folder.parent}: {error.strerror}. "
                "Set NUMBA_CACHE_DIR to another folder, or every run will compile again."
            )

    def _file(self, arguments: Any, codegen: Any) -> Path:
        processor = codegen.magic_tuple()
        key = _digest(self._line, processor, [_layout(kind) for kind in arguments])
        return self._folder / f"{self._name}-{key}.gz"


def _layout(kind: Any) -> Any:
    """A type's name leaves out the fields of named tuples, which any module may define."""
    members = getattr(kind, "types", ())
    named = getattr(kind, "instance_class", None), getattr(kind, "fields", None)
    return str(kind), named, [_layout(member) for member in members]


def _folder(module: str, file: str) -> Path:
    """The folder for this version of a module, of all that it imports, and of the compiler."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "affinet"
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("NUMBA_") and name not in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")
    )
    sources = sorted(_sources(module, Path(file)).items())
    return root / f"{module}-{_digest(versions, settings, sources)}"


def _sources(module: str, file: Path) -> dict[str, str]:
    """Digests of a module and all that it imports, directly or not, from its package or affinet."""
    digests, pending = {}, [(module, file)]
    while pending:
        name, path = pending.pop()
        if name not in digests:
            digests[name], imported = _read(name, path, path.stat().st_mtime_ns)
            pending += imported
    return digests


@functools.cache
def _read(module: str, file: Path, _modified: int) -> tuple[str, list[tuple[str, Path]]]:
    source = file.read_text(encoding="utf-8")
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    roots = {
        package.partition(".")[0]: file.parents[package.count(".")],
        "affinet": Path(__file__).parents[1],
    }
    imported = []
    for name in _imported_names(source, package):
        top, *rest = name.split(".")
        if top in roots:
            place = roots[top].joinpath(*rest)
            paths = place.with_name(f"{place.name}.py"), place / "__init__.py"
            imported += [(name, path) for path in paths if path.is_file()]
    return _digest(source), imported


def _imported_names(source: str, package: str) -> Iterator[str]:
    """Every name that may be an imported module. Parsing in full would slow each start."""
    for origin, names in _IMPORT.findall(re.sub("#.*", "", source)):
        prefix = f"{resolve_name(origin, package)}." if origin else ""
        yield from (prefix + name for name in re.findall(r"[\w.]+", names))
        if origin:
            yield prefix[:-1]


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _remove_unused(root: Path) -> None:
    with suppress(OSError):
        for folder in root.glob(_FOLDERS):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _say_once(message: str) -> None:
    logger.warning(message)
