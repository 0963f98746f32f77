"""What a figure of a study draws on, and the panels and legend that all kinds share."""

import itertools
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinet.plots.theme import COLUMN_WIDTH, PAGE_WIDTH, literal, method_colours, new_figure
from affinet.study.design import Design, Point, label
from affinet.study.published import Published

# Bands and bars are 95% intervals.
Z = 1.96
LINES = ("-", "--", "-.", ":")
PANEL_HEIGHT, LEGEND_HEIGHT = 1.6, 0.6

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class View:
    """One figure's settings from the config, with the study's tables by name."""

    name: str
    settings: dict[str, Any]
    design: Design
    all_methods: list[str]
    published: list[Published]
    labels: dict[str, str]
    tables: dict[str, Path]

    @property
    def measures(self) -> list[str]:
        return self.settings["measures"]

    @property
    def methods(self) -> list[str]:
        return self.settings["methods"]

    def colour(self, method: str) -> str:
        return method_colours(self.all_methods)[method]

    def text(self, name: str) -> str:
        return literal(self.labels.get(name, name.replace("_", " ")), width=60)

    def read(self, table: str, pattern: str = "{}") -> pd.DataFrame:
        """The figure's rows of a table: those whose measure fits ``pattern`` around one of ours."""
        wanted = pattern.format(f"(?:{'|'.join(self.measures)})")
        text = dict.fromkeys([*self.design.factors, "method", "baseline", "measure"], str)
        with pd.read_csv(
            self.tables[table], dtype=text, keep_default_na=False, na_values="", chunksize=200_000
        ) as chunks:
            rows = pd.concat(
                chunk[chunk["method"].isin(self.methods) & chunk["measure"].str.fullmatch(wanted)]
                for chunk in chunks
            )
        if rows.empty and table != "differences":
            logger.warning("The figure %s is empty: %s has none of its measures.", self.name, table)
        return rows

    @property
    def facets(self) -> list[Point]:
        """One for each combination of the factors that are not on an axis."""
        fixed = {name: [label(level)] for name, level in self.settings.get("where", {}).items()}
        factors = self.design.factors | fixed
        factors.pop(self.settings.get("x", ""), None)
        return [
            dict(zip(factors, levels, strict=True))
            for levels in itertools.product(*factors.values())
        ]

    def title(self, facet: Point) -> str:
        """Numbers and truth values need their factor's name, and labels speak for themselves."""
        parts = []
        for factor, level in facet.items():
            if factor not in self.settings.get("where", {}):
                if level in ("True", "False"):
                    parts.append(f"{'with' if level == 'True' else 'no'} {self.text(factor)}")
                elif level[0].isalpha():
                    parts.append(self.text(level))
                else:
                    parts.append(f"{self.text(factor)} = {literal(level)}")
        return ", ".join(parts)


def rows_at(rows: pd.DataFrame, point: Point, **more: str) -> pd.DataFrame:
    keep = np.ones(len(rows), bool)
    for column, value in (point | more).items():
        keep &= rows[column].to_numpy() == value
    return rows[keep]


def panel_grid(rows: int, columns: int, **sharing: Any) -> tuple[Figure, np.ndarray]:
    width = COLUMN_WIDTH if columns == 1 else max(PAGE_WIDTH, PANEL_HEIGHT * columns)
    figure = new_figure(width, PANEL_HEIGHT * rows + LEGEND_HEIGHT)
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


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
        columns = len(handles) if len(handles) <= most else most - 1
        figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=columns)
