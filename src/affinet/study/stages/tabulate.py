"""Lay a study's summary out for reading, under its aim and estimands."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from affinet.study.pages import element, rounded, section, write_page
from affinet.study.performance import BIAS, COVERAGE, EMPIRICAL_SE, MSE, RMSE
from affinet.study.tables import read_table

PER_PARAMETER = BIAS, EMPIRICAL_SE, MSE, RMSE, COVERAGE
MOST_ROWS = 20_000

Row = dict[str, str]


def run(job: dict[str, Any], *, summary: Path, differences: Path, page: Path) -> None:
    factors = list(job["design"]["factors"])
    alone, paired = (
        list(itertools.islice(read_table(p), MOST_ROWS)) for p in (summary, differences)
    )
    is_cut = MOST_ROWS in (len(alone), len(paired))
    write_page(
        page,
        job["design"]["study"],
        element("p", f"{job['aim']} Each point has {job['design']['replicates']} replicates."),
        element("p", "The tables are cut short. The CSV files are whole.") if is_cut else "",
        element("h2", "Estimands"),
        f"<ul>{''.join(element('li', text) for text in job['estimands'])}</ul>",
        section(
            "Performance",
            "Means over the replicates, with Monte Carlo errors in brackets.",
            _wide(filter(_is_plain, alone), [*factors, "method", "failed"]),
        ),
        section(
            "Paired differences",
            "The method less its baseline, on the same datasets.",
            _wide(filter(_is_plain, paired), [*factors, "method", "baseline", "failed"]),
        ),
        section(
            "Parameters",
            "Over the replicates that could score the parameter. Coverage is of 95% intervals.",
            _wide(
                map(_split, itertools.filterfalse(_is_plain, alone)),
                [*factors, "method", "parameter", "replicates"],
            ),
        ),
    )


def _is_plain(row: Row) -> bool:
    return not row["measure"].startswith(PER_PARAMETER)


def _split(row: Row) -> Row:
    prefix = next(filter(row["measure"].startswith, PER_PARAMETER))
    return row | {"measure": prefix[:-1], "parameter": row["measure"].removeprefix(prefix)}


def _wide(rows: Iterable[Row], keys: list[str]) -> list[Row]:
    """One row for each combination of the keys, with a column for each measure."""
    wide: dict[tuple[str, ...], Row] = {}
    for row in rows:
        cells = wide.setdefault(tuple(row[key] for key in keys), {key: row[key] for key in keys})
        error = f" ({rounded(row['mcse'])})" if row["mcse"] else ""
        cells[row["measure"]] = rounded(row["estimate"]) + error
    return list(wide.values())
