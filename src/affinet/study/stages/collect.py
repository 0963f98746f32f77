"""Join a study's batches into tables with a row for each replicate, and record their origin."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from affinet.study.design import Design, fit_seed
from affinet.study.failures import replay_command
from affinet.study.provenance import write_provenance
from affinet.study.receipts import merged_notes
from affinet.study.scores import read_outcomes
from affinet.study.tables import number, table_writer


def run(
    job: dict[str, Any],
    *,
    scores: list[Path],
    made: list[Path],
    replicates: Path,
    draws: Path,
    failures: Path,
    warnings: Path,
    seeds: Path,
    timings: Path,
    provenance: Path,
) -> None:
    design, fits = Design(**job["design"]), job["fit_behind"]
    keys = *design.factors, "replicate", "method"
    cases = map(design.case, range(design.n_cases))
    software: dict[str, Counter[str]] = defaultdict(Counter)
    with (
        table_writer(replicates, *keys, "measure", "value") as write_measure,
        table_writer(draws, *keys, "measure", "value") as write_draw,
        table_writer(failures, *keys, "dataset_seed", "seed", "error", "replay") as write_failure,
        table_writer(warnings, *keys, "dataset_seed", "warning") as write_warning,
        table_writer(seeds, *keys, "dataset_seed", "seed") as write_seed,
        table_writer(timings, *keys, "cpu_seconds", "software") as write_timing,
    ):
        for case, outcomes in zip(cases, read_outcomes(scores), strict=True):
            for method, outcome in outcomes.items():
                key = *case.point.values(), case.replicate, method
                seed = fit_seed(case.seed, fits[method])
                write_seed([*key, case.seed, seed])
                write_timing([*key, f"{outcome.seconds:.5f}", outcome.software])
                if outcome.software:
                    software[method][outcome.software] += 1
                for measure, value in sorted(outcome.measures.items()):
                    write_measure([*key, measure, number(value)])
                for measure, values in sorted(outcome.draws.items()):
                    for value in values:
                        write_draw([*key, measure, f"{value:.5g}"])
                if outcome.error:
                    levels = design.levels(case.point, fits[method])
                    replay = replay_command(provenance.parent, method, case.seed, levels)
                    write_measure([*key, "failed", 1])
                    write_failure([*key, case.seed, seed, outcome.error, replay])
                if outcome.warning:
                    write_measure([*key, "warned", 1])
                    write_warning([*key, case.seed, outcome.warning])
                if not outcome.converged:
                    write_measure([*key, "unconverged", 1])
    write_provenance(provenance, job, merged_notes(made), software)
