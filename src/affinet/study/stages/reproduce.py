"""Put each published number beside ours."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from affinet.study.design import Design
from affinet.study.labels import Labels
from affinet.study.published import Published, published_numbers
from affinet.study.tables import number, read_table, table_writer
from affinet.study.typeset.pages import element, html_table, write_page
from affinet.study.typeset.table import Cell, Table, decimals, rounded

HEADINGS = "Published", "Ours", "Difference", "Tolerance", "Agrees", "Failed"
NOTE = (
    "Standard errors in brackets. Ours agrees with the published number if they differ by no more "
    "than the tolerance, which is two standard errors of their difference. Failed counts our "
    "failed fits, which are left out."
)


class Comparison(NamedTuple):
    estimate: float | None = None
    mcse: float | None = None
    difference: float | None = None
    tolerance: float | None = None
    agrees: bool | None = None


def run(
    job: dict[str, Any], *, summaries: list[Path], differences: list[Path], table: Path, page: Path
) -> None:
    labels, body = Labels(job["labels"]), []
    keys = "study", "at", "method", "baseline", "measure", "published", "published_se"
    with table_writer(table, *keys, *Comparison._fields) as write:
        for (study, entries), *paths in zip(job["studies"], summaries, differences, strict=True):
            numbers, design = list(published_numbers(entries)), Design(**job["designs"][study])
            ours = _estimates(paths, {published[:3] for published in numbers})
            for published in numbers:
                method, baseline, measure, point, value, se, _ = published
                rows = [r for r in ours[method, baseline, measure] if point.items() <= r.items()]
                rows = list(design.without_repeats(rows))
                found = _comparison(published, rows, design)
                at = "; ".join(f"{name} = {level}" for name, level in point.items())
                numeric = map(number, (value, se, *found[:-1]))
                write([study, at, method, baseline, measure, *numeric, found.agrees])
                names = labels(study), labels.measure(measure), labels.subject(method, baseline)
                failed = sum(int(row["failed"]) for row in rows)
                body.append(((*names, labels.point(point)), _cells(published, found, failed)))
    shown = Table("", ["Study", "Measure", "Method", ""], [(h,) for h in HEADINGS], body, NOTE)
    title = "Published numbers and ours"
    write_page(page, title, element("h1", title), html_table(shown))


def _estimates(paths: list[Path], wanted: set[Any]) -> dict[Any, list[dict[str, str]]]:
    found = defaultdict(list)
    for path in paths:
        for row in read_table(path):
            if (key := (row["method"], row.get("baseline", ""), row["measure"])) in wanted:
                found[key].append(row)
    return found


def _comparison(published: Published, rows: list[dict[str, str]], design: Design) -> Comparison:
    """Two simulation means agree if they are within two standard errors of their difference.

    Where the source gives no standard error, it follows from our spread and its replicates.
    """
    if not rows or not all(row["estimate"] for row in rows):
        return Comparison()
    estimate = sum(float(row["estimate"]) for row in rows) / len(rows)
    difference = estimate - published.value
    if not all(row["mcse"] for row in rows):
        return Comparison(estimate, difference=difference)
    # An option's levels share their datasets. Adding their errors is the bound for any correlation.
    errors: dict[tuple[str, ...], float] = defaultdict(float)
    spreads = errors.copy()
    for row in rows:
        datasets = tuple(row[factor] for factor in design.data_factors)
        errors[datasets] += float(row["mcse"])
        spreads[datasets] += float(row["mcse"]) * math.sqrt(int(row["replicates"]))
    mcse, spread = math.hypot(*errors.values()) / len(rows), math.hypot(*spreads.values())
    implied = spread / len(rows) / math.sqrt(published.replicates)
    tolerance = 2 * math.hypot(mcse, implied if published.se is None else published.se)
    return Comparison(estimate, mcse, difference, tolerance, abs(difference) <= tolerance)


def _cells(published: Published, ours: Comparison, failed: int) -> list[Cell]:
    printed = len(f"{published.value:f}".rstrip("0").partition(".")[2])
    places = max(decimals([published.value], [ours.mcse or 0]), printed)
    return [
        rounded(published.value, published.se, places),
        rounded(ours.estimate, ours.mcse, places),
        rounded(ours.difference, None, places),
        rounded(ours.tolerance, None, places),
        Cell({True: "yes", False: "no", None: "–"}[ours.agrees]),
        Cell(str(failed)),
    ]
