"""Imports run one way, and released names stay where they were."""

import ast
import inspect
import pkgutil
from pathlib import Path

import pytest

import affinet

PACKAGE = Path(affinet.__file__).parent
TESTS = Path(__file__).parent
# A part may import those on lower lines. A module that is not listed is shared by the models.
LAYERS = [
    ["cli"],
    ["study"],
    ["analysis"],
    ["plots"],
    ["loading"],
    ["manet", "blockmodel"],
    ["shared by the models"],
    ["io"],
    ["data"],
    ["settings"],
    ["checks"],
    ["errors"],
    ["_numerics"],
]
DEPTH = {path.stem: LAYERS.index(["shared by the models"]) for path in PACKAGE.glob("*.py")}
DEPTH |= {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    # A guest runs in a Python that may lack affinet, so its imports are relative.
    if path != PACKAGE / "__init__.py" and path.parent.name != "guest"
}
RELEASED = [line.split() for line in (TESTS / "released_names.txt").read_text().splitlines()[1:]]
CHAIN = "icl bic bound bounds converged explored explored_blocks intervals identifiability save"
LEVEL = """blocks probabilities connectivity mixing proportions predict imputed
    missing_links spurious_links network"""
ATTRIBUTES = {
    "manet_cov": """memberships heirs heir_probabilities summary converged warning n_clusters dic
        dic_by_clusters dic_table draws coefficient_names to_arviz data settings save""",
    "multilevel": f"levels n_blocks interdependent p_value pairs independent {CHAIN}",
    "sbm": f"{LEVEL} {CHAIN}",
}


def imported(tree):
    """What a module takes from affinet, be it inside a function or as ``affinet.name``."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "Only the stubs use relative imports."
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "affinet":
            found = getattr(affinet, node.attr)
            yield getattr(found, "__module__", getattr(found, "__name__", ""))


IMPORTS = {
    (module, tuple(name.split(".")[1:]))
    for module, tree in TREES.items()
    for name in imported(tree)
    if name.startswith("affinet.") and name != "affinet.__version__"
}


def test_imports_run_one_way():
    across = [(module, name) for module, name in IMPORTS if module[0] != name[0]]
    assert len(across) > 100
    assert [(module, name) for module, name in across if DEPTH[module[0]] > DEPTH[name[0]]] == []
    assert [pair for pair in across if {pair[0][0], pair[1][0]} == {"manet", "blockmodel"}] == []


def test_the_study_engine_knows_no_model():
    plugins = [("study", "manet"), ("study", "multilevel")]
    assert not [
        (module, name)
        for module, name in IMPORTS
        if module[0] == "study" and module[:2] not in plugins
        if name[0] in ("manet", "blockmodel") or name[:2] in plugins
    ]


def test_no_module_only_forwards_names():
    forwarding = ast.Import | ast.ImportFrom | ast.Expr
    assert not [
        module
        for module, tree in TREES.items()
        if module[-1] != "__init__" and all(isinstance(node, forwarding) for node in tree.body)
    ]


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line[0])
def test_a_released_name_takes_what_it_took(line):
    name, *parameters = line
    found = pkgutil.resolve_name(name)
    if parameters:
        in_place = " ".join(parameters).partition("*")[0].split()
        signature = inspect.signature(found)
        assert list(signature.parameters)[: len(in_place)] == in_place
        signature.bind(*in_place, **dict.fromkeys(parameters[len(in_place) + 1 :]))


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_fit_has_its_released_attributes(name):
    fit = affinet.load(TESTS / f"saved_fits/format-1/{name}.zip")
    assert set(ATTRIBUTES[name].split()) <= set(dir(fit))
    for level in getattr(fit, "levels", []):
        assert {*LEVEL.split(), "group_shares"} <= set(dir(level))
