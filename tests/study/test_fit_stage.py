import json
from pathlib import Path

import pytest

from affinet.errors import InputError
from affinet.study.design import Design
from affinet.study.fitting.software import fit_inputs
from affinet.study.records import Record, read_records, record_writer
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
