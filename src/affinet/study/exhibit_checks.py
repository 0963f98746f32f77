"""Comparisons, figures, tables and published numbers may name only what exists."""

import math
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from affinet.errors import InputError
from affinet.study.design import label
from affinet.study.exhibit import TIME, where_levels
from affinet.study.functions import keyword_check, load
from affinet.study.messages import blaming, known
from affinet.study.performance import BIAS, COVERAGE, TROUBLES
from affinet.study.published import published_numbers
from affinet.study.scores import COVERED, ERROR

MOST_PANELS = 200

Settings = dict[str, Any]


def check_exhibits(key: str, study: Settings, factors: Settings, config: Settings) -> None:
    fits = config["methods"].items()
    methods = [name for fit, method in fits for name in method.get("reports", [fit])]
    measures = [p for name in study["estimands"] for p in config["estimands"][name]["measures"]]
    for pair in study["comparisons"]:
        known(f"{key}.comparisons", pair, methods)
    for section, check in ("figures", _check_figure), ("tables", _check_table):
        for name, exhibit in study[section].items():
            at = f"{key}.{section}.{name}"
            known(f"{at}.methods", exhibit.get("methods", []), methods)
            known(f"{at}.where", exhibit.get("where", {}), factors)
            # A list may outlast some of its levels, so that a grid can be changed on its own.
            for factor, level in exhibit.get("where", {}).items():
                if not isinstance(level, list):
                    known(f"{at}.where.{factor}", [label(level)], factors[factor])
            _check_measures(f"{at}.measures", exhibit, [*measures, *TROUBLES, TIME])
            check(at, exhibit, study, factors)
    _check_measures(f"{key}.target_mcse", {"measures": study["target_mcse"]}, measures)
    compared = [entry["measure"] for entry in study["published"]]
    _check_measures(f"{key}.published.measure", {"measures": compared}, measures)
    _check_published(f"{key}.published", study, factors, methods)


def _check_figure(key: str, figure: Settings, study: Settings, factors: Settings) -> None:
    known(f"{key}.x", [figure["x"]] if "x" in figure else [], factors)
    if "function" in figure:
        with blaming(f"{key}.function"):
            check = keyword_check(load(figure["function"]), "view")
        with blaming(f"{key}.options"):
            check(**figure["options"])
        return
    kind = figure["kind"]
    if kind == "curves" and "x" not in figure:
        raise InputError(f"{key}: curves need x, the factor on the horizontal axis.")
    if kind not in ("curves", "distribution", "time") and "x" in figure:
        raise InputError(f"{key}.x: the kind {kind} has no factor on an axis. Use `where`.")
    if kind != "time" and not figure["measures"]:
        raise InputError(f"{key}.measures: list what to draw.")
    if figure["options"]:
        raise InputError(f"{key}.options: only a figure with a function has options.")
    levels = factors | where_levels(figure)
    facets = math.prod(len(kept) for factor, kept in levels.items() if factor != figure.get("x"))
    across = len(figure.get("methods") or study["methods"]) if kind == "zip" else 1
    if (panels := max(len(figure["measures"]), 1) * facets * across) > MOST_PANELS:
        raise InputError(
            f"{key} would have {panels} panels, and the limit is {MOST_PANELS}. "
            "Hold a factor at one level with `where`."
        )


def _check_table(key: str, table: Settings, study: Settings, factors: Settings) -> None:
    known(f"{key}.columns", table["columns"], [*factors, "method", "parameter", "measure"])


def _check_measures(key: str, exhibit: Settings, patterns: Iterable[str]) -> None:
    strange = [
        name
        for name in exhibit["measures"]
        if "*" not in name
        and not any(fnmatchcase(n, p) for n in _spellings(name, exhibit) for p in patterns)
    ]
    known(key, strange, patterns)


def _spellings(name: str, exhibit: Settings) -> list[str]:
    """Estimands list what summary.csv has, and some figures draw the replicates behind that."""
    if exhibit.get("kind") == "zip":
        return [BIAS + name, COVERAGE + name]
    if exhibit.get("kind") == "distribution":
        return [name, name.replace(ERROR, BIAS, 1), name.replace(COVERED, COVERAGE, 1)]
    return [name]


def _check_published(key: str, study: Settings, factors: Settings, methods: list[str]) -> None:
    with blaming(f"{key}: values, se and the lists in at must be equally long"):
        numbers = list(published_numbers([{"replicates": 1} | e for e in study["published"]]))
    for number in numbers:
        known(f"{key}.methods", [number.method], methods)
        known(f"{key}.at", number.at, factors)
        for factor, level in number.at.items():
            known(f"{key}.at.{factor}", [level], factors[factor])
        if number.baseline and [number.method, number.baseline] not in study["comparisons"]:
            pair = f"[{number.method}, {number.baseline}]"
            raise InputError(f"{key}.baseline: comparisons must list {pair}.")
