"""The kernel cache, forks and plain Python, on a toy package in processes of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TOY = {
    "__init__.py": "",
    "constants.py": "SCALE = 2\n",
    "printing.py": "",
    "inner/__init__.py": "",
    "inner/steps.py": """
from affinet._numerics.compilation import step
from .. import (  # the (only) link to the constant
    constants,
)
scaled = step(lambda x: constants.SCALE * x)
""",
    "inner/kernels.py": """
from affinet._numerics.compilation import kernel
from toy.inner.steps import scaled
first = kernel(lambda x: scaled(x))
second = kernel(lambda x: scaled(x) + 1)
low = kernel(lambda pair: pair.low)
""",
}


class Toy:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache/affinet"
        for name, source in TOY.items():
            self.write(name, source)

    def write(self, name, source):
        path = self.folder / "toy" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)

    def run(self, code="print(first(10))"):
        """What the code prints, and whether it compiled."""
        done = subprocess.run(
            [sys.executable, "-B", "-c", f"from toy.inner.kernels import *\n{code}"],
            cwd=self.folder,
            env=os.environ | {"NUMBA_CACHE_DIR": str(self.cache.parent)},
            capture_output=True,
            text=True,
            timeout=100,
        )
        assert done.returncode == 0, done.stderr
        self.messages = done.stderr
        return done.stdout.strip(), "is compiling" in done.stderr


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


def test_only_an_edit_to_what_a_kernel_imports_compiles_it_again(toy):
    assert toy.run() == ("20", True)
    toy.write("printing.py", "WIDTH = 80\n")
    assert toy.run() == ("20", False)
    toy.write("constants.py", "SCALE = 3\n")
    assert toy.run() == ("30", True)


def test_named_tuples_that_differ_only_in_their_fields_do_not_share_code(toy):
    code = """
from collections import namedtuple
print(low(namedtuple("Pair", "low high")(1, 2)), low(namedtuple("Pair", "high low")(1, 2)))
"""
    assert toy.run(code) == ("1 2", True)
    assert toy.run(code) == ("1 2", False)


def test_damaged_files_are_compiled_again_and_mended(toy):
    code = "print(first(1), first(1.0), second(1))"
    toy.run(code)
    empty, cut, altered = toy.cache.glob("*/*")
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-100])
    stored = bytearray(altered.read_bytes())
    stored[len(stored) // 2] ^= 0xFF
    altered.write_bytes(stored)
    assert toy.run(code) == ("2 2.0 3", True)
    assert toy.run(code) == ("2 2.0 3", False)


def test_a_cache_that_cannot_be_written_costs_one_warning(toy):
    # Permissions would not stop root, so the disk is full instead.
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert toy.run(f"{full}\nprint(first(1), second(1))") == ("2 3", True)
    assert toy.messages.count("NUMBA_CACHE_DIR") == 1
    toy.cache = toy.folder / "toy/constants.py/affinet"
    assert toy.run() == ("20", True)
    assert toy.messages.count("NUMBA_CACHE_DIR") == 1


def test_only_our_own_unused_folders_are_removed(toy):
    toy.run()
    (used,) = toy.cache.iterdir()
    unused, recent, foreign = (toy.cache / n for n in ("a-" + "0" * 16, "b-" + "0" * 16, "notes"))
    for folder in unused, recent, foreign:
        folder.mkdir()
    for folder in used, unused, foreign:
        os.utime(folder, (0, 0))
    toy.run("first(1), second(1)")
    assert set(toy.cache.iterdir()) == {used, recent, foreign}


def test_a_child_compiles_though_it_was_forked_while_a_thread_compiled(toy):
    code = """
import multiprocessing, threading, time
from numba.core import event

class Slow(event.Listener):
    def on_start(self, _):
        if not compiling.is_set():
            compiling.set()
            time.sleep(0.3)
    def on_end(self, _):
        pass

def work(x):
    return second(x)

first(1)
compiling = threading.Event()
event.register("numba:compile", Slow())
threading.Thread(target=first, args=[1.0]).start()
compiling.wait()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(work, [1, 2]).get(60), second(3))
"""
    assert toy.run(code)[0] == "[3, 5] 7"


def test_lanes_pass_their_tests_in_plain_python():
    tests = Path(__file__).with_name("test_lanes.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
