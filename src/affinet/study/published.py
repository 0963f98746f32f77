"""Numbers from the literature, as the config lists them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from affinet.study.design import Point, label


class Published(NamedTuple):
    """With a ``baseline`` it is a paired difference. It is a mean over factors not in ``at``."""

    method: str
    baseline: str
    measure: str
    at: Point
    value: float
    se: float | None
    replicates: int


def published_numbers(entries: list[dict[str, Any]]) -> Iterator[Published]:
    """One for each method and value. ``value``, ``se`` and the levels in ``at`` run together."""
    for entry in entries:
        errors = entry.get("se") or [None] * len(entry["values"])
        at, baseline = entry.get("at", {}), entry.get("baseline", "")
        rows = list(zip(entry["values"], errors, *at.values(), strict=True))
        for method in entry["methods"]:
            for value, se, *levels in rows:
                point = dict(zip(at, map(label, levels), strict=True))
                yield Published(
                    method, baseline, entry["measure"], point, value, se, entry["replicates"]
                )
