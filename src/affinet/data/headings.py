"""The headings that say which columns of a file or a frame are the two ends of a pair."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

PEOPLE = {"actor", "person", "individual", "member", "participant", "employee"}
_GROUPS = {"organization", "organisation", "org", "group", "company", "firm", "affiliation"}
_ARROWS = {"from": "to", "source": "target", "sender": "receiver", "ego": "alter"}
LABELS = {"id", "name", "label", "node", "event", *PEOPLE}
VALUES = {"weight", "value", "count", "n", "freq", "frequency", "tie", "attended", "share", "sign"}
# Numbers that are not the values of pairs.
IGNORED = {"", "id", "key", "edgeid", "networkxkey", "t", "time", "timestamp", "start", "end"}
_ENDS = {"node1", "node2", "i", "j", "v1", "v2", "src", "dst", "fromnodeid", "tonodeid"}
_OTHERS = {"index", "respondent", "responded", "level", "block"}
KNOWN = {*LABELS, *VALUES, *_GROUPS, *_ARROWS, *_ARROWS.values(), *_ENDS, *_OTHERS}


def plain(heading: str) -> str:
    """A heading without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, heading)).casefold()


@dataclass(frozen=True)
class Ends:
    """The headings that mark the two ends of a pair, and how messages put them."""

    first: set[str]
    second: set[str]
    nouns: tuple[str, str]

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

    def of(self, header: Sequence[Any]) -> tuple[int, int]:
        """The named ends, or else the first two columns."""
        first, second = self.named(header) or (0, 1)
        # One telling heading is enough, though an organization can itself be a member.
        if plain(str(header[first])) == "event" or plain(str(header[second])) in self.first:
            return second, first
        return first, second


TIES = Ends(
    {"node1", "i", "src", "fromnode"}, {"node2", "j", "dst", "tonode"}, ("source", "target")
)
ATTENDANCES = Ends(PEOPLE, {"event"}, ("actor", "event"))
AFFILIATIONS = Ends(PEOPLE, _GROUPS, ("member", "group"))


def r_name(label: Any) -> str:
    """R heads unnamed columns V1, V2, ..., and writes 007 as X007 and Ann Lee as Ann.Lee."""
    return re.sub(r"^[VX](?=[\d.])|(?<=^NA)\.$", "", re.sub(r"\W", ".", str(label)))


def as_before_r(names: pd.Index, labels: pd.Index) -> pd.Index:
    """The ``labels`` that R wrote as ``names``, if that is what they all are."""
    if names.isin(labels).all() or not (keys := labels.map(r_name)).is_unique:
        return names
    found = keys.get_indexer(names.map(r_name))
    return labels[found] if found.min() >= 0 and len(set(found)) == len(found) else names
