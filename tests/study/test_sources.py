import sys
from importlib.util import spec_from_file_location
from types import SimpleNamespace

import pytest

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
    assert Sources().closure("method") == {"method", *expected}


@pytest.mark.parametrize(("model", "other"), [("manet", "blockmodel"), ("multilevel", "manet")])
def test_fits_depend_on_their_own_model_alone(model, other):
    package = {"multilevel": "blockmodel"}.get(model, model)
    fits = Sources().closure("affinet.study.stages.fit", f"affinet.study.{model}.methods")
    assert {f"affinet.{package}.fit", "affinet._numerics.compilation"} < fits
    assert not [name for name in fits if other in name or "plots" in name or "estimands" in name]
    assert f"affinet.{package}.fit" not in Sources().closure(f"affinet.study.{model}.generators")


def test_an_edit_shows_in_a_package_that_has_its_own_finder(tmp_path, monkeypatch):
    def find_spec(name, *_):
        return spec_from_file_location(name, tmp_path / "__init__.py") if name == "flat" else None

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, SimpleNamespace(find_spec=find_spec)])
    (tmp_path / "__init__.py").touch()
    digests = set()
    for source in "x = 1", "x = 2", "x = (":
        (tmp_path / "methods.py").write_text(source)
        digests.add(Sources().digest("flat.methods"))
    assert len(digests) == 3
