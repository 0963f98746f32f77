"""Fit one method to a batch of datasets."""

import time
from pathlib import Path
from typing import Any

from affinet.study.failures import Attempts
from affinet.study.records import Record, read_records, record_writer
from affinet.study.replicate import Method


def run(job: dict[str, Any], *, data: Path, truth: Path, fits: Path) -> None:
    method, attempt = Method(**job["method"]), Attempts("fit")
    truths = read_records(truth)
    with record_writer(fits) as write:
        for dataset in read_records(data):
            known = next(truths).arrays if method.sees_truth else None
            if dataset.error:
                write(dataset)
                continue
            start = time.process_time()
            estimates, error = attempt(method.fit, dataset.seed, dataset.arrays, known)
            write(Record(dataset.seed, estimates or {}, error, time.process_time() - start))
