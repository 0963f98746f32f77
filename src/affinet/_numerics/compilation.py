"""How kernels are compiled and cached.

A ``kernel`` is called from Python and cached on disk. A ``step`` is called from compiled code
only, and is cached as part of the kernels that use it.

numba's own cache misses edits to a callee in another file, and two writers can race on its
index. So each version of the compiled source gets a folder of its own, written under a lock.
"""

import functools
import hashlib
import inspect
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import platformdirs
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def step(function: Function) -> Function:
    """Compile part of a kernel. It cannot allocate, which spares it reference counting."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: Function) -> Function:
    """Compile a function on its first call. It releases the GIL, so threads can share it."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    config: Any = numba.config
    users_choice, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = users_choice
    load_or_compile = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        with global_compiler_lock, _lock(folder), event.install_listener("numba:compile", _notice):
            return load_or_compile(signature)

    dispatcher.compile = compile_alone
    return cast(Function, dispatcher)


@functools.cache
def _cache_folder(package: Path) -> Path:
    """The folder for this package's compiled source, on this Python, numba and processor."""
    processor = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features()
    digest = hashlib.sha256(
        f"{sys.version} {numba.__version__} {processor[0]} {processor[1].flatten()}".encode()
    )
    for path in sorted({*package.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        source = path.read_bytes()
        if b"affinet._numerics.compilation" in source:
            digest.update(source)
    return _cache_root() / f"{package.name}-{digest.hexdigest()[:16]}"


@functools.cache
def _cache_root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "affinet"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        logger.warning("Cannot write to %s. Set NUMBA_CACHE_DIR to keep compiled code.", root)
        return Path(_scratch().name)
    return root


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """A private folder that lasts as long as the process."""
    return tempfile.TemporaryDirectory(prefix="affinet-")


@functools.cache
def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "lock")


class _CompilingNotice(event.Listener):
    """Tells the user, once, why the first fit is slow."""

    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            self.given = True
            logger.warning("affinet is compiling for this machine. Later fits start at once.")

    def on_end(self, _: event.Event) -> None:
        pass


_notice = _CompilingNotice()
