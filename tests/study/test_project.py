import os
import re
from pathlib import Path

import pytest
import yaml

from affinet.errors import InputError
from affinet.study import project
from affinet.study.project import create_project


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_project_stands_alone(tmp_path):
    folder = tmp_path / "new/my study"
    written = create_project(folder)
    assert set(written) == {path for path in folder.rglob("*") if path.is_file()}
    assert os.access(folder / "profiles/cluster-generic/status.sh", os.X_OK)
    assert not [path for path in written if str(project.SHIPPED) in path.read_text("utf-8")]
    links = [
        page.parent / target
        for page in folder.rglob("*.md")
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert not [link for link in links if not link.exists()]


def test_a_project_has_the_pages_that_jobs_name(tmp_path):
    create_project(tmp_path)
    stages = "".join(p.read_text("utf-8") for p in Path(project.__file__).parent.rglob("*.py"))
    pages = set(re.findall(r"docs/[\w-]+\.md", stages))
    assert pages
    assert not [page for page in pages if not (tmp_path / page).exists()]


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/mine.yaml").write_text("seed: 1")
    create_project(tmp_path)
    assert (tmp_path / "config/mine.yaml").read_text() == "seed: 1"


@pytest.mark.parametrize("name", ["Snakefile", "results/README.md", "results", "profiles/slurm"])
@pytest.mark.parametrize("make", [Path.touch, lambda path: path.symlink_to("nowhere")])
def test_whatever_is_in_the_way_stops_it_with_nothing_written(tmp_path, name, make):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    make(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name}.* exists"):
        create_project(tmp_path)
    assert contents(tmp_path) == before


def test_an_interrupted_project_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "chmod", interrupt)
    with pytest.raises(KeyboardInterrupt):
        create_project(tmp_path / "new/study")
    assert contents(tmp_path) == {}


def test_shipped_scripts_leave_the_rivals_own_names_to_users():
    config = yaml.safe_load((Path(__file__).parents[2] / "config/config.yaml").read_text())
    scripts = [name for name, method in config["methods"].items() if "script" in method]
    assert {name.partition("_")[0] for name in scripts} == {"peer"}
