"""What every fit can do, whatever its model."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from affinet.io import storage
from affinet.io.atomic import atomic_path
from affinet.io.graphml import Links, as_graph


class Section(NamedTuple):
    """A printed line, which may be a warning or the caption of a table."""

    text: str
    table: pd.DataFrame | None = None
    is_warning: bool = False


class Printed(ABC):
    """A result that prints as text, and as HTML in a notebook."""

    # Options of DataFrame.to_string and to_html.
    _table_style: ClassVar[dict[str, Any]]

    @abstractmethod
    def _sections(self) -> Iterator[Section]:
        """What is printed, title first."""

    def __repr__(self) -> str:
        return "\n".join(
            text if table is None else f"\n{text}\n{table.to_string(**self._table_style)}"
            for text, table, _ in self._sections()
        )

    def _repr_html_(self) -> str:
        parts = []
        for number, (text, table, is_warning) in enumerate(self._sections()):
            line = html.escape(text)
            if is_warning:
                line = f'<strong style="color: #d55e00">{line}</strong>'
            parts.append(f"<p>{line}</p>" if number else f"<p><strong>{line}</strong></p>")
            if table is not None:
                parts.append(table.to_html(**self._table_style))
        return f"<div>{''.join(parts)}</div>"


class Fit(Printed):
    """A fitted model. It prints, and has `tables`, `simulate` and `save`."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """The results by name, as the command writes them to CSV files."""

    @abstractmethod
    def simulate(self, seed: int | np.random.Generator = 0) -> Any:
        """A new dataset from the fitted model, laid out as the data were."""

    def save(self, path: str | Path) -> None:
        """Write the fit to one file, which `affinet.load` reads."""
        storage.save(path, *self._saved())

    def to_networkx(self) -> Any:
        """The observed network, with each node's block or clusters as attributes."""
        return as_graph(*self._graph())

    def write_graphml(self, path: str | Path) -> None:
        """Write `to_networkx` as GraphML, for Gephi. A file of that name is replaced."""
        from networkx import write_graphml

        with atomic_path(path) as draft:
            write_graphml(self.to_networkx(), draft, named_key_ids=True)

    @property
    def graph_size(self) -> int:
        """The nodes and the stored ties behind `to_networkx`."""
        levels, links = self._graph()
        return sum(map(len, levels)) + sum(each.values.nnz for each in links)

    @abstractmethod
    def _graph(self) -> tuple[list[pd.DataFrame], list[Links]]:
        """Each level's attributes by node, and the ties."""

    @abstractmethod
    def _saved(self) -> tuple[str, storage.Record]:
        """The model's name in a saved file, and the record."""
