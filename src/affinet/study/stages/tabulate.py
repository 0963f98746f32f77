"""Write the tables that a study's config lists, and a page on the whole study."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from affinet.errors import InputError
from affinet.io.atomic import atomic_path
from affinet.study.design import Design
from affinet.study.exhibit import Exhibit, Row
from affinet.study.labels import STATISTICS, Labels
from affinet.study.performance import TROUBLES
from affinet.study.typeset.latex import latex_table
from affinet.study.typeset.layout import lay_out
from affinet.study.typeset.pages import element, folded, html_table, section, write_page
from affinet.study.typeset.table import Cell, Table

MOST_CELLS, MOST_COLUMNS = 20_000, 60

logger = logging.getLogger(__name__)


def run(job: dict[str, Any], *, performance: Path, timings: Path, page: Path, tables: Path) -> None:
    design, labels = Design(**job["design"]), Labels(job["labels"])
    sources = {"performance": performance, "timings": timings}
    exhibits = [Exhibit(name, s, design, labels, sources) for name, s in job["tables"].items()]
    chosen = {exhibit.name: _chosen(exhibit) for exhibit in exhibits}
    tables.mkdir(exist_ok=True)
    for name, table in chosen.items():
        write_page(tables / f"{name}.html", name, html_table(table))
        with atomic_path(tables / f"{name}.tex") as draft:
            source = latex_table(table, f"tab:{design.study}-{name}", job["tables"][name]["wide"])
            draft.write_text(source, encoding="utf-8")

    settings = {"methods": job["names"], "measures": [*(f"{s}*" for s in STATISTICS), "*"]}
    settings |= {"columns": ["measure"], "percent": [], "caption": ""}
    whole = Exhibit(design.study, settings, design, labels, sources)
    trouble = whole.trouble_note(whole.methods) or ["No fit failed, warned or missed convergence."]
    write_page(
        page,
        design.study,
        element("h1", labels(design.study)),
        element("p", job["aim"]),
        section("Design", "", _design(whole, job["estimands"])),
        section("Failures", "", *(element("p", line) for line in trouble)),
        section("Tables", "Each is also in tables/, as LaTeX.", *map(html_table, chosen.values())),
        section(
            "Replicates needed",
            "For the target error at every point. The row shows where the most are needed.",
            html_table(_needs(whole)) if job["target_mcse"] else "",
        ),
        section("All results", "", *_all_results(whole)),
    )


def _chosen(exhibit: Exhibit) -> Table:
    rows = exhibit.rows(*exhibit.measures, paired=exhibit.settings["paired"])
    shown = list(itertools.islice(rows, MOST_CELLS + 1))
    if not shown:
        logger.warning("The table %s is empty: no result has its measures.", exhibit.name)
        return Table(exhibit.settings["caption"], [], [("No results",)], [((), [Cell()])])
    table = lay_out(exhibit, shown)
    if len(shown) > MOST_CELLS or len(table.headings) > MOST_COLUMNS:
        raise InputError(
            f"studies.{exhibit.design.study}.tables.{exhibit.name} is over the limit of "
            f"{MOST_COLUMNS} columns and {MOST_CELLS:,} cells. Narrow it with `where`."
        )
    return table


def _design(whole: Exhibit, estimands: list[str]) -> str:
    labels = whole.labels
    entries = [
        *((labels(name), ", ".join(map(labels.level, ls))) for name, ls in whole.levels.items()),
        ("Replicates", f"{whole.design.replicates:,} at each point"),
        ("Methods", "; ".join(map(labels, whole.methods))),
        ("Estimands", " ".join(estimands)),
    ]
    return (
        f"<dl>{''.join(element('dt', term) + element('dd', text) for term, text in entries)}</dl>"
    )


def _needs(whole: Exhibit) -> Table:
    most: dict[tuple[str, ...], Row] = {}
    for row in itertools.chain(whole.rows("*"), whole.rows("*", paired=True)):
        if row["replicates_needed"]:
            key = row["measure"], row["method"], row["baseline"]
            most[key] = max(most.get(key, row), row, key=lambda r: int(r["replicates_needed"]))
    labels, body = whole.labels, []
    for (measure, *subject), row in sorted(most.items(), key=lambda item: item[0][0]):
        point = labels.point({factor: row[factor] for factor in whole.levels})
        stubs = labels.measure(measure), labels.subject(*subject), point
        cells = f"{float(row['mcse']):.2g}", f"{int(row['replicates_needed']):,}"
        body.append((stubs, list(map(Cell, cells))))
    stub = ["Measure", "Method", "Point" if whole.levels else ""]
    return Table("", stub, [("Error now",), ("Replicates",)], body)


def _all_results(whole: Exhibit) -> Iterator[str]:
    """A folded table of the plain measures, and one for each parameter; then the same, paired."""
    for paired in False, True:
        rows = list(itertools.islice(whole.rows("*", paired=paired), MOST_CELLS + 1))
        if len(rows) > MOST_CELLS:
            yield element("p", "The tables below are cut short. performance.csv is whole.")
        groups = defaultdict(list)
        for row in rows:
            if row["measure"] not in TROUBLES:
                groups[row["parameter"]].append(row)
        tables = {
            whole.labels(parameter): html_table(lay_out(whole, group))
            for parameter, group in sorted(groups.items())
        }
        title = "Paired differences" if paired else "Performance"
        yield folded(title, tables.pop("", ""))
        yield folded(f"{title}, by parameter", "".join(itertools.starmap(folded, tables.items())))
