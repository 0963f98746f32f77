"""A replicate that raises is recorded, and the batch goes on."""

import logging
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

# A table's cell, which a library's whole dump of its state should not fill.
LONGEST_MESSAGE = 1000

logger = logging.getLogger(__name__)


class Attempts:
    """Calls one stage's functions. Only the first traceback is logged, to keep logs short."""

    def __init__(self, stage: str, fatal: tuple[type[Exception], ...] = ()) -> None:
        self.stage, self.fatal = stage, fatal
        self.logged = False

    def __call__(self, step: Callable[..., Result], *arguments: Any) -> tuple[Result | None, str]:
        """The step's result, or None and one line that names the stage and the error."""
        try:
            return step(*arguments), ""
        except MemoryError:
            # The job's fault and not the replicate's: a retry gets more memory.
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, self.fatal):
                raise
            if not self.logged:
                self.logged = True
                logger.exception("A replicate failed. It is recorded, and the batch goes on.")
            return None, one_line(f"{self.stage}: {type(error).__name__}: {error}")


def replay_command(folder: Path, method: str, seed: int, levels: dict[str, str]) -> str:
    """``levels`` are those of the factors that set the method's options."""
    words = [str(folder), method, str(seed), *(f"{name}={level}" for name, level in levels.items())]
    return shlex.join(["python", "-m", "affinet.study.replay", *words])


def one_line(message: str) -> str:
    return " ".join(message.split())[:LONGEST_MESSAGE].encode(errors="replace").decode()
