"""What a schema cannot check in a config: that its names exist and its numbers can be used."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from affinet.analysis.options import check as check_analysis
from affinet.errors import InputError
from affinet.study.design import Design, label_levels
from affinet.study.exhibit_checks import check_exhibits
from affinet.study.functions import keyword_check, load
from affinet.study.messages import blaming, known
from affinet.study.plan import Plan, Study
from affinet.study.replicate import Generator, Method
from affinet.study.tables import RESERVED


def check_plan(plan: Plan) -> None:
    """Raise an `InputError` that names the first key that is wrong."""
    config = plan.config
    known("only", config.get("only", []), [*config["studies"], *config["analyses"]])
    for name, study in plan.studies.items():
        key, settings = f"studies.{name}", study.settings
        known(f"{key}.methods", settings["methods"], config["methods"])
        known(f"{key}.estimands", settings["estimands"], config["estimands"])
        known(f"{key}.method_factors", settings["method_factors"], settings["factors"])
        for factor, methods in settings["method_factors"].items():
            known(f"{key}.method_factors.{factor}", methods, config["methods"])
        _check_exponents(key, {part: settings[part] for part in ("generator", "factors")})
        _check_functions(study, config)
        _check_factors(key, settings["factors"])
        _check_generator(key, study.design, Generator(**settings["generator"]))
        check_exhibits(key, study.settings, study.design.factors, config)
    for name, options in plan.analyses.items():
        with blaming(f"analyses.{name}"):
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
    for method in study.listed_methods:
        _check_method(f"methods.{method.name}", method, study.design)
    for name in study.settings["estimands"]:
        with blaming(f"estimands.{name}.function"):
            load(config["estimands"][name]["function"])
    names = [name for method in study.listed_methods for name in method.names]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"studies.{study.name}.methods: two methods report as {name}.")


def _check_method(key: str, method: Method, design: Design) -> None:
    _check_exponents(f"{key}.options", method.options)
    _check_files(f"{key}.depends_on", method.depends_on)
    if bool(method.function) == bool(method.script):
        raise InputError(f"{key} needs either a function or a script.")
    if method.script:
        if not (method.in_r or method.script_path.suffix == ".py"):
            raise InputError(f"{key}.script must end in .R or .py, not {method.script}.")
        if not method.in_r and "." in method.script_path.stem:
            raise InputError(f"{key}.script: a Python file's name may have no other dot.")
        _check_files(f"{key}.script", [method.script_path])
        _check_files(f"{key}.conda", [method.conda] if method.conda else [])
        with blaming(f"{key}.command"):
            shlex.split(method.command)
        return
    if method.command or method.conda or method.if_installed:
        raise InputError(f"{key}: command, conda and if_installed are for a script.")
    with blaming(f"{key}.function"):
        check = keyword_check(load(method.function), "data", "rng")
    truth = {"truth": None} if method.sees_truth else {}
    for variant in design.variants:
        with blaming(f"{key}.options{_at(design.levels(variant, method.name))}"):
            check(**method.options | design.options(variant, method.name), **truth)


def _check_files(key: str, paths: Iterable[str | Path]) -> None:
    for path in paths:
        if not Path(path).is_file():
            raise InputError(
                f"{key}: {path} is not a file. Paths start from the working directory."
            )


def _at(levels: dict[str, str]) -> str:
    at = ", ".join(f"{name} = {level}" for name, level in levels.items())
    return at and f", at the factors {at}"


def _check_factors(key: str, factors: dict[str, Any]) -> None:
    for name, levels in factors.items():
        if name in RESERVED:
            raise InputError(
                f"{key}.factors.{name}: the result tables use that name. Pick another."
            )
        if len(label_levels(levels)) < len(levels):
            raise InputError(f"{key}.factors.{name}: a level is listed twice.")


def _check_generator(key: str, design: Design, generator: Generator) -> None:
    _check_files(f"{key}.generator.depends_on", generator.depends_on)
    with blaming(f"{key}.generator.function"):
        check = keyword_check(load(generator.function), "rng")
    for point in map(design.point, range(0, design.n_points, design.n_variants)):
        with blaming(f"{key}.generator{_at(design.of_data(point)) or '.parameters'}"):
            check(**generator.parameters | design.values(point))
