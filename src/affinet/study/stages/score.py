"""Compare a batch's estimates with the truth."""

from pathlib import Path
from typing import Any

from affinet.study.failures import Attempts
from affinet.study.functions import load
from affinet.study.records import read_records
from affinet.study.replicate import Method
from affinet.study.scores import Outcome, outcome_writer
from affinet.study.scoring import MeasureClash, score

# Draws serve figures, which gain nothing from more replicates than this.
REPLICATES_WITH_DRAWS = 100


def run(job: dict[str, Any], *, truth: Path, fits: list[Path], scores: Path) -> None:
    methods = [Method(**method) for method in job["methods"]]
    estimands = list(map(load, job["estimands"]))
    attempt = Attempts("score", fatal=(MeasureClash,))
    batch = zip(range(*job["cases"]), *map(read_records, [truth, *fits]), strict=True)
    with outcome_writer(scores) as write:
        for case, known, *fitted in batch:
            outcomes = {}
            for method, fit in zip(methods, fitted, strict=True):
                for name in method.names:
                    scored, error = None, fit.error
                    if not error:
                        scored, error = attempt(score, estimands, known.arrays, fit.arrays, name)
                    measures, draws = scored or ({}, {})
                    kept = draws if case % job["replicates"] < REPLICATES_WITH_DRAWS else {}
                    outcomes[name] = Outcome(measures, kept, error, fit.seconds)
            write(outcomes)
