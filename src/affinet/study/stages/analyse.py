"""Fit a model to the user's own files, just as the ``affinet`` command does."""

from pathlib import Path
from typing import Any

from affinet.analysis import analyse


def run(job: dict[str, Any], *, out: Path) -> None:
    print(analyse(job["options"], out))
