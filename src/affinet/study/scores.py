"""Files of scored replicates: one line of JSON per dataset."""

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


@contextmanager
def outcome_writer(path: Path) -> Iterator[Callable[[dict[str, Outcome]], object]]:
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8") as file:
        yield lambda outcomes: file.write(json.dumps(outcomes, default=vars) + "\n")


def read_outcomes(paths: Iterable[Path]) -> Iterator[dict[str, Outcome]]:
    """Each dataset's outcomes by method name, through all the batches in order."""
    for path in paths:
        with path.open(encoding="utf-8") as file:
            for line in file:
                yield {name: Outcome(**fields) for name, fields in json.loads(line).items()}
