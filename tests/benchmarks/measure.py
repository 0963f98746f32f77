"""CPU time and peak memory, for us and for peers in other processes."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# A child's peak memory starts from its parent's, so a peer gets a small parent.
_WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(function, *arguments, **options):
    """The function's result, and the CPU seconds that it took."""
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def isolated(function, *arguments):
    """Run a module-level function in a fresh process. Returns its result and the peak MB."""
    # A spawned process would inherit this one's peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def _with_peak(function, arguments):
    return function(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def has_r_package(name):
    return _is_installed(name, ["Rscript", "-e", f"library({name})"])


def peer_python():
    """Peers that need an environment of their own are run with $PEER_PYTHON."""
    return os.environ.get("PEER_PYTHON", sys.executable)


def has_python_package(name):
    return _is_installed(name, [peer_python(), "-c", f"import {name}"])


def _is_installed(name, probe):
    # Some peers write a log wherever they are imported.
    with tempfile.TemporaryDirectory() as folder:
        if (
            shutil.which(probe[0])
            and not subprocess.run(probe, capture_output=True, cwd=folder).returncode
        ):
            return True
    print(f"{name} is not installed, so it is left out.")
    return False


def run_peer(*command):
    """Run a peer on one thread. It writes JSON to the path given last. Returns that and peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder) / "answer.json"
        watched = [sys.executable, "-S", "-c", _WATCHER, *map(str, command), answer]
        peak = subprocess.check_output(watched, env=os.environ | ONE_THREAD, cwd=folder)
        return json.loads(answer.read_text()), int(peak) / 1024


def report(title, rows):
    table = pd.DataFrame(rows).to_string(index=False, na_rep="", float_format="{:.4g}".format)
    print(f"\n{title}\n{table}", flush=True)
