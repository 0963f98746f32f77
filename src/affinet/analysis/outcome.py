"""What each kind of analysis hands over to be written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from affinet.data.labels import lookalikes, show
from affinet.io.tables import Note

Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Outcome:
    """``data``, ``settings`` and ``results`` are the sections of ``summary.json``."""

    fit: Any
    tables: dict[str, pd.DataFrame]
    data: dict[str, Any]
    settings: dict[str, Any]
    results: dict[str, Any]
    # Keywords of plots.save_figures.
    figures: dict[str, Any] = field(default_factory=dict)


def note_counts(counts: dict[str, int], note: Note) -> None:
    """Those that are not 0."""
    shown = (f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items() if count)
    note(f"{'; '.join(shown).capitalize()}.")


def note_lookalikes(labels: pd.Index, name: str, note: Note) -> None:
    """In a list of pairs, a label typed in two ways becomes two nodes."""
    if pair := lookalikes(labels):
        note(f"Check {name}: {show(pair[0])} and {show(pair[1])} are counted as two labels.")
