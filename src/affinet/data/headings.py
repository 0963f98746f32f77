"""The headings that say which columns of a file or a frame are the two ends of a pair."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from affinet.data.labels import show
from affinet.errors import InputError

PEOPLE = {"actor", "person", "individual", "member", "participant", "employee"}
_GROUPS = {"organization", "organisation", "org", "group", "company", "firm", "affiliation"}
_ARROWS = {"from": "to", "source": "target", "sender": "receiver", "ego": "alter"}
LABEL_HEADINGS = {"id", "name", "label", "node", "actor", "event"}
USUAL_HEADINGS = PEOPLE | _GROUPS | {*_ARROWS, *_ARROWS.values()} | LABEL_HEADINGS


def plain(heading: str) -> str:
    """A heading without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, heading)).casefold()


@dataclass(frozen=True)
class Ends:
    """The headings that mark the two ends of a pair, and how messages put them."""

    first: set[str]
    second: set[str]
    example: str
    reading: str

    def named(self, header: Sequence[Any]) -> tuple[int, int] | None:
        """The positions of the ends, if the headings tell both."""
        words = [plain(str(heading)) for heading in header]

        def find(names: Collection[str], suffixes: Collection[str] = ("", "id")) -> list[int]:
            wanted = {name + suffix for name in names for suffix in suffixes}
            return [at for at, word in enumerate(words) if word in wanted]

        # "From" and "to" can also be dates, and "source" where the data came from.
        own, mixed = (self.first, self.second), (set(_ARROWS), set(_ARROWS.values()))
        arrows = [({first}, {second}) for first, second in _ARROWS.items()]
        for kinds in [own], arrows, [mixed]:
            for suffixes in ("", "id"), ("", "id", "name"):
                found = [(find(first, suffixes), find(last, suffixes)) for first, last in kinds]
                if pairs := [(first[0], last[0]) for first, last in found if first and last]:
                    return min(pairs)
        if self is not TIES and len(words) > 2:
            firsts, seconds = find(("name", "id"), [""]), find(self.second)
            if len(firsts) == len(seconds) == 1:
                return firsts[0], seconds[0]
        return None

    def of(self, header: Sequence[Any], start: int = 0) -> tuple[int, int]:
        """The named ends, or else the two columns from ``start`` on."""
        first, second = self.named(header) or (start, start + 1)
        # One telling heading is enough, though an organization can itself be a member.
        if plain(str(header[first])) == "event" or plain(str(header[second])) in self.first:
            return second, first
        return first, second

    def unclear(self, source: str) -> InputError:
        return InputError(
            f"{source}: the headings do not say which two columns hold the pairs. "
            f"Head those two {self.example}, or remove the others."
        )


TIES = Ends({"node1", "i"}, {"node2", "j"}, "from,to", "ties, with ends in {} and {}")
ATTENDANCES = Ends(PEOPLE, {"event"}, "actor,event", "actors in {} and events in {}")
AFFILIATIONS = Ends(PEOPLE, _GROUPS, "member,group", "members in {} and groups in {}")


def are_ties(first: set[Any], second: set[Any], others: Sequence[set[Any]]) -> bool:
    """Whether two columns draw on the same labels, and no other column does."""
    labels = first | second
    return bool(first & second) and all(map(labels.isdisjoint, others))


def refuse_lost_pair(pairs: pd.DataFrame, first: pd.Index, second: pd.Index) -> None:
    """A list has no headings if another file has one of them among its labels."""
    for heading, labels in zip(pairs.attrs.get("headings", ()), (first, second), strict=False):
        if heading in labels:
            raise InputError(
                f"{pairs.attrs['source']}: the heading {show(heading)} is a label in another "
                "file, so the first row looks like data. Add a row of headings above it."
            )
