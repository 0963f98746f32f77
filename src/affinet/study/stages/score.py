"""Compare a batch's estimates with the truth."""

import itertools
from pathlib import Path
from typing import Any

from affinet.study.failures import Attempts
from affinet.study.fitting.guest.arrays import unpack
from affinet.study.functions import load
from affinet.study.provenance import stage_notes
from affinet.study.receipts import merged_notes
from affinet.study.records import read_records
from affinet.study.replicate import Method
from affinet.study.scores import Outcome, outcome_writer
from affinet.study.scoring import MeasureClash, score

# Draws serve figures, which gain nothing from more replicates than this.
REPLICATES_WITH_DRAWS = 100


def run(
    job: dict[str, Any], *, truth: Path, fits: list[Path], made: list[Path], scores: Path
) -> dict[str, Any]:
    methods = [Method(**method) for method in job["methods"]]
    estimands = list(map(load, job["estimands"]))
    attempt = Attempts("score", fatal=(MeasureClash,))
    datasets = zip(range(*job["cases"]), read_records(truth), strict=True)
    cases = (each for dataset in datasets for each in itertools.repeat(dataset, job["variants"]))
    with outcome_writer(scores, job["replicates"], job["variants"]) as write:
        for (index, hidden), *fitted in zip(cases, *map(read_records, fits), strict=True):
            known, outcomes = unpack(hidden.packed), {}
            for method, fit in zip(methods, fitted, strict=True):
                estimates = unpack(fit.packed)
                for name in method.names:
                    scored, error = None, fit.error
                    if not error:
                        scored, error = attempt(score, estimands, known, estimates, name)
                    measures, draws = scored or ({}, {})
                    kept = draws if index % job["replicates"] < REPLICATES_WITH_DRAWS else {}
                    flags = estimates.get(f"{name}/converged")
                    converged = bool(error) or flags is None or bool(flags.all())
                    outcomes[name] = Outcome(
                        measures, kept, error, fit.seconds, fit.warning, converged, fit.software
                    )
            write(outcomes)
    return merged_notes(made) | stage_notes("score", job["libraries"])
