"""What a schema cannot check in a config: that its names exist and its numbers can be used."""

import re
from typing import Any

from affinet.analysis.options import check as check_analysis
from affinet.errors import InputError
from affinet.study.design import Design, label_levels
from affinet.study.exhibit_checks import check_exhibits
from affinet.study.functions import keyword_check, load
from affinet.study.messages import blaming as _blaming
from affinet.study.messages import known as _known
from affinet.study.plan import Plan, Study
from affinet.study.tables import RESERVED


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
        check_exhibits(key, study.settings, study.design.factors, config)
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
