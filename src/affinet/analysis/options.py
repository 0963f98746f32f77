"""The kinds of analysis. Their options are checked without opening any file."""

from collections.abc import Mapping
from typing import Any

from affinet.analysis.blocks_command import SBM, Bipartite, Multilevel
from affinet.analysis.clusters_command import Manet
from affinet.analysis.command import Command
from affinet.checks import one_of
from affinet.io.paths import split_sheet
from affinet.settings import as_list

COMMANDS: dict[str, type[Command]] = {
    each.model: each for each in (Manet, Multilevel, SBM, Bipartite)
}


def check(options: Mapping[str, Any]) -> Command:
    """The analysis that ``options`` describe."""
    others = dict(options)
    return COMMANDS[one_of("model", others.pop("model", None), COMMANDS)](others)


def input_files(options: Mapping[str, Any]) -> list[str]:
    """Every file that an analysis reads, once."""
    names = [
        name
        for each in COMMANDS[options["model"]].declared().values()
        if each.kind.command.get("metavar") == "FILE"
        for name in as_list(options.get(each.key))
    ]
    return list(dict.fromkeys(str(split_sheet(str(name))[0]) for name in names if name))
