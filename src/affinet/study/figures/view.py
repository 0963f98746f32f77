"""What a figure of a study draws on, and the panels and legend that all kinds share."""

import logging
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from affinet.plots.theme import COLUMN_WIDTH, PAGE_WIDTH, literal, method_colours, new_figure
from affinet.study.design import Point
from affinet.study.exhibit import Exhibit
from affinet.study.performance import TROUBLES
from affinet.study.published import Published

LINES = ("-", "--", "-.", ":")
PANEL_HEIGHT, LEGEND_HEIGHT = 1.6, 0.6
NUMBERS = ["estimate", "mcse", "mc_lower", "mc_upper", "replicates", *TROUBLES]

# Timings are written to this many seconds, and a logarithmic axis has no 0.
SHORTEST = 1e-5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class View(Exhibit):
    """What a figure's function is given. Tables come as frames, cut to its methods and levels."""

    all_methods: list[str]
    published: list[Published]

    def colour(self, method: str) -> str:
        return method_colours(self.all_methods)[method]

    def text(self, name: str) -> str:
        """The label of a method, factor or measure. A method that had any trouble has a dagger."""
        text = self.marked(name) if name in self.all_methods else self.labels.measure(name)
        return literal(text, width=80)

    def title(self, facet: Point) -> str:
        return literal(
            self.labels.point({k: v for k, v in facet.items() if k not in self.held}), 80
        )

    def performance(self, *measures: str, paired: bool = False) -> pd.DataFrame:
        """Rows of performance.csv, by default for the figure's measures."""
        columns = [*self.design.factors, "method", "baseline", "measure", *NUMBERS]
        rows = self.rows(*measures or self.measures or ["*"], paired=paired)
        frame = pd.DataFrame(list(rows), columns=columns)
        frame[NUMBERS] = frame[NUMBERS].apply(pd.to_numeric).astype(float)
        return frame

    def read(self, table: str, pattern: str = ".*") -> pd.DataFrame:
        """The rows of replicates, draws or timings whose measure fits a regular expression."""
        text = dict.fromkeys([*self.design.factors, "method", "measure"], str)
        with pd.read_csv(
            self.tables[table], dtype=text, keep_default_na=False, na_values="", chunksize=200_000
        ) as chunks:
            return pd.concat(self._narrowed(chunk, pattern) for chunk in chunks)

    def required(self, rows: pd.DataFrame, source: str) -> pd.DataFrame:
        if rows.empty:
            logger.warning("The figure %s is empty: its measures have no %s.", self.name, source)
        return rows

    def _narrowed(self, rows: pd.DataFrame, pattern: str) -> pd.DataFrame:
        for column, kept in (self.levels | {"method": self.methods}).items():
            rows = rows[rows[column].isin(kept)]
        return rows[rows["measure"].str.fullmatch(pattern)] if "measure" in rows else rows


def any_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(names)})"


def margins(rows: pd.DataFrame) -> np.ndarray:
    """How far the 95% intervals reach below and above the estimates, as error bars take it."""
    estimate = rows["estimate"].to_numpy()
    return np.array([estimate - rows["mc_lower"], rows["mc_upper"] - estimate]).clip(0)


def rows_at(rows: pd.DataFrame, point: Point, **more: str) -> pd.DataFrame:
    keep = np.ones(len(rows), bool)
    for column, value in (point | more).items():
        keep &= rows[column].to_numpy() == value
    return rows[keep]


def panel_grid(rows: int, columns: int, **sharing: Any) -> tuple[Figure, np.ndarray]:
    width = COLUMN_WIDTH if columns == 1 else max(PAGE_WIDTH, PANEL_HEIGHT * columns)
    figure = new_figure(width, PANEL_HEIGHT * rows + LEGEND_HEIGHT)
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def grid_of_facets(view: View, groups: int, **sharing: Any) -> tuple[Figure, np.ndarray]:
    """A panel for each facet of each group of measures.

    The last factor that varies runs across the page. If none does, the groups do.
    """
    facets = view.facets
    widths = [len({facet[factor] for facet in facets}) for factor in facets[0]]
    columns = next((width for width in reversed(widths) if width > 1), groups)
    return panel_grid(len(facets) * groups // columns, columns, **sharing)


def ring_failures(panel: Axes, rows: pd.DataFrame, x: Any, y: Any, colour: str) -> None:
    """Circle the estimates that leave out failed fits."""
    if (failed := (rows["failed"] > 0).to_numpy() & (rows["measure"] != "failed").to_numpy()).any():
        points = np.asarray(x)[failed], np.asarray(y)[failed]
        panel.plot(*points, "o", ms=6.5, mfc="none", mec=colour, mew=0.7, zorder=4, gid="failed")


def label_seconds(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis, once all is drawn."""
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high > 300 * low else (1, 3) if high > 20 * low else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def add_note(figure: Figure, view: View) -> bool:
    """Say below the figure which of its methods had trouble, and whether there is such a note."""
    methods = view.methods
    if view.settings["kind"] == "methods":
        baselines = (row["baseline"] for row in view.rows("failed", paired=True))
        methods = list(dict.fromkeys([*methods, *baselines]))
    if not (lines := view.trouble_note(methods)):
        return False
    if any(view.troubles[method]["failed"] for method in methods):
        is_ringed = figure.findobj(lambda artist: artist.get_gid() == "failed")
        lines.append(view.left_out + (". Rings mark the points with any." if is_ringed else "."))
    width = int(figure.get_figwidth() * 18)
    text = "\n".join(literal(part, width) for line in lines for part in textwrap.wrap(line, width))
    figure.text(0.01, 0, text, va="top", fontsize=7, gid="note")
    return True


def add_legend(figure: Figure) -> None:
    """One legend above the panels, with each label once."""
    panels: list[Axes] = figure.axes
    handles = {
        text: handle
        for panel in panels
        for handle, text in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if len(handles) > 1 or "Published" in handles:
        most = 2 if figure.get_figwidth() <= COLUMN_WIDTH else 4
        for columns in range(len(handles) if len(handles) <= most else most - 1, 0, -1):
            legend = figure.legend(
                handles.values(), handles.keys(), loc="outside upper center", ncols=columns
            )
            if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
                return
            legend.remove()
