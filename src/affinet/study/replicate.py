"""A study's generator and methods, as its config describes them."""

import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from affinet.study.fitting.guest.arrays import as_arrays
from affinet.study.functions import Arrays, load

# A script that ships in the package is named from there.
SHIPPED_SCRIPT = "affinet:"
GUEST = Path(__file__).parent / "fitting/guest"


@dataclass(frozen=True)
class Generator:
    """``function(rng, **parameters)`` returns the data and the truth."""

    function: str
    parameters: dict[str, Any] = field(default_factory=dict)
    depends_on: list[str] = field(default_factory=list)

    def draw(self, seed: int, factors: dict[str, Any]) -> tuple[Arrays, Arrays]:
        rng = np.random.default_rng(seed)
        data, truth = load(self.function)(rng, **self.parameters | factors)
        return as_arrays(data), as_arrays(truth)


@dataclass(frozen=True)
class Method:
    """``function(data, rng, **options)``, or the ``method`` in a script, returns estimates.

    With ``reports``, it returns several sets of estimates by name, and ``reports`` says which
    set goes by which method name in the tables. config/README.md describes each field.
    """

    name: str
    function: str = ""
    script: str = ""
    command: str = ""
    conda: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    reports: dict[str, str] = field(default_factory=dict)
    sees_truth: bool = False
    depends_on: list[str] = field(default_factory=list)
    if_installed: list[str] = field(default_factory=list)
    timeout: float | None = None
    max_mem_mb: float | None = None

    @property
    def names(self) -> list[str]:
        """The method names that its rows have in the tables."""
        return list(self.reports or [self.name])

    @property
    def script_path(self) -> Path:
        shipped = self.script.startswith(SHIPPED_SCRIPT)
        path = Path(self.script.removeprefix(SHIPPED_SCRIPT)).expanduser()
        return Path(__file__).parents[1] / path if shipped else path

    @property
    def in_r(self) -> bool:
        return self.script_path.suffix in (".R", ".r")

    @property
    def interpreter(self) -> list[str]:
        default = "Rscript" if self.in_r else "python" if self.conda else sys.executable
        program, *arguments = shlex.split(self.command) or [default]
        return [str(Path(program).expanduser()) if program.startswith("~") else program, *arguments]

    def guest_command(self, task: str) -> list[str]:
        """What runs one of the programs in fitting/guest with this method's interpreter."""
        words = [GUEST / f"{task}.R"] if self.in_r else [GUEST / "start.py", task]
        return [*self.interpreter, *map(str, words)]
