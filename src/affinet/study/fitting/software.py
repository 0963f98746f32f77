"""The code and the libraries that a method's fits depend on."""

import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from affinet.errors import InputError
from affinet.study.design import Design
from affinet.study.fitting.guest.libraries import versions
from affinet.study.functions import module_of, with_colon
from affinet.study.receipts import digest
from affinet.study.replicate import Method
from affinet.study.sources import Code, Sources

_R_SOURCE = re.compile(r"""\bsource\s*\(\s*(?:[^()]*?\bfile\s*=\s*)?["']([^"']+)["']""")
# Quoted words count too, since scripts often loop over a vector of their packages.
_R_PACKAGE = re.compile(
    r"""\b(?:library|require)\(\s*(?:package\s*=\s*)?([\w.]+)|([\w.]+)::|["']([\w.]+)["']"""
    r"""|\bp_load\(([^)]*)"""
)


class FitInputs(NamedTuple):
    """The settings of a method's jobs, and when each of its files was last modified."""

    settings: dict[str, Any]
    times: dict[str, int]


def fit_inputs(method: Method, design: Design, sources: Sources) -> FitInputs:
    code, name = method_code(method, sources), method.name
    # The job asks again. A conda environment may not exist yet, but follows from its file.
    found = (
        file_digests([method.conda]) if method.conda else method_versions(method, code.libraries)
    )
    settings = {
        "method": vars(method),
        "variants": [
            {"levels": design.levels(variant, name), "options": design.options(variant, name)}
            for variant in design.variants
        ],
        "code": code.digest,
        "libraries": code.libraries,
        "versions": digest(found),
    }
    return FitInputs(settings, modified_times([*code.modules.values(), *method.depends_on]))


def method_code(method: Method, sources: Sources | None = None) -> Code:
    """Read from the source, without running any of it."""
    if method.in_r:
        code = _r_code(method.script_path)
    else:
        script = method.script_path
        if method.script:
            sources, module, function = Sources(script.parent), script.stem, f"{script.stem}:method"
        else:
            module, function = module_of(method.function), with_colon(method.function)
        code = (sources or Sources()).code(function, f"{module}:warm_up")
        code = code._replace(libraries=[*code.libraries, "numpy", "scipy"])
    libraries = sorted({*code.libraries, *method.if_installed})
    return Code(digest(code.digest, file_digests(method.depends_on)), code.modules, libraries)


def method_versions(method: Method, libraries: list[str]) -> dict[str, str]:
    """The versions in the method's own interpreter. A library that it lacks is left out."""
    if method.in_r or method.command or method.conda:
        return _ask_versions(method.name, *method.guest_command("libraries"), *libraries)
    return versions(libraries)


def not_installed(method: Method) -> list[str]:
    """What is missing of all that a method names under ``if_installed``."""
    if not method.if_installed or method.conda or not shutil.which(method.interpreter[0]):
        return [] if method.conda else method.if_installed
    return [name for name in method.if_installed if len(method_versions(method, [name])) < 2]


def modified_times(paths: Iterable[str | Path]) -> dict[str, int]:
    return {str(path): Path(path).stat().st_mtime_ns for path in paths if Path(path).exists()}


def file_digests(paths: Iterable[str | Path]) -> list[str]:
    digests = []
    for path in paths:
        with Path(path).open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digests


def _r_code(script: Path) -> Code:
    """The script, the files that it sources by name, and every word that may be a package."""
    files, words = [script], set()
    for file in files:
        text = file.read_text("utf-8", "replace")
        # Unlike Path's, this leaves an unknown ~user alone, as R does.
        names = map(os.path.expanduser, _R_SOURCE.findall(text))
        # Under chdir = TRUE, a name starts from the folder of the file that has it.
        places = ((folder / name).resolve() for name in names for folder in (Path(), file.parent))
        sourced = dict.fromkeys(places)
        files += [path for path in sourced if path not in files and path.is_file()]
        words |= set(re.findall(r"[A-Za-z][\w.]+", str(_R_PACKAGE.findall(text)), re.ASCII))
    return Code(digest(file_digests(files)), {str(file): file for file in files}, sorted(words))


@functools.cache
def _ask_versions(name: str, *command: str) -> dict[str, str]:
    try:
        reply = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise InputError(f"methods.{name}: cannot run {command[0]}: {error.strerror}.") from None
    if found := re.findall(rb'^{ ?"[^"]+": ".*}', reply.stdout, re.MULTILINE):
        return json.loads(found[-1])
    complaint = " ".join(reply.stderr.decode(errors="replace").split())[-300:]
    raise InputError(f"methods.{name}.command: {command[0]} cannot run such a script. {complaint}")
