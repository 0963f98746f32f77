"""What a run says at its end: what went wrong, what agrees with the papers, and where to look."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from affinet.study.design import Design
from affinet.study.exhibit import Row, trouble_sentence
from affinet.study.performance import TROUBLES
from affinet.study.provenance import read_study
from affinet.study.tables import read_table

MOST_LISTED = 5


def closing_summary(studies: list[Path], reproductions: list[Path]) -> str:
    """A few lines on the studies' folders and the tables of published numbers that exist."""
    done = [folder for folder in studies if (folder / "performance.csv").exists()]
    lines = [line for folder in done for line in _study(folder)]
    lines += [line for path in reproductions if path.exists() for line in _agreement(path)]
    return "\n".join(lines)


def _study(folder: Path) -> Iterator[str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    needed, reliability = 0, []
    for row in read_table(folder / "performance.csv"):
        needed = max(needed, int(row["replicates_needed"] or 0))
        if row["measure"] == "failed" and not row["baseline"]:
            reliability.append(row)
            replicates = int(row["replicates"])
    if (provenance := folder / "provenance.json").exists():
        study = read_study(provenance)
        design = Design(**study["design"]).as_reported(study["fit_behind"])
        reliability = list(design.without_repeats(reliability))
    for row in reliability:
        counts[row["method"]].update({key: int(row[key]) for key in (*TROUBLES, "replicates")})
    troubled = {m: seen for m, seen in counts.items() if any(seen[kind] for kind in TROUBLES)}
    yield f"{folder.name}:" + (
        "" if any(c["failed"] for c in counts.values()) else " no fit failed."
    )
    for method, seen in troubled.items():
        yield f"  {method}: {trouble_sentence(seen, seen['replicates'])}"
        if seen["failed"]:
            yield from _first_failure(folder / "failures.csv", method)
    if needed > replicates:
        yield f"  The target errors need {needed:,} replicates, and this run has {replicates:,}."
    places = [
        f"{folder / name}/" for name in ("figures", "tables") if any(folder.glob(f"{name}/[!.]*"))
    ]
    yield f"  See {', '.join([*places, str(folder / 'summary.html')])}"


def _first_failure(failures: Path, method: str) -> Iterator[str]:
    error = next(row["error"] for row in read_table(failures) if row["method"] == method)
    yield f'    First: "{textwrap.shorten(error, 200, placeholder="…")}"'
    yield f"    {failures} has each error, and the command that replays it."


def _agreement(path: Path) -> Iterator[str]:
    rows = list(read_table(path))
    verdicts = Counter(row["agrees"] for row in rows)
    if rows:
        unknown = f" {verdicts['']} cannot be judged." if verdicts[""] else ""
        agreeing = f"{verdicts['True']} of {len(rows)} published numbers agree with ours."
        yield f"{agreeing}{unknown} See {path}"
    yield from map(_disagreement, [row for row in rows if row["agrees"] == "False"][:MOST_LISTED])
    if verdicts["False"] > MOST_LISTED:
        yield f"  {verdicts['False'] - MOST_LISTED} more differ."


def _disagreement(row: Row) -> str:
    subject = " − ".join(filter(None, (row["method"], row["baseline"])))
    what = ", ".join(filter(None, (row["study"], subject, row["measure"], row["at"])))
    estimate, mcse = float(row["estimate"]), float(row["mcse"])
    return f"  Differs: {what} is {estimate:.3g} ({mcse:.2g}), against {row['published']}."
