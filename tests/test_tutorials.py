import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

import affinet
from affinet import cli

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", ["southern-women", "trade-fair", "real-network"])
def test_a_tutorial_runs_and_prints_what_it_shows(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / f"tutorial-{name}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    assert {language for language, _ in blocks} == {"python", "pycon", "sh"}
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "sh":
            assert cli.main(shlex.split(code.replace("\\\n", ""))[1:]) == 0
        else:
            session = doctest.DocTestParser().get_doctest(code, names, name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert runner.run(session, clear_globs=False).failed == 0
            names = session.globs


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    public = [*affinet.__all__, *affinet.plots.__all__]
    assert [name for name in public if not re.search(rf"\b{name}\b", reference)] == []
