"""Put each published number beside ours."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from affinet.study.pages import rounded, section, write_page
from affinet.study.published import Published, published_numbers
from affinet.study.tables import number, read_table, table_writer

NUMBERS = "published", "published_se", "estimate", "mcse", "difference", "tolerance"
COLUMNS = "study", "at", "method", "baseline", "measure", *NUMBERS, "agrees"
CAPTION = (
    "The estimate is ours. It agrees with the published number if their difference is within the "
    "tolerance, which is two standard errors of that difference."
)


def run(
    job: dict[str, Any], *, summaries: list[Path], differences: list[Path], table: Path, page: Path
) -> None:
    with table_writer(table, *COLUMNS) as write:
        for (study, entries), *paths in zip(job["studies"], summaries, differences, strict=True):
            numbers = list(published_numbers(entries))
            ours = _estimates(paths, {(n.method, n.baseline, n.measure) for n in numbers})
            for published in numbers:
                at = "; ".join(f"{name} = {level}" for name, level in published.at.items())
                method, baseline, measure, point, value, se = published
                rows = [r for r in ours[method, baseline, measure] if point.items() <= r.items()]
                cells = [number(value), number(se), *_comparison(published, rows)]
                write([study, at, method, baseline, measure, *cells])
    shown = [row | {name: rounded(row[name]) for name in NUMBERS} for row in read_table(table)]
    write_page(page, "Reproduction", section("Published numbers and ours", CAPTION, shown))


def _estimates(paths: list[Path], wanted: set[Any]) -> dict[Any, list[dict[str, str]]]:
    found = defaultdict(list)
    for path in paths:
        for row in read_table(path):
            if (key := (row["method"], row.get("baseline", ""), row["measure"])) in wanted:
                found[key].append(row)
    return found


def _comparison(published: Published, rows: list[dict[str, str]]) -> list[str]:
    """Two simulation means agree if they are within two standard errors of their difference.

    Where the source gives no standard error, it is taken to equal ours.
    """
    if not rows or not all(row["estimate"] for row in rows):
        return [""] * 5
    estimate = sum(float(row["estimate"]) for row in rows) / len(rows)
    difference = estimate - published.value
    if not all(row["mcse"] for row in rows):
        return [number(estimate), "", number(difference), "", ""]
    mcse = math.hypot(*(float(row["mcse"]) for row in rows)) / len(rows)
    tolerance = 2 * math.hypot(mcse, mcse if published.se is None else published.se)
    agrees = abs(difference) <= tolerance
    return [*map(number, (estimate, mcse, difference, tolerance)), str(agrees)]
