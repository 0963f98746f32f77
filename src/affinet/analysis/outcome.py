"""What each kind of analysis hands over to be written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Outcome:
    """``data``, ``settings`` and ``results`` are the sections of ``summary.json``."""

    fit: Any
    tables: dict[str, pd.DataFrame]
    data: dict[str, Any]
    settings: dict[str, Any]
    results: dict[str, Any]
    level_names: list[str] = field(default_factory=list)
