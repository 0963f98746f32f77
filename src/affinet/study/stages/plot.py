"""Draw the figures that a study's config lists."""

from pathlib import Path
from typing import Any

from affinet.plots.theme import save_figure
from affinet.study.design import Design
from affinet.study.figures import curves, methods, posteriors, ranks
from affinet.study.figures.view import View
from affinet.study.published import published_numbers

KINDS = {"curves": curves, "methods": methods, "posteriors": posteriors, "ranks": ranks}


def run(
    job: dict[str, Any],
    *,
    summary: Path,
    differences: Path,
    replicates: Path,
    draws: Path,
    figures: Path,
) -> None:
    design, published = Design(**job["design"]), list(published_numbers(job["published"]))
    tables = {path.stem: path for path in (summary, differences, replicates, draws)}
    figures.mkdir(exist_ok=True)
    for name, settings in job["figures"].items():
        view = View(name, settings, design, job["names"], published, job["labels"], tables)
        save_figure(KINDS[settings["kind"]].draw(view), figures / name)
