"""What the workflow costs: `uv run python -m tests.workflow.benchmark`.

Snakemake and start-up are measured by a skeleton of the default run: the same jobs, with one
dataset per study. It still fits and draws a little, so the share is an upper bound.
"""

import resource
import tempfile
import time
from pathlib import Path

from tests.workflow.project import Project

SKELETON = """
replicates: 1
studies:
  multilevel_epsilon: {factors: {density: [0.1], epsilon: [2]}}
  multilevel_delta: {factors: {density: [0.1], delta: [0.8]}}
"""
MILLION_FITS = "{only: [manet_covariates], replicates: 200000}"


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(label, config, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        cpu, wall = cpu_seconds(), time.perf_counter()
        Project(Path(folder), config).run("--cores", "2", *arguments)
        cpu, wall = cpu_seconds() - cpu, time.perf_counter() - wall
    print(f"{label}: {cpu:.1f} s of CPU, {wall:.1f} s on the clock", flush=True)
    return cpu


def main():
    measure("Compiling, if needed", SKELETON)
    skeleton = measure("Snakemake and start-up", SKELETON)
    whole = measure("The default run", "analyses: {}")
    print(f"Snakemake and start-up take at most {skeleton / whole:.0%}")
    measure("Planning a million fits", MILLION_FITS, "--dry-run")


if __name__ == "__main__":
    main()
