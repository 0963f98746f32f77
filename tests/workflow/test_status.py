"""cluster-generic's status command, against stand-ins for squeue and sacct."""

import os
import subprocess

import pytest

from tests.workflow.project import ROOT

WARNING = "echo 'warning: slurm.conf has an unknown option' >&2;"
FORGOTTEN = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"
DOWN = "echo 'error: Connection refused' >&2; exit 1"
NO_ACCOUNTING = "echo 'Slurm accounting storage is disabled' >&2; exit 1"


@pytest.mark.parametrize(
    ("squeue", "sacct", "expected"),
    [
        ("echo PENDING", DOWN, "running"),
        ("echo RESV_DEL_HOLD", DOWN, "running"),
        ("echo OUT_OF_MEMORY", DOWN, "failed"),
        (f"{WARNING} echo RUNNING", DOWN, "running"),
        (f"{WARNING} echo COMPLETED", DOWN, "success"),
        (DOWN, "echo FAILED", "running"),
        (WARNING, "echo COMPLETED", "success"),
        (FORGOTTEN, f"{WARNING} echo COMPLETED", "success"),
        (FORGOTTEN, "echo NODE_FAIL; echo COMPLETED", "success"),
        (FORGOTTEN, "echo CANCELLED by 1000", "failed"),
        (FORGOTTEN, DOWN, "running"),
        (FORGOTTEN, NO_ACCOUNTING, "failed"),
        (FORGOTTEN, "true", "failed"),
    ],
)
def test_a_job_has_ended_only_if_slurm_says_so(tmp_path, squeue, sacct, expected):
    for name, script in {"squeue": squeue, "sacct": sacct}.items():
        asked_for_the_job = 'case "$*" in *--jobs=17) ;; *) exit 2 ;; esac'
        (tmp_path / name).write_text(f"#!/bin/sh\n{asked_for_the_job}\n{script}\n")
        (tmp_path / name).chmod(0o755)
    answer = subprocess.check_output(
        [ROOT / "profiles/cluster-generic/status.sh", "17;cluster"],
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        text=True,
    )
    assert answer == f"{expected}\n"
