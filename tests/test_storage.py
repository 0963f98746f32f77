import json
import shutil
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

import affinet
from affinet import InputError
from affinet.cli import main
from affinet.io.atomic import atomic_path
from tests.saved_fits.values import values_of

# These files stand for users' own. If a test of them fails, mend the loader; never rewrite them.
FORMAT_1 = Path(__file__).parent / "saved_fits" / "format-1"
VALUES = json.loads((FORMAT_1 / "values.json").read_text(encoding="utf-8"))


def assert_holds(found, expected, where="fit"):
    """Later releases may add names and columns, but not lose or change any."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value, f"{where}.{name}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{at}]")
    else:
        assert (type(found), found) == (type(expected), expected), where


def resaved(kind, folder):
    affinet.load(FORMAT_1 / f"{kind}.zip").save(folder / "fit.zip")
    return folder / "fit.zip"


@pytest.fixture
def saved(tmp_path):
    return resaved("sbm", tmp_path)


def rewrite(path, name, change):
    """Change the manifest in place or replace an array, with checksums to match."""
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    if name == "fit.json":
        change(manifest := json.loads(members[name]))
        members[name] = json.dumps(manifest)
    else:
        np.save(buffer := BytesIO(), change(np.load(BytesIO(members[name]))))
        members[name] = buffer.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


@pytest.mark.parametrize("kind", VALUES)
def test_a_format_1_fit_opens_with_all_its_values_and_keeps_them_when_saved(kind, tmp_path):
    for path in FORMAT_1 / f"{kind}.zip", resaved(kind, tmp_path):
        fit = affinet.load(path)
        assert_holds(values_of(fit), VALUES[kind])
        assert fit.tables()["memberships"]["probability"].between(0, 1 + 1e-9).all()
        assert ("DIC" if kind.startswith("manet") else fit.criterion.upper()) in repr(fit)


@pytest.mark.parametrize("kind", ["manet", "manet_cov", "sbm", "multilevel"])
def test_a_format_1_fit_gives_the_groups_that_it_gave_then(kind):
    expected = json.loads((FORMAT_1 / "expected.json").read_text(encoding="utf-8"))[kind]
    fit = affinet.load(FORMAT_1 / f"{kind}.zip")
    if kind.startswith("manet"):
        score, groups = fit.dic, [fit.heirs]
    else:
        score, groups = fit.icl, [level.blocks for level in fit.levels]
    assert score == expected["score"]
    assert [group.rename(str).to_dict() for group in groups] == expected["groups"]


def test_a_rerun_recognises_the_results_folder_of_format_1(tmp_path):
    shutil.unpack_archive(FORMAT_1.with_name("results-format-1.zip"), tmp_path)
    out = tmp_path / "out"
    (out / "notes.txt").write_text("mine")
    assert (out / "missing_links.csv").exists()
    options = ["--direction", "undirected", "--no-figures", "--quiet", "--out", str(out)]
    assert main(["sbm", str(tmp_path / "ties.csv"), *options]) == 0
    listed = json.loads((out / "summary.json").read_text(encoding="utf-8"))["files"]
    assert "missing_links.csv" not in listed
    assert {path.name for path in out.iterdir()} == {*listed, "summary.json", "notes.txt"}


def test_opening_a_manet_fit_does_not_import_the_block_model():
    code = "import affinet, sys; affinet.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, FORMAT_1 / "manet.zip"]).split()
    assert b"affinet.manet.result" in modules
    assert b"affinet.blockmodel" not in modules


def test_a_saved_fit_opens_without_affinet(saved):
    with np.load(saved, allow_pickle=False) as archive:
        manifest = json.loads(archive["fit.json"])
        assert (manifest["format_version"], manifest["model"]) == (2, "sbm")
        assert archive["fit/levels/0/probabilities"].shape == (10, 2)


def test_saving_replaces_a_fit_of_any_format_but_nothing_else(tmp_path):
    fit, earlier = affinet.load(FORMAT_1 / "multilevel.zip"), tmp_path / "fit.zip"
    earlier.write_bytes((FORMAT_1 / "manet.zip").read_bytes())
    fit.save(earlier)
    assert len(affinet.load(earlier).levels) == 2
    other = tmp_path / "thesis.zip"
    with zipfile.ZipFile(other, "w") as archive:
        archive.writestr("chapter.txt", "mine")
    for path in other, tmp_path:
        with pytest.raises(InputError, match="exists and is not a saved fit"):
            fit.save(path)
    with zipfile.ZipFile(other) as archive:
        assert archive.read("chapter.txt") == b"mine"


def test_a_failed_write_leaves_the_old_file_and_no_draft(saved):
    before = saved.read_bytes()

    def interrupted():
        with atomic_path(saved) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("fit.json", lambda manifest: manifest.update(format_version=3), "newer.*Upgrade"),
        ("fit.json", lambda manifest: manifest.update(model="other"), "unknown model 'other'"),
        ("fit.json", lambda manifest: manifest["fit"].pop("levels"), "lacks 'levels'"),
        ("fit.json", lambda manifest: manifest["fit"]["bounds"].update(type="Path"), "'Path'"),
        ("fit/networks/0/ties/indices.npy", lambda indices: indices + 1, "is damaged"),
        ("fit/networks/0/ties/indices.npy", lambda indices: indices - 1, "is damaged"),
        ("fit/networks/0/ties/indices.npy", lambda indices: indices[::-1], "unsorted"),
        ("fit/networks/0/unobserved/indptr.npy", lambda ends: np.r_[0, 99, ends[2:]], "negative"),
        ("fit/explored/0/blocks/0.npy", lambda blocks: blocks + 1, "out of range"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(saved, member, change, message):
    rewrite(saved, member, change)
    with pytest.raises(InputError, match=message):
        affinet.load(saved)


@pytest.mark.parametrize("kind", ["manet_actor_covariates", "multilevel_odd_labels"])
def test_every_array_is_checked_against_the_others(kind, tmp_path):
    whole = (path := resaved(kind, tmp_path)).read_bytes()
    with zipfile.ZipFile(path) as archive:
        arrays = [name for name in archive.namelist() if name.endswith(".npy")]
    assert len(arrays) > 4
    # A trace may have any length, and SciPy drops what lies beyond a sparse matrix's end.
    for name in arrays:
        if not name.endswith(("bounds.npy", "data.npy", "indices.npy")):
            path.write_bytes(whole)
            rewrite(path, name, lambda values: np.concatenate([values, values]))
            with pytest.raises(InputError, match="is damaged"):
                affinet.load(path)


@pytest.mark.parametrize("version", [1, 2])
def test_damaged_bytes_are_refused_or_harmless(version, saved):
    whole = (FORMAT_1 / "sbm.zip" if version == 1 else saved).read_bytes()
    rng, refused = np.random.default_rng(0), 0
    for at in rng.integers(len(whole), size=100):
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ rng.integers(1, 256)]) + whole[at + 1 :])
        try:
            assert_holds(values_of(affinet.load(saved)), VALUES["sbm"])
        except InputError:
            refused += 1
    assert refused > 50
    saved.write_bytes(whole[:-200])
    with pytest.raises(InputError, match="is damaged"):
        affinet.load(saved)
    with pytest.raises(InputError, match="Cannot read"):
        affinet.load(saved.with_name("absent.zip"))
