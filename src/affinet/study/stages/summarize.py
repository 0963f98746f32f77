"""Estimate each method's performance at each point of the grid."""

import functools
import itertools
import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from affinet.errors import InputError
from affinet.study.design import Design
from affinet.study.performance import Estimate, Performance
from affinet.study.scores import Outcome, read_outcomes
from affinet.study.tables import number, read_table, table_writer

COLUMNS = "measure", "estimate", "mcse", "replicates", "failed"

logger = logging.getLogger(__name__)


def run(
    job: dict[str, Any], *, scores: list[Path], failures: Path, summary: Path, differences: Path
) -> None:
    design, methods = Design(**job["design"]), job["fit_behind"]
    pairs = [(method, baseline) for method, baseline in job["comparisons"]]
    # A method that always failed at a point still gets rows there, named by what it has elsewhere.
    anywhere = functools.cache(lambda: _performance(read_outcomes(scores), pairs))
    outcomes, failed = read_outcomes(scores), Counter[str]()
    unscored = set(methods.values())
    with (
        table_writer(summary, *design.factors, "method", *COLUMNS) as write_summary,
        table_writer(differences, *design.factors, "method", "baseline", *COLUMNS) as write_gap,
    ):
        for point in map(design.point, range(design.n_points)):
            here = _performance(itertools.islice(outcomes, design.replicates), pairs)
            for method in methods:
                failed[method] += here.failed[method]
                if estimates := here.of(method):
                    unscored.discard(methods[method])
                for estimate in estimates or _blank(anywhere().of(method)):
                    write_summary([*point.values(), method, *_cells(estimate), here.failed[method]])
            for pair in pairs:
                gaps = here.between(pair)
                if not gaps and here.failed[pair]:
                    gaps = _blank(anywhere().between(pair))
                for gap in gaps:
                    write_gap([*point.values(), *pair, *_cells(gap), here.failed[pair]])
        for method, count in (+failed).items():
            first = next(row["error"] for row in read_table(failures) if row["method"] == method)
            notice = (
                f"{method} failed on {count} of the {design.n_cases} datasets of {design.study}, "
                f'first with "{first}". '
                f"{failures} has each error, and the command that replays it."
            )
            if count == design.n_cases:
                raise InputError(notice)
            logger.warning(notice)
        if unscored:
            raise InputError(
                f"No estimand of {design.study} scores what {min(unscored)} returns, on any "
                "dataset. docs/extending.md lists the estimates that each one needs."
            )


def _performance(outcomes: Iterable[dict[str, Outcome]], pairs: list[Any]) -> Performance:
    performance = Performance(pairs)
    for replicate in outcomes:
        performance.add(replicate)
    return performance


def _blank(estimates: list[Estimate]) -> list[Estimate]:
    return [Estimate(estimate.measure, None, None, 0) for estimate in estimates]


def _cells(estimate: Estimate) -> tuple[str, str, str, int]:
    return estimate.measure, number(estimate.estimate), number(estimate.mcse), estimate.replicates
