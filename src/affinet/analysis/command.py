"""What every kind of analysis declares: a subcommand, and a ``model`` of ``analyses:``."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from affinet.errors import InputError, argument, spelling
from affinet.settings import SWITCH, Settings, as_list, refuse_unknown, setting, whole

if TYPE_CHECKING:
    from affinet.analysis.outcome import Outcome


class Command(Settings):
    """The checked options of an analysis. A subclass inherits the settings that it passes on.

    Its docstring is its help: what it finds, a blank line, and examples.
    """

    group = "running"
    model: ClassVar[str]
    # Whether a per-level flag takes several values.
    has_levels: ClassVar[bool] = False

    seed: int = setting(0, whole(0), "The same seed gives the same results.")
    figures: bool = setting(True, SWITCH, "Draw the plots.")
    graphml: bool | None = setting(
        None,
        SWITCH,
        "Write the network and its blocks or clusters for Gephi. By default, if small.",
    )

    def __init__(self, options: Mapping[str, Any]) -> None:
        """``options`` are by key, as the command and ``analyses:`` give them."""
        self.given = {key: value for key, value in options.items() if value is not None}
        declared, n_levels, values = self.declared(), self.count_levels(), {}
        refuse_unknown(self.given, [each.key for each in declared.values()])
        with spelling(self.as_key):
            for name, each in declared.items():
                value, read, spelt = self.given.get(each.key), each.kind.from_option, argument(name)
                if value is None and each.required:
                    raise InputError(f"{self.model} needs the option {spelt}.")
                if each.per_level:
                    listed = value if isinstance(value, list | tuple) else [value]
                    copies = n_levels if len(listed) == 1 else 1
                    values[name] = [read(spelt, one) for one in listed] * copies
                else:
                    values[name] = read(spelt, value)
            super().__init__(values, n_levels)

    def count_levels(self) -> int:
        """Of the ``given`` options."""
        return 1

    def analyse(self, *context: Any) -> "Outcome":
        """Call the analysis module with ``note``, ``threads`` and ``progress``.

        It is imported here and no sooner, since it loads NumPy.
        """
        raise NotImplementedError

    @classmethod
    def as_key(cls, name: str, *value: Any) -> str:
        """A library argument as ``analyses:`` spells it."""
        each = cls.declared().get(name)
        return ": ".join([each.key if each else name, *map(json.dumps, value)])

    @classmethod
    def as_flag(cls, name: str, *value: Any) -> str:
        """A library argument as the command line spells it."""
        each = cls.declared().get(name)
        if each is None:
            return " ".join([f"--{name}" if name in ("out", "threads") else name, *map(str, value)])
        if each.kind is SWITCH:
            return each.flag.replace("--", "--no-") if value == (False,) else each.flag
        words = {meant: word for word, meant in each.kind.words.items()}
        values = as_list(*value) if value else []
        return " ".join([each.flag, *(str(words.get(one, one)) for one in values)])
