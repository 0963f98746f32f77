import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from affinet.errors import InputError
from affinet.study.design import fit_seed
from affinet.study.fitting.guest.arrays import pack, unpack
from affinet.study.fitting.worker import Worker, within_limits
from affinet.study.records import Record
from affinet.study.replicate import Method

METHOD = Method("m", script=str(Path(__file__).with_name("misbehaving.py")))


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("worker") / "log"


@pytest.fixture(scope="module")
def worker(log):
    with log.open("a") as output, closing(Worker(METHOD, output)) as started:
        yield started


def fit(worker, act="", note=""):
    return worker.fit(1, {"act": act, "note": str(note)}, [pack({})])


def wait_until_gone(note):
    for pid in note.read_text().split():
        with suppress(psutil.NoSuchProcess):
            for _ in range(600):
                if psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE:
                    break
                time.sleep(0.05)
            else:
                pytest.fail(f"{pid} lives on")


def test_one_process_serves_fits_that_do_not_depend_on_each_other(worker):
    first, second = (unpack(fit(worker).packed) for _ in range(2))
    assert first["m/pid"] == second["m/pid"] != os.getpid()
    assert first["m/draws"].tolist() == second["m/draws"].tolist()
    assert first["m/draws"][0] == np.random.default_rng(fit_seed(1, "m")).random()


@pytest.mark.parametrize(
    ("act", "error"),
    [
        ("raise", "fit: ArithmeticError: two lines"),
        ("exit", "fit: SystemExit: 3"),
        ("leave", "fit: exit: the method ended its process, with status 0"),
        ("segfault", "fit: crash: SIGSEGV"),
        ("killed", "fit: out of memory: killed by the system"),
        ("refused", "fit: out of memory: MemoryError: Unable to allocate"),
    ],
)
def test_misbehaviour_is_one_failure_with_its_cause(worker, log, tmp_path, act, error):
    assert fit(worker, act, tmp_path / "note").error.startswith(error)
    assert not fit(worker).error
    assert act != "segfault" or "in string_at" in log.read_text()


def test_a_kill_from_outside_is_not_blamed_on_the_fit(worker, tmp_path):
    assert not fit(worker, "killed once", tmp_path / "note").error


def test_each_fit_has_its_own_warning_and_its_output_is_logged(worker, log):
    found = [fit(worker, act).warning for act in ("warn", "", "warn")]
    assert found == ["RuntimeWarning: careful", "", "RuntimeWarning: careful"]
    assert "chatter" in log.read_text()


@pytest.mark.parametrize("act", ["child", "server"])
def test_the_cpu_time_of_children_counts_once(worker, act):
    assert 0.25 < fit(worker, act).seconds < 0.55
    assert fit(worker).seconds < 0.15


@pytest.mark.parametrize(
    ("act", "limit", "error"),
    [
        ("hang", {"timeout": 0.5}, "fit: timeout: no answer in 0.5 s"),
        ("hog", {"max_mem_mb": 150}, "fit: out of memory: over max_mem_mb, 150 MB"),
    ],
)
def test_a_limit_ends_the_fit_and_its_children(tmp_path, act, limit, error):
    method, note = replace(METHOD, **limit), tmp_path / "note"
    note.touch()
    with (tmp_path / "log").open("a") as output, closing(Worker(method, output)) as worker:
        stopped = fit(worker, act, note)
        wait_until_gone(note)
    assert within_limits(stopped, method, 0).error == error
    assert within_limits(stopped, METHOD, 0) is None
    assert "in method" in (tmp_path / "log").read_text()


def test_a_hung_method_does_not_outlive_a_killed_job(tmp_path):
    note = tmp_path / "note"
    code = f"""
from affinet.study.fitting.worker import Method, Worker
Worker({METHOD!r}).fit(1, {{"act": "hang", "note": {str(note)!r}}}, [b""])"""
    with subprocess.Popen([sys.executable, "-c", code]) as job:
        while not (note.exists() and note.read_text()):
            assert job.poll() is None
            time.sleep(0.05)
        job.kill()
    wait_until_gone(note)


def test_a_stored_fit_is_judged_by_the_present_limits():
    slow = Record(1, b"estimates", wall=5)
    assert within_limits(slow, replace(METHOD, timeout=6), 0) == slow
    assert "timeout" in within_limits(slow, replace(METHOD, timeout=4), 0).error
    starved = Record(1, error="out of memory", stopped="memory", granted_mb=1000)
    assert within_limits(starved, METHOD, 1000) == starved
    assert within_limits(starved, METHOD, 2000) is None


@pytest.mark.parametrize(
    ("source", "cause"), [("import absent", "No module named"), ("exit(2)", "status 2")]
)
def test_a_script_that_cannot_start_fails_no_replicate(tmp_path, source, cause):
    (script := tmp_path / "broken.py").write_text(source)
    with pytest.raises(InputError, match=f"m cannot start .*broken.py: .*{cause}"):
        fit(Worker(Method("m", script=str(script))))
