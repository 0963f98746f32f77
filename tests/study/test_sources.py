import sys
from importlib.util import spec_from_file_location
from types import SimpleNamespace

import pytest

from affinet.study.fitting.guest.libraries import versions
from affinet.study.fitting.software import method_code
from affinet.study.replicate import Method
from affinet.study.sources import Sources

FILES = {
    "mine/__init__.py": "",
    "mine/__init__.pyi": "from .wanted import f as f\nfrom .other import g as g",
    "mine/wanted.py": "import numpy, json\nfrom . import deep",
    "mine/deep.py": "from mine.wanted import f",
    "mine/other.py": "",
    "neighbour.py": "",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from mine import f", {"mine.wanted", "mine.deep"}),
        ("import mine as m\nm.f()", {"mine.wanted", "mine.deep"}),
        ("import mine.other", {"mine.other"}),
        ("def late():\n    from mine.other import g", {"mine.other"}),
        ("import neighbour, absent", {"neighbour"}),
        ("from mine import *", {"mine.wanted", "mine.deep", "mine.other"}),
        (
            "from mine import other as f\ndef g():\n    from mine import f",
            {"mine.other", "mine.wanted", "mine.deep"},
        ),
    ],
)
def test_imports_are_followed_to_what_is_used(tmp_path, monkeypatch, source, expected):
    (tmp_path / "mine").mkdir()
    for name, text in (FILES | {"method.py": source}).items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(Sources().code("method").modules) == {"method", *expected}


@pytest.mark.parametrize(("model", "other"), [("manet", "blockmodel"), ("multilevel", "manet")])
def test_fits_depend_on_their_own_model_alone(model, other):
    package = {"multilevel": "blockmodel"}.get(model, model)
    fits = set(Sources().code(f"affinet.study.{model}.methods:{model}").modules)
    assert {f"affinet.{package}.fit", "affinet._numerics.compilation"} < fits
    assert not [name for name in fits if other in name or "plots" in name or "estimands" in name]
    assert (
        f"affinet.{package}.fit" not in Sources().code(f"affinet.study.{model}.generators").modules
    )


def test_an_edit_shows_in_a_package_that_has_its_own_finder(tmp_path, monkeypatch):
    def find_spec(name, *_):
        return spec_from_file_location(name, tmp_path / "__init__.py") if name == "flat" else None

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, SimpleNamespace(find_spec=find_spec)])
    (tmp_path / "__init__.py").touch()
    digests = set()
    for source in "x = 1", "x = 2", "x = (":
        (tmp_path / "methods.py").write_text(source)
        digests.add(Sources().code("flat.methods:x").digest)
    assert len(digests) == 3


METHOD = "def method(name):\n    return "


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        (METHOD + "1\ndef estimand(): return EDIT", False),
        (METHOD + "1\nLEVEL = EDIT\ndef estimand(): return LEVEL", False),
        ("from math import e, EDIT\n" + METHOD + "e\ndef estimand(): return EDIT", False),
        (METHOD + "1\nif __name__ == '__main__':\n    print(method(EDIT))", False),
        (METHOD + "name.estimand()\ndef estimand(): return EDIT", False),
        (METHOD + "1\nVERSION = EDIT", True),
        (METHOD + "LEVEL\nLEVEL = EDIT\nLEVEL += 1", True),
        ("# EDIT\n" + METHOD + "1", False),
        (METHOD + "f()\ndef f(): return g()\ndef g(): return EDIT", True),
        (METHOD + "LEVEL\nLEVEL = 1\nLEVEL += EDIT", True),
        (METHOD + "globals()[name]()\ndef f(): return EDIT", True),
        (METHOD + "getattr(mine, name)\nimport mine\ndef f(): return EDIT", True),
        (METHOD + "KNOWN[name]\nKNOWN = {}\n@register\ndef f(): return EDIT", True),
        (METHOD + "KNOWN[name]\nKNOWN = {}\nKNOWN['f'] = f\ndef f(): return EDIT", True),
        (METHOD + "Base.__subclasses__()\nclass One(Base): x = EDIT", True),
        (METHOD + "1\nold = configure(EDIT)", True),
        (METHOD + "1\nimport EDIT", True),
        ("@njit(fastmath=EDIT)\n" + METHOD + "1", True),
    ],
)
def test_an_edit_counts_only_if_the_function_can_reach_it(tmp_path, source, counts):
    digests = set()
    for word in "one", "other":
        (tmp_path / "mine.py").write_text(source.replace("EDIT", word))
        digests.add(Sources(tmp_path).code("mine:method").digest)
    assert len(digests) == 1 + counts


def test_libraries_are_those_imported_and_all_that_they_require(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import json, absent\n" + METHOD + "absent\nimport sklearn.svm"
    )
    libraries = Sources(tmp_path).code("mine:method").libraries
    assert libraries == ["absent", "sklearn"]
    found = versions(libraries)
    assert {"python", "scikit-learn", "joblib", "numpy"} <= found.keys()
    assert not {"absent", "pandas"} & found.keys()


@pytest.mark.parametrize(
    ("script", "source", "helper"),
    [
        ("m.py", "import lib.util", "scripts/lib/util.py"),
        ("m.py", "from lib import util", "scripts/lib/util.py"),
        ("m.py", "from lib.deep.util import x", "scripts/lib/deep/util.py"),
        ("m.py", "from lib.util import x", "lib/util.py"),
        ("m.py", "import statistics", "scripts/statistics.py"),
        ("m.py", "from statistics import x", "statistics.py"),
        ("m.R", 'source("~nobody_at_all/h.R"); source("~/h.R")', "home/h.R"),
        ("m.R", 'source (local = TRUE, file = "h.R")', "h.R"),
        ("m.R", 'source("lib/all.R", chdir = TRUE)', "lib/h.R"),
    ],
)
def test_an_edit_to_a_scripts_helper_shows(tmp_path, monkeypatch, script, source, helper):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for folder in "scripts/lib/deep", "lib", "home":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "lib/all.R").write_text('source("h.R"); source("../lib/all.R")')
    (tmp_path / "scripts" / script).write_text(f"{source}\n{METHOD}lib, util, statistics, x")
    digests = set()
    for text in "x = 1", "x = 2":
        (tmp_path / helper).write_text(text)
        digests.add(method_code(Method("m", script=f"scripts/{script}")).digest)
    assert len(digests) == 2
