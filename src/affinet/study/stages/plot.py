"""Draw the figures that a study's config lists."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from affinet.errors import InputError
from affinet.plots.theme import save_figure, themed
from affinet.study.design import Design
from affinet.study.figures import curves, distribution, methods, posteriors, ranks, timing, zipper
from affinet.study.figures.view import View, add_note
from affinet.study.functions import load
from affinet.study.labels import Labels
from affinet.study.published import published_numbers

KINDS = {
    "curves": curves,
    "distribution": distribution,
    "methods": methods,
    "posteriors": posteriors,
    "ranks": ranks,
    "time": timing,
    "zip": zipper,
}


def run(
    job: dict[str, Any],
    *,
    performance: Path,
    replicates: Path,
    draws: Path,
    timings: Path,
    figures: Path,
) -> None:
    design, published = Design(**job["design"]), list(published_numbers(job["published"]))
    tables = {path.stem: path for path in (performance, replicates, draws, timings)}
    figures.mkdir(exist_ok=True)
    for name, settings in job["figures"].items():
        view = View(name, settings, design, Labels(job["labels"]), tables, job["names"], published)
        figure = _draw(view)
        # The note hangs below the figure, whatever its layout, so the page must grow to hold it.
        grown: dict[Any, Any] = {"savefig.bbox": "tight", "savefig.pad_inches": 0.03}
        with mpl.rc_context(grown if add_note(figure, view) else {}):
            save_figure(figure, figures / name)


@themed
def _draw(view: View) -> Figure:
    if "function" not in view.settings:
        return KINDS[view.settings["kind"]].draw(view)
    figure = load(view.settings["function"])(view, **view.settings["options"])
    if not isinstance(figure, Figure):
        raise InputError(
            f"{view.settings['function']} must return a matplotlib Figure, "
            f"not {type(figure).__name__}."
        )
    return figure
