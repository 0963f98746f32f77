import dataclasses
import json
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import affinet
from affinet import InputError
from affinet.io.atomic import atomic_path


def assert_same(first, second):
    assert type(first) is type(second) or isinstance(first, np.generic)
    if dataclasses.is_dataclass(first):
        for field in dataclasses.fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, dict):
        assert_same(list(first.items()), list(second.items()))
    elif isinstance(first, tuple | list):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif isinstance(first, pd.Index):
        assert first.tolist() == second.tolist()
    elif sparse.issparse(first):
        assert_same(first.toarray(), second.toarray())
    else:
        np.testing.assert_array_equal(first, second, strict=True)


def small_manet(**options):
    frame = pd.DataFrame(
        [[1, 0, np.nan], [0, 1, 1], [1, 1, 0]], ["007", "NA", "Zoë"], [3, "b", 0.5]
    )
    return affinet.fit_manet(frame, range(1, 3), iterations=20, burn_in=10, **options)


def small_multilevel():
    counts = affinet.Network([("a", "b", 300), ("b", "c", np.nan)], directed=True, family="poisson")
    members = {"a": [(0, 0), (1, 1)], "b": [(0, 1)]}
    return affinet.fit_multilevel([counts, nx.grid_2d_graph(2, 2)], [members])


@pytest.fixture
def saved(tmp_path):
    affinet.fit_sbm(nx.karate_club_graph()).save(tmp_path / "fit.zip")
    return tmp_path / "fit.zip"


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old.encode() in members["fit.json"]
    members["fit.json"] = members["fit.json"].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "make",
    [
        small_manet,
        lambda: small_manet(actors={"age": [1, 2, 4]}),
        small_multilevel,
        lambda: affinet.fit_sbm(nx.karate_club_graph()),
    ],
)
def test_a_fit_comes_back_as_it_was(make, tmp_path):
    fit = make()
    fit.save(tmp_path / "first.zip")
    loaded = affinet.load(tmp_path / "first.zip")
    assert_same(fit, loaded)
    assert repr(loaded) == repr(fit)
    loaded.save(tmp_path / "second.zip")
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()


def test_a_saved_fit_opens_without_affinet(saved):
    with np.load(saved, allow_pickle=False) as archive:
        assert json.loads(archive["fit.json"])["format_version"] == 1
        assert archive["fit/levels/0/block_probabilities"].shape[0] == 34


def test_saving_replaces_a_fit_but_nothing_else(saved):
    small_multilevel().save(saved)
    assert len(affinet.load(saved).levels) == 2
    other = saved.with_name("thesis.zip")
    with zipfile.ZipFile(other, "w") as archive:
        archive.writestr("chapter.txt", "mine")
    for path in other, saved.parent:
        with pytest.raises(InputError, match="exists and is not a saved fit"):
            small_multilevel().save(path)
    assert zipfile.ZipFile(other).read("chapter.txt") == b"mine"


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
    ("spoil", "message"),
    [
        (lambda path: rewrite(path, '"format_version": 1', '"format_version": 2'), "Upgrade"),
        (lambda path: rewrite(path, '"SBMFit"', '"Path"'), "unknown class 'Path'"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "is damaged"),
        (lambda path: path.unlink(), "Cannot read"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(saved, spoil, message):
    spoil(saved)
    with pytest.raises(InputError, match=message):
        affinet.load(saved)


@pytest.mark.parametrize("kind", ["manet", "manet_cov", "sbm", "multilevel"])
def test_fits_saved_in_format_1_still_open(kind):
    """These files stand for users' own. If this fails, mend the loader; never rewrite them."""
    folder = Path(__file__).parent / "saved_fits" / "format-1"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))[kind]
    fit = affinet.load(folder / f"{kind}.zip")
    if kind.startswith("manet"):
        score, groups = fit.dic, [fit.heirs]
        assert fit.summary()["mean"].xs("weights").sum() == pytest.approx(1)
    else:
        score, groups = fit.icl, [level.blocks for level in fit.levels]
        assert fit.explored["icl"].notna().all()
    assert score == expected["score"]
    assert [group.rename(str).to_dict() for group in groups] == expected["groups"]
    assert ("DIC" if kind.startswith("manet") else "ICL") in repr(fit)
