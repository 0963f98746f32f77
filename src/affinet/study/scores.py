"""Files of scored replicates: one line of JSON for each dataset and variant.

Where options are factors, a file starts with the numbers of replicates and of variants.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from affinet.io.atomic import atomic_path

# An estimand reports a parameter's error, and whether an interval covered it, under these.
ERROR, COVERED = "error_", "covered_"


@dataclass(frozen=True)
class Outcome:
    """How one method did on one dataset. A failure has an error and no measures."""

    measures: dict[str, float]
    draws: dict[str, list[float]]
    error: str
    seconds: float
    warning: str = ""
    converged: bool = True
    software: str = ""


@contextmanager
def outcome_writer(
    path: Path, replicates: int = 1, variants: int = 1
) -> Iterator[Callable[[dict[str, Outcome]], object]]:
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8") as file:
        if variants > 1:
            print([replicates, variants], file=file)
        yield lambda outcomes: file.write(json.dumps(outcomes, default=vars) + "\n")


def read_outcomes(paths: Iterable[Path]) -> Iterator[dict[str, Outcome]]:
    """Each case's outcomes by method name, in the design's order."""
    for line in _lines_by_case(paths):
        yield {name: Outcome(**fields) for name, fields in json.loads(line).items()}


def _lines_by_case(paths: Iterable[Path]) -> Iterator[str]:
    replicates, variants, held = 1, 1, list[str]()
    for path in paths:
        with path.open(encoding="utf-8") as file:
            for line in file:
                if line.startswith("["):
                    replicates, variants = json.loads(line)
                    continue
                held.append(line)
                if len(held) == replicates * variants:
                    for variant in range(variants):
                        yield from held[variant::variants]
                    held.clear()
