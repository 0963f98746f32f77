import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from tests.workflow.project import Project


@pytest.fixture(scope="module")
def flaky(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("flaky"))
    project.config["methods"]["noisy"]["options"]["fails_above"] = 0.5
    project.config["methods"]["blank"] = {"function": "toy.not_a_number"}
    project.config["methods"]["unruly"] = {"function": "toy.unruly"}
    project.study["methods"] += ["blank", "unruly"]
    project.study["factors"]["mean"] = [0, 20, 99]
    project.output = project.run()
    return project


def replay(project, command):
    words = [sys.executable, *shlex.split(command)[1:]]
    return subprocess.run(words, cwd=project.folder, capture_output=True, text=True)


def test_failures_are_those_that_the_seeds_predict(flaky):
    seeds = flaky.table("seeds").query("mean == 0 and method == 'noisy'")["dataset_seed"]
    doomed = [seed for seed in seeds if np.random.default_rng(seed).normal() > 0.5]
    failures = flaky.table("failures").query("mean == 0 and method == 'noisy'")
    assert failures["dataset_seed"].tolist() == doomed != []
    assert failures["error"].str.startswith("fit: ArithmeticError: x starts with").all()
    assert f"noisy: of 36 fits, {len(doomed) + 24} failed" in flaky.output


def test_every_replicate_is_scored_or_counted_as_failed(flaky):
    summary = flaky.table("summary").query("measure == 'bias_mean'")
    assert (summary["replicates"] + summary["failed"]).tolist() == [12] * 12
    assert summary["estimate"].isna().equals(summary["failed"] == 12)
    assert flaky.table("replicates").groupby(["mean", "replicate", "method"]).ngroups == 144


def test_each_stage_records_its_errors(flaky):
    errors = set(flaky.table("failures")["error"])
    assert "simulate: ValueError: no such data" in errors
    assert "score: ValueError: the estimate mean holds NaN" in errors


def test_crashes_warnings_and_non_convergence_are_counted_by_replicate(flaky):
    seeds = flaky.table("seeds").query("mean == 0 and method == 'unruly'")["dataset_seed"]
    first, second = np.array([np.random.default_rng(seed).normal(size=2) for seed in seeds]).T
    crashed = (first > 0.3) & (first < 0.8)
    rows = flaky.table("replicates").query("mean == 0 and method == 'unruly'")
    expected = {"failed": crashed, "warned": first < 0, "unconverged": (second <= 0) & ~crashed}
    for measure, where in expected.items():
        found = rows["replicate"][rows["measure"] == measure].tolist()
        assert found == np.flatnonzero(where).tolist() != []
    assert set(flaky.table("warnings")["warning"]) == {"UserWarning: negative"}


def test_a_crash_is_replayed_from_the_log_of_an_unfinished_run(flaky, tmp_path):
    project = flaky.copy_to(tmp_path)
    for table in [*tmp_path.glob("results/toy/*.csv"), tmp_path / "results/toy/provenance.json"]:
        table.unlink()
    log = (tmp_path / "results/toy/logs/fit/unruly/0.log").read_text()
    replayed = replay(project, re.search("Replay: (.*)", log)[1])
    assert "in unruly" in replayed.stderr
    assert replayed.stderr.endswith("fit: crash: SIGABRT\n")


def test_one_command_replays_a_failure(flaky):
    failure = flaky.table("failures").query("method == 'noisy'").iloc[0]
    replayed = replay(flaky, failure["replay"])
    assert "Traceback" in replayed.stderr
    assert replayed.stderr.split()[-1] == failure["error"].split()[-1]


def test_a_replay_gives_the_value_in_the_table(reference):
    seed = reference.table("seeds").iloc[-1]["dataset_seed"]
    value = reference.tables()["replicates"].decode().splitlines()[-2].rpartition(",")[2]
    replayed = replay(reference, f"python -m affinet.study.replay results/toy noisy {seed}")
    assert f"error_mean {value}\n" in replayed.stdout


def test_a_method_that_fails_everywhere_fails_the_run(reference, tmp_path):
    project = reference.copy_to(tmp_path)
    (tmp_path / "results/toy/figures").mkdir()
    project.config["methods"]["noisy"]["options"]["fails_above"] = -100
    assert "Error: noisy failed on 24 of the 24 datasets" in project.run(succeeds=False)
    assert len(project.table("failures")) == 24
    assert (
        "removed 24 fits" in replay(project, "- -m affinet.study.prune results/toy --failed").stdout
    )
    assert not list(tmp_path.glob("results/toy/batches/*/fits/*.receipt"))
    for outdated in "summary.csv", "summary.html", "figures":
        assert not (tmp_path / "results/toy" / outdated).exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replicats": 3}, "studies.toy: Additional properties are not allowed ('replicats'"),
        ({"replicates": 0}, "studies.toy.replicates: 0 is less than the minimum"),
        ({"methods": ["plane"]}, "studies.toy.methods: plane is unknown. Did you mean plain?"),
        ({"factors": {"mean": [0], "sise": [3]}}, "unexpected keyword argument 'sise'"),
    ],
)
def test_a_wrong_config_stops_the_run_before_any_job(project, change, message):
    project.study.update(change)
    output = project.run(succeeds=False)
    assert message in output
    assert "Traceback" not in output
    assert not (project.folder / "results").exists()


def test_only_a_fit_that_nothing_scores_fails_the_run(project):
    reports = {"noisy": "scored", "idle": "unscored"}
    project.config["methods"]["noisy"] = {"function": "toy.two_sets", "reports": reports}
    project.run()
    assert set(project.table("summary")["method"]) == {"plain", "noisy"}
    assert project.table("failures").empty

    reports["noisy"] = "unscored"
    assert "No estimand of toy scores what noisy returns" in project.run(succeeds=False)
