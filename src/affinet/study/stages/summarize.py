"""Estimate each method's performance at each point of the grid."""

import functools
import itertools
import math
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from affinet.errors import InputError
from affinet.study.design import Design
from affinet.study.moments import Estimate
from affinet.study.performance import TROUBLES, Performance, Subject
from affinet.study.scores import Outcome, read_outcomes
from affinet.study.tables import number, read_table, table_writer

COLUMNS = "measure", "estimate", "mcse", "replicates", "failed"
FURTHER = "warned", "unconverged", "mc_lower", "mc_upper", "replicates_needed", "parameter"


def run(
    job: dict[str, Any],
    *,
    scores: list[Path],
    failures: Path,
    summary: Path,
    differences: Path,
    performance: Path,
) -> None:
    design, methods = Design(**job["design"]), job["fit_behind"]
    pairs = [Subject(*pair) for pair in job["comparisons"]]
    # A method that always failed at a point still gets rows there, named by what it has elsewhere.
    anywhere = functools.cache(lambda: next(_by_point(scores, pairs, design.n_cases)))
    # An oracle may not know the generator's model, which is no reason to stop the other methods.
    failed, unscored = Counter[str](), set(methods.values()) - set(job.get("oracles", ()))
    keys = *design.factors, "method"
    with (
        table_writer(summary, *keys, *COLUMNS) as write_summary,
        table_writer(differences, *keys, "baseline", *COLUMNS) as write_gap,
        table_writer(performance, *keys, "baseline", *COLUMNS, *FURTHER) as write_all,
    ):
        points = map(design.point, range(design.n_points))
        for point, here in zip(points, _by_point(scores, pairs, design.replicates), strict=False):
            for subject in *map(Subject, methods), *pairs:
                counts = [here.troubles[subject][kind] for kind in TROUBLES]
                estimates = here.of(subject)
                if not subject.baseline:
                    failed[subject.method] += counts[0]
                    unscored -= {methods[subject.method]} if estimates else set()
                if not estimates and (counts[0] or not subject.baseline):
                    estimates = dict.fromkeys(anywhere().of(subject), Estimate())
                for measure, found in (here.reliability(subject) | estimates).items():
                    cells = [measure.name, *map(number, found[:2]), found.replicates, counts[0]]
                    needed = _needed(job["target_mcse"], measure.name, found, design.replicates)
                    further = *counts[1:], *map(number, found[2:4]), needed, measure.parameter
                    write_all([*point.values(), *subject, *cells, *further])
                    if measure in estimates:
                        write = write_gap if subject.baseline else write_summary
                        write([*point.values(), *filter(None, subject), *cells])
        _refuse_idle_methods(design, failed, unscored, failures)


def _by_point(scores: list[Path], pairs: list[Subject], replicates: int) -> Iterator[Performance]:
    """A second reader follows the first, but only as far as there are intervals to debias."""
    ahead, behind, passed = read_outcomes(scores), read_outcomes(scores), 0
    while True:
        here = _performance(itertools.islice(ahead, replicates), pairs)
        passed += replicates
        if here.has_intervals:
            here.debias(itertools.islice(behind, passed - replicates, passed))
            passed = 0
        yield here


def _performance(outcomes: Iterable[dict[str, Outcome]], pairs: list[Subject]) -> Performance:
    performance = Performance(pairs)
    for replicate in outcomes:
        performance.add(replicate)
    return performance


def _needed(targets: dict[str, float], measure: str, found: Estimate, replicates: int) -> str:
    """The study's replicates at which the error would meet its target, failing as often as now."""
    matching = [target for pattern, target in targets.items() if fnmatchcase(measure, pattern)]
    if not matching or found.mcse is None:
        return ""
    excess = found.mcse / min(matching)
    needed = replicates * excess * excess
    return str(max(math.ceil(needed), 2)) if math.isfinite(needed) else ""


def _refuse_idle_methods(
    design: Design, failed: Counter[str], unscored: set[str], failures: Path
) -> None:
    total, folder = design.n_datasets, shlex.quote(str(failures.parent))
    for method, count in failed.items():
        if count == design.n_cases:
            first = next(row["error"] for row in read_table(failures) if row["method"] == method)
            raise InputError(
                f"{method} failed on {total} of the {total} datasets of {design.study}, first "
                f'with "{first}". {failures} has each error, and the command that replays it. '
                "Failed fits are stored too: if the cause lay outside the method's code, run "
                f"`python -m affinet.study.prune {folder} --failed` to have them tried again."
            )
    if unscored:
        raise InputError(
            f"No estimand of {design.study} scores what {min(unscored)} returns, on any "
            "dataset. docs/extending.md lists the estimates that each one needs."
        )
