"""Result tables, written row by row so that their size never matters."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from affinet.io.atomic import atomic_path

# The tables' own columns, which no factor may be named after.
RESERVED = {
    *("study", "replicate", "method", "baseline", "measure", "value", "seed", "dataset_seed"),
    *("estimate", "mcse", "replicates", "failed", "error", "replay", "cpu_seconds", "parameter"),
    *("software", "warning"),
    *("warned", "unconverged", "mc_lower", "mc_upper", "replicates_needed"),
}


@contextmanager
def table_writer(path: Path, *columns: str) -> Iterator[Callable[[Iterable[Any]], Any]]:
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file, lineterminator="\n").writerow
        write(columns)
        yield write


def read_table(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def number(value: float | None) -> str:
    """Twelve digits, since processors can differ in the last few. None is left blank."""
    return "" if value is None else f"{value + 0.0:.12g}"
