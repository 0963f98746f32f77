"""The three kinds of compiled function.

Python calls a `kernel`, which is cached on disk. Only compiled code calls a `step` or a
`routine`, which is cached as part of the kernels that use it. With ``NUMBA_DISABLE_JIT=1`` all
three run as plain Python.

numba has no public way to drop reference counting (``_nrt``), to replace a function's cache
(``_cache``) or to reach its locks. The upper bounds on numba and llvmlite cover these.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import overload

from affinet._numerics.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

PLAIN_PYTHON = bool(cast(Any, numba.config).DISABLE_JIT)

_SHARED: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL = {"_nrt": False, "no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on the first call. A kernel may allocate and call kernels, and releases the GIL."""
    if PLAIN_PYTHON:
        # Compiled arithmetic overflows and divides by zero in silence.
        return np.errstate(all="ignore")(function)
    dispatcher = _compiled(function, nogil=True, _nrt=True, forceinline=False)
    # Only a function that its source file describes in full can be kept.
    if not function.__closure__ and Path(function.__code__.co_filename).is_file():
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def specialized(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel for exactly these types. Finding those of large tuples can outlast a short call."""
    return function if PLAIN_PYTHON else function.compile(tuple(map(numba.typeof, arguments)))


def step(function: Function) -> Function:
    """Compile into each caller. A step cannot allocate, which spares it reference counting."""
    return cast(Function, _compiled(function, **_INTERNAL, forceinline=True))


def routine(function: Function) -> Function:
    """A step that stays a function of its own: for a large one with several callers."""
    return cast(Function, _compiled(function, **_INTERNAL, forceinline=False))


def step_by_type(steps: Mapping[type, Any]) -> Callable[..., Any]:
    """One of several steps, chosen while compiling by the named tuple that is passed first."""

    def chosen(*arguments: Any) -> Any:
        return steps[type(arguments[0])](*arguments)

    options: Any = _SHARED | _INTERNAL | {"forceinline": True}

    @overload(chosen, strict=False, jit_options=options)
    def choose(*arguments: Any) -> Any:
        return steps[arguments[0].instance_class].py_func

    return chosen


def _compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Any option that is not given is inherited from whichever caller is compiled first."""
    return numba.njit(**_SHARED, **options)(function)


def _wait_for_compiler() -> None:
    global_compiler_lock.acquire()
    ffi.lib._lock.__enter__()


def _release_compiler() -> None:
    ffi.lib._lock.__exit__()
    global_compiler_lock.release()


# A child forked while another thread compiles would inherit locks that nobody will release.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_for_compiler,
        after_in_parent=_release_compiler,
        after_in_child=_release_compiler,
    )
