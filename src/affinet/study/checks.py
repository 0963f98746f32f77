"""What a schema cannot check in a config: that its names exist and its numbers can be used."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from affinet.analysis.options import check as check_analysis
from affinet.errors import InputError
from affinet.study.design import Design, label, label_levels
from affinet.study.functions import keyword_check, load
from affinet.study.plan import Plan, Study
from affinet.study.published import published_numbers
from affinet.study.tables import RESERVED

MOST_PANELS = 200


def check_plan(plan: Plan) -> None:
    """Raise an `InputError` that names the first key that is wrong."""
    config = plan.config
    _known("only", config.get("only", []), [*config["studies"], *config["analyses"]])
    for name, study in plan.studies.items():
        key, settings = f"studies.{name}", study.settings
        _known(f"{key}.methods", settings["methods"], config["methods"])
        _known(f"{key}.estimands", settings["estimands"], config["estimands"])
        _check_exponents(key, {part: settings[part] for part in ("generator", "factors")})
        _check_functions(study, config)
        _check_factors(key, settings["factors"])
        _check_generator(key, study.design, **settings["generator"])
        _check_references(key, study, config["methods"])
        _check_measures(key, settings, config["estimands"])
    for name, options in plan.analyses.items():
        with _blaming(f"analyses.{name}"):
            check_analysis(options)


def _check_exponents(key: str, value: Any) -> None:
    """YAML takes an exponent for a number only after a point, and with a sign."""
    if isinstance(value, dict):
        for name, inner in value.items():
            _check_exponents(f"{key}.{name}", inner)
    elif isinstance(value, list):
        for inner in value:
            _check_exponents(key, inner)
    elif isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value):
        raise InputError(f"{key}: YAML reads {value} as text. Write it like 0.01 or 1.0e-2.")


def _check_functions(study: Study, config: dict[str, Any]) -> None:
    for method in study.methods.values():
        _check_exponents(f"methods.{method.name}.options", method.options)
        with _blaming(f"methods.{method.name}.function"):
            function = load(method.function)
        with _blaming(f"methods.{method.name}.options"):
            truth = {"truth": None} if method.sees_truth else {}
            keyword_check(function, "data", "rng")(**method.options, **truth)
    for name in study.settings["estimands"]:
        with _blaming(f"estimands.{name}.function"):
            load(config["estimands"][name]["function"])
    names = [name for method in study.methods.values() for name in method.names]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"studies.{study.name}.methods: two methods report as {name}.")


def _check_factors(key: str, factors: dict[str, Any]) -> None:
    for name, levels in factors.items():
        if name in RESERVED:
            raise InputError(
                f"{key}.factors.{name}: the result tables use that name. Pick another."
            )
        if len(label_levels(levels)) < len(levels):
            raise InputError(f"{key}.factors.{name}: a level is listed twice.")


def _check_generator(key: str, design: Design, function: str, parameters: dict[str, Any]) -> None:
    with _blaming(f"{key}.generator.function"):
        check = keyword_check(load(function), "rng")
    for point in map(design.point, range(design.n_points)):
        at = ", ".join(f"{name} = {level}" for name, level in point.items())
        with _blaming(f"{key}.generator" + (f", at the factors {at}" if at else ".parameters")):
            check(**parameters | design.values(point))


def _check_references(key: str, study: Study, methods: dict[str, Any]) -> None:
    """Comparisons, figures and published numbers may name only what exists."""
    settings, factors = study.settings, study.design.factors
    names = {name: None for fit, method in methods.items() for name in method.get("reports", [fit])}
    for pair in settings["comparisons"]:
        _known(f"{key}.comparisons", pair, names)
    for name, figure in settings["figures"].items():
        where = f"{key}.figures.{name}"
        _known(f"{where}.methods", figure.get("methods", []), names)
        _known(f"{where}.x", [figure["x"]] if "x" in figure else [], factors)
        _known(f"{where}.where", figure.get("where", {}), factors)
        for factor, level in figure.get("where", {}).items():
            _known(f"{where}.where.{factor}", [label(level)], factors[factor])
        free = factors.keys() - {figure.get("x"), *figure.get("where", {})}
        panels = len(figure["measures"]) * math.prod(len(factors[factor]) for factor in free)
        if panels > MOST_PANELS:
            raise InputError(
                f"{where} would have {panels} panels, and the limit is {MOST_PANELS}. "
                "Hold a factor at one level with `where`."
            )
    with _blaming(f"{key}.published: values, se and the lists in at must be equally long"):
        numbers = list(published_numbers(settings["published"]))
    for number in numbers:
        _known(f"{key}.published.methods", [number.method], names)
        _known(f"{key}.published.at", number.at, factors)
        for factor, level in number.at.items():
            _known(f"{key}.published.at.{factor}", [level], factors[factor])
        if number.baseline and [number.method, number.baseline] not in settings["comparisons"]:
            pair = f"[{number.method}, {number.baseline}]"
            raise InputError(f"{key}.published.baseline: comparisons must list {pair}.")


def _check_measures(key: str, settings: dict[str, Any], estimands: dict[str, Any]) -> None:
    patterns = [p for name in settings["estimands"] for p in estimands[name]["measures"]]
    named = {f"figures.{name}.measures": f["measures"] for name, f in settings["figures"].items()}
    named["published.measure"] = [entry["measure"] for entry in settings["published"]]
    for where, measures in named.items():
        strange = [name for name in measures if not any(fnmatchcase(name, p) for p in patterns)]
        _known(f"{key}.{where}", strange, patterns)


def _known(key: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in (choices := list(known)):
            nearest = difflib.get_close_matches(name, choices, 1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"There are: {', '.join(choices)}."
            raise InputError(f"{key}: {name} is unknown. {hint}")


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {error}") from error
