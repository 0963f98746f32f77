"""A hash of the source that a function depends on, so that an edit reruns just what it affects."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from affinet.study.narrowing import narrowed

Imports = set[tuple[str, str]]


class Code(NamedTuple):
    """The hash of some source, its files by module, and the other libraries that it imports."""

    digest: str
    modules: dict[str, Path]
    libraries: list[str]


class Sources:
    """Follows imports without running them.

    It enters affinet, the package that it starts from, and any module that is not installed.
    A name taken from a package leads to the module that defines it, not to the whole package.
    Modules in ``folder``, then in the working directory, come before all others, as in a worker.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folders = [str(place.resolve()) for place in (folder, Path.cwd()) if place]
        self._specs: dict[str, ModuleSpec | None] = {}
        self._codes: dict[tuple[str, ...], Code] = {}
        self._imports: dict[str, Imports] = {}

    def code(self, *names: str) -> Code:
        """What these depend on. Each is a whole ``module``, or a ``module:function``."""
        if names not in self._codes:
            wanted: dict[str, set[str]] = {}
            for module, _, function in (name.partition(":") for name in names):
                wanted.setdefault(module, set()).add(function)
            parts = {
                module: self._part(module, functions)
                for module, functions in wanted.items()
                if all(functions) and self._has_source(module) and not self._only_exports(module)
            }
            modules, imported, libraries = self._closure(wanted, parts)
            # Whatever imports one of them may use any of it.
            while imported & parts.keys():
                parts = {module: parts[module] for module in parts.keys() - imported}
                modules, imported, libraries = self._closure(wanted, parts)
            files = {module: self._path(module) for module in sorted(modules)}
            texts = [parts[m][0] if m in parts else file.read_bytes() for m, file in files.items()]
            digest = hashlib.sha256(b"\0".join(texts)).hexdigest()[:16]
            self._codes[names] = Code(digest, files, sorted(libraries))
        return self._codes[names]

    def _part(self, module: str, functions: set[str]) -> tuple[bytes, Imports]:
        """The text that the functions can reach in their module, and what that imports."""
        source = self._path(module).read_bytes()
        tree = _parsed(source)
        if not tree.body:
            return source, set()
        parts = narrowed(tree, decode_source(source), functions)
        tree.body = [part.statement for part in parts]
        text = "\n".join(part.text for part in parts)
        return text.encode(), _names_used(tree, self._package(module))

    def _closure(
        self, start: Iterable[str], parts: dict[str, tuple[bytes, Imports]]
    ) -> tuple[set[str], set[str], set[str]]:
        """All the modules reached, those of them that are imported, and the libraries."""
        packages = {"affinet", *(module.partition(".")[0] for module in start)}
        pending = [module for module in start if self._path(module).is_file()]
        found, imported, tops = set(pending), set[str](), set(packages)
        while pending:
            module = pending.pop()
            for _, name in parts[module][1] if module in parts else self._imported_by(module):
                tops.add(top := name.partition(".")[0])
                if top in packages or self._is_local(top):
                    imported |= (definers := set(self._definers(name)))
                    pending += [new for new in definers - found if not self._only_exports(new)]
                    found |= definers
        outside = tops - sys.stdlib_module_names - {"affinet", "__main__", ""}
        # A folder without __init__.py gives way to a library, which another Python may have.
        libraries = {top for top in outside if not (self._is_local(top) and self._path(top).name)}
        return {module for module in found if not self._only_exports(module)}, imported, libraries

    def _definers(self, name: str) -> Iterator[str]:
        """The module that a dotted name belongs to, and any that it is re-exported from."""
        module, attribute = name, ""
        while module and not self._spec(module):
            module, _, attribute = module.rpartition(".")
        if module and self._path(module).is_file():
            yield module
            for alias, origin in self._imported_by(module) if self._only_exports(module) else ():
                if attribute in (alias, "*"):
                    yield from self._definers(origin)

    def _imported_by(self, module: str) -> Imports:
        """What a module takes from others: each one's name there, and its full dotted name."""
        if module not in self._imports:
            path = _stub(self._path(module)) if self._only_exports(module) else self._path(module)
            tree = _parsed(path.read_bytes() if self._has_source(module) else b"")
            self._imports[module] = _names_used(tree, self._package(module))
        return self._imports[module]

    def _package(self, module: str) -> str:
        return module if self._path(module).stem == "__init__" else module.rpartition(".")[0]

    def _only_exports(self, module: str) -> bool:
        """Whether this is a package that loads the names in its stub on first use."""
        path = self._path(module)
        return path.stem == "__init__" and _stub(path).exists()

    def _is_local(self, module: str) -> bool:
        if module in sys.stdlib_module_names:
            beside = PathFinder.find_spec(module, self._folders)
            return bool(beside and beside.origin)
        spec = self._spec(module)
        if spec is None:
            return False
        place = Path(spec.origin or next(iter(spec.submodule_search_locations or [""])))
        return not {"site-packages", "dist-packages"} & set(place.parts)

    def _has_source(self, module: str) -> bool:
        return bool(module) and self._path(module).suffix == ".py"

    def _path(self, module: str) -> Path:
        spec = self._spec(module)
        return Path((spec and spec.origin) or "")

    def _spec(self, module: str) -> ModuleSpec | None:
        if module not in self._specs:
            parent, _, name = module.rpartition(".")
            if parent:
                above = self._spec(parent)
                folders = list((above and above.submodule_search_locations) or [])
                self._specs[module] = PathFinder.find_spec(name, folders)
            elif (beside := PathFinder.find_spec(name, self._folders)) and beside.origin:
                self._specs[module] = beside
            else:
                # An editable install may have a finder of its own. __main__ may have no spec.
                spec = None if name == "__main__" else find_spec(name)
                if beside and not (spec and spec.origin):
                    # A package without __init__.py is made of every folder with its name.
                    spec = PathFinder.find_spec(name, [*self._folders, *sys.path])
                self._specs[module] = spec
        return self._specs[module]


def _stub(path: Path) -> Path:
    return path.with_suffix(".pyi")


def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:
        # Whatever imports it will say where the mistake is.
        return ast.parse("")


def _names_used(tree: ast.AST, package: str) -> Imports:
    names, attributes = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names |= {(alias.asname or alias.name, alias.name), (top, top)}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names |= {(each.asname or each.name, f"{origin}.{each.name}") for each in node.names}
        elif isinstance(node, ast.Attribute):
            attributes.add(_dotted(node).partition("."))
    return names | {
        ("", f"{name}.{tail}")
        for alias, name in names
        for head, _, tail in attributes
        if head == alias
    }


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
