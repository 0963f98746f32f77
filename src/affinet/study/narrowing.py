"""The part of a module that some of its functions can reach.

Editing an estimand then changes nothing for a method or a generator in the same file. Whatever
may have an effect of its own is kept.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

# These reach a definition without naming it.
_REFLECTION = {
    "globals",
    "eval",
    "exec",
    ".modules",
    ".__dict__",
    ".__globals__",
    "modules",
    "vars()",
    "locals()",
}
# Any other decorator may enter its function in a registry.
_PLAIN_DECORATORS = {"cache", "checked_by", "dataclass", "jit", "lru_cache", "njit"}


class Part(NamedTuple):
    """A top-level statement. It can be left out if ``defines`` has names, and none is needed."""

    statement: ast.stmt
    text: str
    defines: set[str]
    mentions: set[str]


def narrowed(tree: ast.Module, source: str, names: set[str]) -> list[Part]:
    """The statements that ``names`` may depend on, in their order."""
    parts = list(_parts(tree, source.split("\n")))
    mentioned = set().union(*(part.mentions for part in parts))
    needed = set(names)
    for part in parts:
        # An import or a constant that nothing uses is there for its effect, or to mark a version.
        if not isinstance(part.statement, ast.FunctionDef | ast.ClassDef):
            needed |= part.defines - mentioned
    while True:
        kept = [part for part in parts if not part.defines or part.defines & needed]
        reached = needed.union(*(part.mentions for part in kept))
        if reached & _REFLECTION:
            return parts
        if reached == needed:
            return kept
        needed = reached


def _parts(tree: ast.Module, lines: list[str]) -> Iterator[Part]:
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                one = type(node)(**{**dict(ast.iter_fields(node)), "names": [alias]})
                bound = alias.asname or alias.name.partition(".")[0]
                yield Part(one, ast.unparse(one), {bound}, set())
        elif not _is_idle(node):
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            text = "\n".join(lines[first - 1 : node.end_lineno])
            used = (n for n in ast.walk(node) if not isinstance(getattr(n, "ctx", 0), ast.Store))
            yield Part(node, text, _defined_by(node), set(map(_name, used)))


def _is_idle(node: ast.stmt) -> bool:
    """Whether it does nothing on import."""
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _defined_by(node: ast.stmt) -> set[str]:
    """Its names, if all that it does is to define them."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        decorators = {
            _name(getattr(each, "func", each)).lstrip(".") for each in node.decorator_list
        }
        inherits = isinstance(node, ast.ClassDef) and (node.bases or node.keywords)
        plain = decorators <= _PLAIN_DECORATORS and not inherits and node.name != "__getattr__"
        return {node.name} if plain else set()
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        calls = any(isinstance(each, ast.Call) for each in ast.walk(node))
        if not calls and all(isinstance(target, ast.Name) for target in targets):
            return set(map(_name, targets))
    return set()


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Call) and not node.args:
        return f"{_name(node.func)}()"
    return f".{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "")
