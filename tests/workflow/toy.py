"""A study of a normal mean. It needs no compiling, and its answers are known."""

import os
import time
import warnings
from pathlib import Path


def normal(rng, mean, size=10):
    if mean == 99:
        raise ValueError("no such data")
    return {"x": rng.normal(mean, 1, size)}, {"mean": mean}


def average(data, rng, noise=0.0, fails_above=None):
    with Path("calls").open("a") as calls:
        calls.write(".")
    if fails_above is not None and data["x"][0] > fails_above:
        raise ArithmeticError(f"x starts\nwith {data['x'][0]}")
    return {
        "mean": data["x"].mean() + rng.normal(0, noise),
        "threads": os.environ.get("OMP_NUM_THREADS", 0),
    }


def held(data, rng):
    """Waits in mid-batch for as long as the file ``hold`` exists, so that a test can kill it."""
    if Path("hold").exists() and data["x"][0] > 1:
        Path("waiting").write_text(os.environ.get("SLURM_JOB_ID", "local"))
        while Path("hold").exists():
            time.sleep(0.05)
    return average(data, rng)


def not_a_number(data, rng):
    return average(data, rng) | {"mean": float("nan") if data["x"][0] > 0 else 0.0}


def with_library(data, rng):
    import rival  # noqa: F401

    return average(data, rng)


def unruly(data, rng):
    if 0.3 < data["x"][0] < 0.8:
        os.abort()
    if data["x"][0] < 0:
        warnings.warn("negative", stacklevel=1)
    return average(data, rng) | {"converged": data["x"][1] > 0}


def two_sets(data, rng):
    return {"scored": average(data, rng), "unscored": {"largest": data["x"].max()}}


def location(truth, estimates):
    if "mean" not in estimates:
        return {}
    return {"error_mean": estimates["mean"] - truth["mean"], "threads": int(estimates["threads"])}
