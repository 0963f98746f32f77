"""Compile a module's kernels once, before its fits fan out."""

from typing import Any

from affinet.study.functions import load


def run(job: dict[str, Any]) -> None:
    load(f"{job['module']}.warm_up")()
