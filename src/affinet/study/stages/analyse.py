"""Fit a model to the user's own files, just as the ``affinet`` command does."""

from pathlib import Path
from typing import Any

from affinet.analysis import analyse
from affinet.study.earlier import set_aside


def run(job: dict[str, Any], *, draft: Path, replaces: Path, made: Path) -> None:
    """The draft will replace a folder, whose receipt is ``made``."""
    print(analyse(job["options"], draft))
    if replaces.exists() and not made.exists():
        set_aside(replaces)
