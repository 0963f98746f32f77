"""Answers requests for fits of a Python method, until there are no more.

A message is its length as a double, a line of JSON, and packed arrays. An empty one is the last.
"""

from __future__ import annotations

import faulthandler
import gc
import importlib
import json
import os
import random
import resource
import signal
import struct
import sys
import traceback
import warnings
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .arrays import as_estimates, pack, unpack

LENGTH = struct.Struct("<d")

# These concern a library's authors, and most arise only on import, so in a batch's first fit.
_NOT_ABOUT_THE_FIT = DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning


def encode(header: dict[str, Any], *packed: bytes) -> bytes:
    return b"".join([json.dumps([header, list(map(len, packed))]).encode(), b"\n", *packed])


def decode(message: bytes) -> tuple[dict[str, Any], list[bytes]]:
    start = message.index(b"\n") + 1
    header, sizes = json.loads(message[:start])
    packed = []
    for size in sizes:
        packed.append(message[start : start + size])
        start += size
    return header, packed


def load(function: str, script: str) -> Callable[..., Any]:
    """The method, after its module's ``warm_up``. A script is imported from its own folder."""
    folders = [str(Path(script).resolve().parent)] if script else []
    sys.path[:0] = [*folders, str(Path.cwd())]
    if script:
        spec: Any = spec_from_file_location(Path(script).stem, script)
        module, name = module_from_spec(spec), "method"
        sys.modules[spec.name] = module
        spec.loader.exec_module(module)
    else:
        path, _, name = function.rpartition(".")
        module = importlib.import_module(path)
    getattr(module, "warm_up", lambda: None)()
    return getattr(module, name)


def fit(method: Callable[..., Any], request: dict[str, Any], packed: list[bytes]) -> bytes:
    """The packed estimates. ``packed`` has the data, and for an oracle the truth."""
    seed, options = request["seed"], dict(request["options"])
    if packed[1:]:
        options["truth"] = unpack(packed[1])
    # A library that ignores `rng` would otherwise depend on the fits before this one.
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    result = method(unpack(packed[0]), np.random.default_rng(seed), **options)
    return pack(as_estimates(result, request["name"], request["reports"]))


def main(function: str, script: str, requests_path: str, answers_path: str) -> None:
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    # Imports make many objects and no garbage, so collecting less often shortens start-up.
    gc.set_threshold(50_000)
    worker = os.getpid()
    with Path(requests_path).open("rb") as requests, Path(answers_path).open("wb") as answers:
        try:
            method = load(function, script)
        except Exception as error:
            _send(answers, _failure(error))
            return
        _send(answers, {})
        while size := int(LENGTH.unpack(requests.read(LENGTH.size))[0]):
            request, packed = decode(requests.read(size))
            with warnings.catch_warnings(record=True) as caught:
                try:
                    header, estimates = {}, fit(method, request, packed)
                except (Exception, SystemExit) as error:
                    if os.getpid() != worker:
                        raise
                    header, estimates = _failure(error), b""
            told = [each for each in caught if not issubclass(each.category, _NOT_ABOUT_THE_FIT)]
            for each in told:
                warnings.showwarning(each.message, each.category, each.filename, each.lineno)
                header.setdefault("warning", f"{each.category.__name__}: {each.message}")
            _send(answers, header, estimates)
    gc.freeze()  # Or leaving would walk through every object once more.


def _failure(error: BaseException) -> dict[str, Any]:
    traceback.print_exc()
    return {"error": f"{type(error).__name__}: {error}", "memory": isinstance(error, MemoryError)}


def _send(answers: BinaryIO, header: dict[str, Any], estimates: bytes = b"") -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    clock = sum(each.ru_utime + each.ru_stime for each in usage)
    message = encode({**header, "pid": os.getpid(), "clock": clock}, estimates)
    answers.write(LENGTH.pack(len(message)) + message)
    answers.flush()
