"""Make a study's folder ready, once."""

from pathlib import Path
from typing import Any

from affinet.study.earlier import set_aside_study


def run(job: dict[str, Any], *, folder: Path) -> None:
    set_aside_study(folder)
