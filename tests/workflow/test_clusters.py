"""Both profiles against a real Slurm on this machine."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.workflow.project import ROOT, Project, finish

SLURM_CONF = Path(os.environ.get("SLURM_CONF", ""))

# Never a site's own cluster, where the tests would queue and spend the user's allocation.
pytestmark = pytest.mark.skipif(
    not (
        SLURM_CONF.is_file()
        and "ClusterName=local" in SLURM_CONF.read_text().split()
        and importlib.util.find_spec("snakemake_executor_plugin_slurm")
    ),
    reason="needs the cluster extra, and the Slurm that .ci/local-slurm.sh starts",
)

# A test's Slurm has no accounting, and its jobs take seconds.
PROFILES = {
    "slurm": [
        *("--slurm-status-command", "squeue"),
        *("--slurm-init-seconds-before-status-checks", "1"),
    ],
    "cluster-generic": [],
}

SMALL = """
only: [multilevel_delta]
replicates: 2
studies:
  multilevel_delta: {factors: {density: [0.1], delta: [0.5, 0.8]}, methods: [multilevel]}
"""


def on_cluster(profile):
    polling = "--seconds-between-status-checks", "1"
    return "--profile", ROOT / "profiles" / profile, "--cores", "4", *polling, *PROFILES[profile]


@pytest.mark.parametrize("profile", PROFILES)
def test_a_cancelled_job_is_retried_and_the_tables_equal_local_ones(project, reference, profile):
    process, job = project.start_and_hold(*on_cluster(profile))
    subprocess.run(["scancel", job], check=True)
    project.release()
    output = finish(process)
    assert "Trying to restart job" in output
    assert "mem_mb=2000" in project.log()
    assert project.tables() == reference.tables()


def test_jobs_that_compile_at_once_share_one_sound_cache(tmp_path_factory, monkeypatch):
    local, cluster = (Project(tmp_path_factory.mktemp(name), SMALL) for name in ("here", "there"))
    target = "--", "results/multilevel_delta/summary.csv"
    local.run(*target)
    # Empty the cache between compiling and fitting, as when jobs land on another processor.
    shutil.copytree(local.folder / "results/.compiled", cluster.folder / "results/.compiled")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    cluster.config["batch_size"] = 1
    cluster.run(*on_cluster("cluster-generic"), *target)
    logs = [log.read_text() for log in cluster.folder.glob("results/*/logs/fit/*/*.log")]
    assert len(logs) == 4
    assert any("is compiling" in log for log in logs)
    assert cluster.tables("multilevel_delta") == local.tables("multilevel_delta")
    local.run("--forcerun", "fit", *target)
    assert "is compiling" not in next(local.folder.glob("results/*/logs/fit/*/0.log")).read_text()
    assert cluster.tables("multilevel_delta") == local.tables("multilevel_delta")


def test_the_status_command_gives_up_on_a_job_that_slurm_does_not_know():
    status = ROOT / "profiles/cluster-generic/status.sh"
    assert subprocess.check_output([status, "99999999;local"], text=True) == "failed\n"
