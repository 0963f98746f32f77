"""No fit is made twice, and no result is stale, without any help from Snakemake's records."""

import json
import os
import shutil
import sys

import pytest

from affinet.study import prune
from affinet.study.fitting.store import Segment

TARGET = "--rerun-triggers", "mtime", "--", "results/toy/summary.csv"


@pytest.fixture
def study(reference, tmp_path):
    return reference.copy_to(tmp_path)


def new_fits(project):
    """Run with no records of earlier runs, and count the calls of a method."""
    shutil.rmtree(project.folder / ".snakemake")
    before = project.calls()
    project.run(*TARGET)
    return project.calls() - before


def pruned(project, monkeypatch, capsys, *flags):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sys, "argv", ["prune", "results/toy", *flags])
    prune.main()
    return int(capsys.readouterr().out.split()[-4])


def test_only_what_is_new_or_upgraded_is_fitted(study, reference, monkeypatch, capsys):
    def install(version):
        (site / "rival-1.dist-info/METADATA").write_text(f"Name: rival\nVersion: {version}\n")

    site, original = study.folder / "site-packages", dict(study.study)
    (site / "rival-1.dist-info").mkdir(parents=True)
    (site / "rival.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(site))
    install("1.0")
    study.config["methods"]["third"] = {"function": "toy.with_library"}
    study.study.update(
        factors={"mean": [0.5, -1, 0]}, replicates=13, methods=["third", "plain", "noisy"]
    )
    assert new_fits(study) == 3 * 39 - 48
    old, new = (set(p.tables()["replicates"].splitlines()) for p in (reference, study))
    assert old < new

    install("2.0")
    assert new_fits(study) == 39
    record = json.loads((study.folder / "results/toy/provenance.json").read_text())
    ((software, count),) = record["fits"]["third"].items()
    assert (record["software"][software]["versions"]["rival"], count) == ("2.0", 39)
    assert set(study.table("timings").query("method == 'third'")["software"]) == {software}
    assert pruned(study, monkeypatch, capsys) == 39

    study.study.update(original, batch_size=13)
    assert new_fits(study) == 0
    assert study.tables() == reference.tables()
    assert pruned(study, monkeypatch, capsys) == 0
    assert pruned(study, monkeypatch, capsys, "--unused", "--dry-run") == 69
    assert pruned(study, monkeypatch, capsys, "--unused") == 69
    assert not list(study.folder.glob("results/toy/**/third.records"))
    left = map(Segment, study.folder.glob("results/toy/store/*/*/*.fits"))
    assert sum(bool(segment.read(at)) for segment in left for _, at in segment.places()) == 48


def test_edits_to_an_estimand_and_a_generator_refit_only_changed_data(study, reference):
    source = study.folder / "toy.py"
    text = source.read_text().replace('- truth["mean"]', '- truth["mean"] + 7')
    source.write_text(text.replace("normal(mean, 1, size)", "normal(mean, 1 + mean, size)"))
    os.utime(source, (0, 0))
    # Results from a machine whose time is ahead must not pass for new.
    for path in study.folder.glob("results/**/*"):
        os.utime(path, (2**32, 2**32))
    assert new_fits(study) == 24
    old, new = (p.table("summary").query("measure == 'bias_mean'") for p in (reference, study))
    assert (new["estimate"] - old["estimate"])[new["mean"] == 0].tolist() == pytest.approx([7, 7])


def test_an_option_is_a_factor_on_the_same_datasets(study, reference):
    study.study.update(factors={"noise": [0, 0.5], "mean": [0, 0.5]}, batch_size=17)
    study.study["method_factors"] = {"noise": ["noisy"]}
    assert new_fits(study) == 24
    table = study.table("replicates")
    usual = table.query("noise == 0.5").drop(columns="noise").reset_index(drop=True)
    assert usual.equals(reference.table("replicates"))
    gaps = study.table("differences").query("measure == 'bias_mean'")
    assert ((gaps["estimate"] == 0) == (gaps["noise"] == 0)).all()


def test_forcing_refits(study):
    before = study.calls()
    study.run("--forcerun", "fit", "--", "results/toy/batches/0/fits/noisy.records")
    assert study.calls() - before == 24


def test_results_of_the_first_release_are_set_aside(project):
    folder = project.folder / "results/toy"
    earlier = {"provenance.json": '{"format": 1}', "summary.csv": "old", "batches/0/x": "old"}
    for name, text in (earlier | {"notes.txt": "mine"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    output = project.run("--", "results/toy/batches/0/data.records")
    assert "It is now in results/toy.earlier" in output
    assert {
        name: (folder.with_suffix(".earlier") / name).read_text() for name in earlier
    } == earlier
    assert (folder / "notes.txt").exists()
