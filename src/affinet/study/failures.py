"""A replicate that raises is recorded, and the batch goes on."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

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
        except Exception as error:
            if isinstance(error, self.fatal):
                raise
            if not self.logged:
                self.logged = True
                logger.exception("A replicate failed. It is recorded, and the batch goes on.")
            return None, f"{self.stage}: {type(error).__name__}: {' '.join(str(error).split())}"
