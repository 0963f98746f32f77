"""A hash of the source that a module depends on, so that an edit reruns just what it affects."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path


class Sources:
    """Follows imports without running them.

    It enters affinet, the package that it starts from, and any module that is not installed.
    A name taken from a package leads to the module that defines it, not to the whole package.
    """

    def __init__(self) -> None:
        self._specs: dict[str, ModuleSpec | None] = {}
        self._digests: dict[tuple[str, ...], str] = {}
        self._imports: dict[str, set[tuple[str, str]]] = {}

    def digest(self, *modules: str) -> str:
        if modules not in self._digests:
            sources = [self._path(module).read_bytes() for module in sorted(self.closure(*modules))]
            self._digests[modules] = hashlib.sha256(b"\0".join(sources)).hexdigest()[:16]
        return self._digests[modules]

    def closure(self, *modules: str) -> set[str]:
        """The modules, and all that they import, directly or not."""
        packages = {"affinet", *(module.partition(".")[0] for module in modules)}
        pending = [module for module in modules if self._has_source(module)]
        found = set(pending)
        while pending:
            for _, name in self._imported_by(pending.pop()):
                top = name.partition(".")[0]
                if top in packages or self._is_local(top):
                    new = set(self._definers(name)) - found
                    found |= new
                    pending += [module for module in new if not self._only_exports(module)]
        return {module for module in found if not self._only_exports(module)}

    def _definers(self, name: str) -> Iterator[str]:
        """The module that a dotted name belongs to, and any that it is re-exported from."""
        module, attribute = name, ""
        while module and not self._spec(module):
            module, _, attribute = module.rpartition(".")
        if self._has_source(module):
            yield module
            for alias, origin in self._imported_by(module) if self._only_exports(module) else ():
                if attribute in (alias, "*"):
                    yield from self._definers(origin)

    def _imported_by(self, module: str) -> set[tuple[str, str]]:
        """What a module takes from others: each one's name there, and its full dotted name."""
        if module not in self._imports:
            path = self._path(module)
            tree = _parsed(_stub(path) if self._only_exports(module) else path)
            package = module if path.stem == "__init__" else module.rpartition(".")[0]
            self._imports[module] = _names_used(tree, package)
        return self._imports[module]

    def _only_exports(self, module: str) -> bool:
        """Whether this is a package that loads the names in its stub on first use."""
        path = self._path(module)
        return path.stem == "__init__" and _stub(path).exists()

    def _is_local(self, module: str) -> bool:
        spec = None if module in sys.stdlib_module_names else self._spec(module)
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
            else:
                # An editable install may have a finder of its own. __main__ may have no spec.
                self._specs[module] = None if name == "__main__" else find_spec(name)
        return self._specs[module]


def _stub(path: Path) -> Path:
    return path.with_suffix(".pyi")


def _parsed(path: Path) -> ast.AST:
    try:
        return ast.parse(path.read_bytes(), path)
    except SyntaxError:
        # Whatever imports it will say where the mistake is.
        return ast.parse("")


def _names_used(tree: ast.AST, package: str) -> set[tuple[str, str]]:
    names, attributes = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names |= {(alias.asname or alias.name, alias.name), (top, top)}
        elif isinstance(node, ast.ImportFrom):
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
