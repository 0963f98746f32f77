"""A method that does what its option says. It runs as a script."""

import ctypes
import os
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

BUSY = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\n"


def method(data, rng, act="", note=""):
    if act == "raise":
        raise ArithmeticError("two\nlines")
    if act == "exit":
        sys.exit(3)
    if act == "leave":
        os._exit(0)
    if act == "segfault":
        ctypes.string_at(0)
    if act == "killed" or (act == "killed once" and not Path(note).exists()):
        Path(note).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if act == "refused":
        np.empty(2**60, np.int8)
    if act == "hog":
        data["held"] = np.ones(25_000_000)
    if act == "hang":
        Path(note).write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}")
    if act in ("hog", "hang"):
        time.sleep(600)
    if act == "warn":
        warnings.warn("unused", DeprecationWarning, stacklevel=1)
        warnings.warn("careful", RuntimeWarning, stacklevel=1)
        print("chatter")
    if act == "child":
        subprocess.run([sys.executable, "-c", BUSY], check=True)
    if act == "server":
        command = [sys.executable, "-c", BUSY + "time.sleep(600)"]
        subprocess.Popen(command, stdout=subprocess.PIPE).stdout.readline()
    return {"pid": os.getpid(), "draws": [rng.random(), np.random.random()]}  # noqa: NPY002
