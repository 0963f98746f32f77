import json
import os
import shutil
import signal

import numpy as np
import pandas as pd

from tests.workflow.project import finish


def test_tables_do_not_depend_on_cores_or_batch_size(project, reference):
    project.run("--cores", "3", "--config", "batch_size=7")
    assert len(list(project.folder.glob("results/toy/batches/*"))) == 4
    assert project.tables() == reference.tables()


def test_a_job_is_told_its_threads(reference):
    assert set(reference.table("replicates").query("measure == 'threads'")["value"]) == {1}


def test_a_second_run_does_nothing(reference):
    assert "Nothing to be done" in reference.run()


def test_a_killed_run_is_finished_by_the_same_command(project, reference):
    process, _ = project.start_and_hold()
    try:
        assert "Another run is using this directory" in project.run(succeeds=False)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
    finish(process, succeeds=False)
    project.release()
    assert project.calls() > 0
    project.run()
    assert project.calls() == 48
    assert project.tables() == reference.tables()


def test_the_summary_follows_from_the_replicates(reference):
    errors = reference.table("replicates").query("measure == 'error_mean'")
    grouped = errors.groupby(["mean", "method"], sort=False)["value"]
    bias = reference.table("summary").query("measure == 'bias_mean'")
    np.testing.assert_allclose(bias[["estimate", "mcse"]], grouped.agg(["mean", "sem"]))


def test_provenance_and_seeds_rebuild_a_value(reference):
    record = json.loads((reference.folder / "results/toy/provenance.json").read_text())
    assert record["versions"]["numpy"] == np.__version__
    assert record["seeds"]["master"] == record["config"]["design"]["seed"]
    assert "commit" in record
    seed = reference.table("seeds")["dataset_seed"][0]
    error = np.random.default_rng(seed).normal(0, 1, 10).mean()
    np.testing.assert_allclose(reference.table("replicates")["value"][0], error)


def test_the_reproduction_has_every_study_with_results_and_published_numbers(reference, tmp_path):
    project = reference.copy_to(tmp_path)
    project.study["published"] = [{"methods": ["plain"], "measure": "bias_mean", "values": [0]}]
    other = project.config["studies"]["other"] = dict(project.study)
    shutil.copytree(tmp_path / "results/toy", tmp_path / "results/other")
    project.run()
    table = tmp_path / "results/reproduction.csv"
    assert pd.read_csv(table)["study"].tolist() == ["toy", "other"]

    project.study["published"] = other["published"] = []
    project.run()
    assert pd.read_csv(table).empty
