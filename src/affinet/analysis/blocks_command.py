"""``affinet multilevel``, ``affinet sbm`` and ``affinet bipartite``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from affinet.analysis.command import Command
from affinet.blockmodel.settings import REPLICATES, BlockSettings
from affinet.data.settings import NetworkReading, TwoModeReading
from affinet.errors import InputError
from affinet.settings import FILE, SWITCH, as_list, instance, setting, several, whole


class Blocks(Command, BlockSettings):
    """What every block model's command has."""

    group = "model"

    start: Any = setting(None, FILE, "Also search from these blocks, as in memberships.csv.")
    intervals: int = setting(
        0, REPLICATES, "Write 95% intervals from N bootstrap replicates, such as 200."
    )
    links: int = setting(0, whole(0), "Write the N likeliest missing and spurious ties.")
    stability: int | None = setting(
        None,
        whole(1),
        "Report how far N independent searches agree. By default 4, on a small network.",
    )
    check: bool | None = setting(
        None, SWITCH, "Compare the data with networks drawn from the fit. By default, if small."
    )


class Levels(Blocks, NetworkReading):
    """Each level has a network."""

    group = "model"
    networks: list[Any]
    affiliations: list[Any]

    attribute: list[str | None] = setting(
        None,
        replace(instance(str, "a column's heading", metavar="COLUMN"), words={"none": None}),
        "A column of the node list to cross with the blocks, or none.",
        per_level=True,
    )

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        if any(name and not file for name, file in zip(self.attribute, self.nodes, strict=True)):
            raise InputError("attribute names a column of the node list, so give nodes too.")

    def analyse(self, *context: Any) -> Any:
        from affinet.analysis.blocks import analyse_levels

        return analyse_levels(self, *context)


class Multilevel(Levels):
    """blocks on linked levels, and whether they depend on each other

    Options marked "per level" take one value for all levels, or one for each.

    example:
      affinet multilevel --network advice.csv --network deals.csv \\
          --affiliation affiliations.csv --direction directed undirected --out results
    """

    model, group, has_levels = "multilevel", "data", True

    networks = setting(
        None,
        several(FILE),
        "A matrix or a list of from,to ties; one for each level, lowest first.",
        flag="--network",
        required=True,
    )
    affiliations = setting(
        None,
        several(FILE),
        "A list of member,group pairs or a members by groups matrix; one fewer.",
        flag="--affiliation",
        required=True,
    )

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        if not 0 < len(self.affiliations) == len(self.networks) - 1:
            raise InputError(
                "multilevel needs at least two networks, lowest level first, and one affiliation "
                "file between each two."
            )

    def count_levels(self) -> int:
        return len(as_list(self.given.get("networks")))


class SBM(Levels):
    """blocks in one network

    example:
      affinet sbm advice.csv --direction directed --out results
    """

    model, group = "sbm", "data"

    network: Any = setting(
        None, FILE, "A matrix or a list of from,to ties.", flag="NETWORK", required=True
    )

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        self.networks, self.affiliations = [self.given.pop("network")], []


class Bipartite(Blocks, TwoModeReading):
    """blocks of rows and of columns in a two-mode network

    Options marked "per level" take one value, or one for the rows and one for the columns.

    examples:
      affinet bipartite attendance.csv --out results
      affinet bipartite ratings.csv --blocks 3 2-6 --out results
    """

    model, group, has_levels = "bipartite", "data", True

    matrix: Any = setting(
        None,
        FILE,
        "A matrix with any values, or a list of row,column pairs.",
        flag="MATRIX",
        required=True,
    )

    def count_levels(self) -> int:
        return 2

    def analyse(self, *context: Any) -> Any:
        from affinet.analysis.two_mode import analyse_two_mode

        return analyse_two_mode(self, *context)
