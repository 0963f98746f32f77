import json
import os
import sys
from pathlib import Path

import pytest

from affinet.errors import InputError
from affinet.study.design import Design
from affinet.study.fitting.software import fit_inputs
from affinet.study.records import Record, read_records, record_writer
from affinet.study.replay import replay
from affinet.study.replicate import Method
from affinet.study.sources import Sources
from affinet.study.stages import fit

SCRIPT = "def method(data, rng):\n    return {'x': 1}\n"


@pytest.mark.parametrize(
    ("edited", "addition", "stops"),
    [
        ("mine.py", "VERSION = 2", True),
        ("prior.txt", "2", True),
        ("mine.py", "def estimand(): pass", False),
    ],
)
def test_an_edit_after_planning_stores_no_fit_under_the_old_name(
    tmp_path, monkeypatch, edited, addition, stops
):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(SCRIPT)
    Path("prior.txt").write_text("1")
    method = Method("m", script="mine.py", depends_on=["prior.txt"])
    job, times = fit_inputs(method, Design("s", 1, {}, 1), Sources())
    with record_writer(Path("data")) as write:
        write(Record(1))
    with Path(edited).open("a") as file:
        file.write(addition)

    paths = {name: Path(name) for name in ("data", "truth", "fits", "folder", "log")}
    context = json.dumps({"study": {}, "times": dict.fromkeys(times, 0)})
    if stops:
        with pytest.raises(InputError, match="m was edited during the run"):
            fit.run(job, **paths, context=context, mem=0)
    else:
        fit.run(job, **paths, context=context, mem=0)
        assert [record.error for record in read_records(Path("fits"))] == [""]
    assert any(Path("folder").rglob("*.fits")) != stops


def test_a_replay_runs_in_the_conda_environment_of_its_job(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(SCRIPT)
    Path("env.yaml").touch()
    (python := tmp_path / "env/bin/python").parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\necho its own Python >&2\nexec "{sys.executable}" "$@"')
    python.chmod(0o755)
    method, design = Method("m", script="mine.py", conda="env.yaml"), Design("s", 1, {}, 1)
    generator = {"function": "tests.workflow.toy.normal", "parameters": {"mean": 0}}
    study = {"design": vars(design), "generator": generator, "methods": [vars(method)]}
    context = json.dumps({"study": study | {"estimands": []}, "times": {}})
    paths = {name: Path(name) for name in ("data", "truth", "fits", "folder", "log")}
    Path("data").touch()
    outside = os.environ["PATH"]
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "env"))
    monkeypatch.setenv("PATH", f"{python.parent}:{outside}")
    fit.run(fit_inputs(method, design, Sources()).settings, **paths, context=context, mem=0)
    monkeypatch.setenv("CONDA_PREFIX", "")
    monkeypatch.setenv("PATH", outside)

    replay(Path("folder"), "m", design.case(0).seed, [])
    assert "its own Python" in capfd.readouterr().err
    Path("env").rename("gone")
    with pytest.raises(InputError, match=r"environment of env\.yaml, which is not here"):
        replay(Path("folder"), "m", design.case(0).seed, [])
