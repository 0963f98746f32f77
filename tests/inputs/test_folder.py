"""Whatever stops a run, the results folder keeps one whole set."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from affinet import InputError
from affinet.io import folder

OLD = {"fit.zip": "old", "memberships.xlsx": "old", "figures/gone.png": "old"}
NEW = {"fit.zip": "new", "memberships.xlsx": "new", "added.csv": "new"}


def run(out, results):
    with folder.staging(out) as drafts:
        for name, text in results.items():
            (drafts / name).parent.mkdir(exist_ok=True)
            (drafts / name).write_text(text)
        folder.publish(drafts, out, {})


def listed(out):
    """The results that the summary lists, which must be as it says."""
    files = json.loads((out / "summary.json").read_text())["files"]
    assert {name: folder.sha256(out / name) for name in files} == files
    return sorted((out / name).read_text() for name in files if not name.endswith(".json"))


def names(out):
    return {path.relative_to(out).as_posix() for path in out.rglob("*")}


@pytest.fixture
def out(tmp_path):
    run(tmp_path / "out", OLD)
    (tmp_path / "out/notes.txt").write_text("mine")
    return tmp_path / "out"


def test_a_run_killed_at_any_step_leaves_a_whole_set_and_can_be_repeated(out, monkeypatch):
    replace, moments = Path.replace, []

    def photograph(source, target):
        moments.append(shutil.copytree(out, out.with_name(str(len(moments)))))
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", photograph)
        run(out, NEW)
    assert {tuple(listed(moment)) for moment in moments} == {("old",) * 3, ("new",) * 3}
    for moment in moments:
        run(moment, NEW)
        visible = {name for name in names(moment) if not name.startswith("new-results")}
        assert visible - {"figures"} == {*NEW, "summary.json", "notes.txt"}
    assert names(out) == {*NEW, "summary.json", "notes.txt"}


@pytest.mark.parametrize("locked", ["memberships.xlsx", "added.csv", "summary.json"])
def test_a_locked_file_is_named_and_loses_neither_set(out, monkeypatch, locked):
    replace = Path.replace

    def refuse(source, target):
        if out / locked in (source, target):
            raise PermissionError(errno.EACCES, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match=f"Cannot replace .*{locked}") as refusal:
        run(out, NEW)
    (kept,) = out.glob("new-results-*")
    assert str(kept) in str(refusal.value)
    assert (listed(out), listed(kept)) == (["old"] * 3, ["new"] * 3)
    assert not (out / "added.csv").exists()


def test_a_run_under_way_keeps_its_drafts(out):
    with folder.staging(out) as drafts:
        with pytest.raises(InputError, match="Another run"):
            run(out, NEW)
        assert drafts.is_dir()


def test_drafts_and_results_take_the_usual_permissions(out):
    with folder.staging(out) as drafts:
        assert {path.stat().st_mode for path in (drafts, drafts.parent)} == {out.stat().st_mode}
    assert (out / "fit.zip").stat().st_mode == (out / "notes.txt").stat().st_mode
