"""The versions of libraries in this Python, found without importing them where possible."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterable
from importlib import metadata


def versions(modules: Iterable[str]) -> dict[str, str]:
    """Of Python, of what provides these top-level modules, and of all that those require."""
    found = {"python": "{}.{}".format(*sys.version_info)}
    pending = []
    for module in filter(importlib.util.find_spec, modules):
        providers = [module] if _distribution(module) else _providers().get(module, [])
        pending += providers
        if not providers:
            found[module] = str(getattr(importlib.import_module(module), "__version__", "unknown"))
    while pending:
        name, version, required = _distribution(pending.pop()) or ("python", "", [])
        if name not in found:
            found[name] = version
            pending += required
    return dict(sorted(found.items()))


def main(*modules: str) -> None:
    print("", json.dumps(versions(modules)), sep="\n")


@functools.lru_cache(None)
def _distribution(name: str) -> tuple[str, str, list[str]] | None:
    """Its name, its version and what it requires, leaving out its extras."""
    try:
        fields = metadata.metadata(name)
    except metadata.PackageNotFoundError:
        return None
    lines = [line for line in fields.get_all("Requires-Dist") or [] if "extra ==" not in line]
    return fields["Name"], fields["Version"], [re.split(r"[^\w.-]", line)[0] for line in lines]


@functools.lru_cache(None)
def _providers() -> dict[str, list[str]]:
    """Slow, so only for modules such as sklearn, whose distribution has another name."""
    return dict(getattr(metadata, "packages_distributions", dict)())
