"""Join a study's batches into tables with a row for each replicate, and record their origin."""

import shlex
from pathlib import Path
from typing import Any

from affinet.study.design import Design, fit_seed
from affinet.study.provenance import write_provenance
from affinet.study.scores import read_outcomes
from affinet.study.tables import number, table_writer


def run(
    job: dict[str, Any],
    *,
    scores: list[Path],
    replicates: Path,
    draws: Path,
    failures: Path,
    seeds: Path,
    timings: Path,
    provenance: Path,
) -> None:
    design, fits = Design(**job["design"]), job["fit_behind"]
    keys = *design.factors, "replicate", "method"
    cases = map(design.case, range(design.n_cases))
    with (
        table_writer(replicates, *keys, "measure", "value") as write_measure,
        table_writer(draws, *keys, "measure", "value") as write_draw,
        table_writer(failures, *keys, "dataset_seed", "seed", "error", "replay") as write_failure,
        table_writer(seeds, *keys, "dataset_seed", "seed") as write_seed,
        table_writer(timings, *keys, "cpu_seconds") as write_timing,
    ):
        for case, outcomes in zip(cases, read_outcomes(scores), strict=True):
            for method, outcome in outcomes.items():
                key = *case.point.values(), case.replicate, method
                seed = fit_seed(case.seed, fits[method])
                write_seed([*key, case.seed, seed])
                write_timing([*key, f"{outcome.seconds:.5f}"])
                for measure, value in sorted(outcome.measures.items()):
                    write_measure([*key, measure, number(value)])
                for measure, values in sorted(outcome.draws.items()):
                    for value in values:
                        write_draw([*key, measure, f"{value:.5g}"])
                if outcome.error:
                    replay = _replay_command(provenance.parent, method, case.seed)
                    write_measure([*key, "failed", 1])
                    write_failure([*key, case.seed, seed, outcome.error, replay])
    write_provenance(provenance, job)


def _replay_command(folder: Path, method: str, seed: int) -> str:
    return shlex.join(["python", "-m", "affinet.study.replay", str(folder), method, str(seed)])
