"""Draw a batch of datasets. The truth goes in a file of its own, which fits do not open."""

from pathlib import Path
from typing import Any

from affinet.study.design import Design
from affinet.study.failures import Attempts
from affinet.study.fitting.guest.arrays import pack
from affinet.study.provenance import stage_notes
from affinet.study.records import Record, record_writer
from affinet.study.replicate import Generator


def run(job: dict[str, Any], *, data: Path, truth: Path) -> dict[str, Any]:
    design, generator = Design(**job["design"]), Generator(**job["generator"])
    attempt = Attempts("simulate")
    with record_writer(data) as write_data, record_writer(truth) as write_truth:
        for case in map(design.dataset, range(*job["cases"])):
            drawn, error = attempt(generator.draw, case.seed, design.values(case.point))
            observed, hidden = map(pack, drawn or ({}, {}))
            write_data(Record(case.seed, observed, error))
            write_truth(Record(case.seed, hidden, error))
    return stage_notes("simulate", job["libraries"])
