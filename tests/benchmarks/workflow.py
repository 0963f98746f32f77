"""The whole default workflow, beside the R packages on a sample of the same datasets."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from affinet.study.design import Design
from affinet.study.provenance import read_study
from affinet.study.replicate import Generator
from tests.benchmarks.manet import r_manet
from tests.benchmarks.measure import has_r_package, report
from tests.benchmarks.multilevel import mlvsbm

ROOT = Path(__file__).parents[2]


def run_workflow(folder, cache):
    """CPU and wall seconds of a run from nothing, with numba's cache in ``cache``."""
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "--quiet", "all"]
    places = [
        "-s",
        ROOT / "Snakefile",
        "-d",
        folder,
        "--workflow-profile",
        ROOT / "profiles/default",
    ]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command + places, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)}, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"cpu_seconds": cpu, "wall_seconds": time.perf_counter() - start}


def r_seconds(study_folder, sample, time_one):
    """R's CPU seconds for a whole study, from a random sample of its datasets, and their error."""
    study = read_study(study_folder / "provenance.json")
    design, generator = Design(**study["design"]), Generator(**study["generator"])
    chosen = np.random.default_rng(0).choice(design.n_cases, sample, replace=False)
    cases = map(design.case, chosen.tolist())
    seconds = [time_one(generator.draw(c.seed, design.values(c.point))[0]) for c in cases]
    # Datasets that R cannot finish are left out.
    seconds = [value for value in seconds if value is not None]
    sample = len(seconds)
    error = np.std(seconds, ddof=1) / np.sqrt(sample) if sample > 1 else np.nan
    return {
        "study": design.study,
        "datasets": design.n_cases,
        "sampled": sample,
        "cpu_seconds": design.n_cases * np.mean(seconds),
        "error": design.n_cases * error,
    }


def time_mlvsbm(data):
    networks = [data[level].toarray() for level in ("individuals", "organizations")]
    answer, _ = mlvsbm(networks, [data["affiliation"].toarray().astype(int)])
    return answer and answer["cpu"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=15, help="datasets per multilevel study")
    sample = parser.parse_args().sample
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        runs = [{"cache": name} | run_workflow(folder / name, folder) for name in ("cold", "warm")]
        if has_r_package("manet") and has_r_package("MLVSBM"):
            results = folder / "warm" / "results"
            rows = [
                r_seconds(
                    results / "manet_covariates", 1, lambda d: r_manet(d["attendance"])[0]["cpu"]
                ),
                r_seconds(results / "multilevel_epsilon", sample, time_mlvsbm),
                r_seconds(results / "multilevel_delta", sample, time_mlvsbm),
            ]
            report("R, one fit per dataset, extrapolated", rows)
            for run in runs:
                run["speed_up"] = sum(row["cpu_seconds"] for row in rows) / run["cpu_seconds"]
    report("The workflow on two cores", runs)


if __name__ == "__main__":
    main()
