"""One chain of manet beside R manet, and of manet+cov beside NumPyro's NUTS."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import affinet
from affinet.manet.diagnostics import diagnose, diagnose_tails
from tests.benchmarks.manet_defaults import PAPERS
from tests.benchmarks.measure import (
    has_python_package,
    has_r_package,
    isolated,
    peer_python,
    report,
    run_peer,
    timed,
)
from tests.manet.designs import paper_design

REPEATS = 5


def ours(datasets, with_covariates):
    """The median CPU time of several warm fits to each dataset, and the last of these fits."""
    answers = []
    for data in datasets:
        covariates = {"actors": data.actors, "events": data.events} if with_covariates else {}
        options = {"threads": 1, **PAPERS, **covariates}
        runs = [timed(affinet.fit_manet, data.attendance, **options) for _ in range(1 + REPEATS)]
        fit = runs[-1][0]
        answers.append(
            {
                "cpu": np.median([cpu for _, cpu in runs[1:]]),
                "heirs": fit.heirs.to_numpy(),
                "draws": fit.draws["coefficients" if with_covariates else "attendance"][0],
            }
        )
    return answers


def r_manet(attendance, iterations=10_000):
    """R's answer ("cpu", "heirs", "draws") from the last 60% of one chain, and its peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "attendance.csv"
        pd.DataFrame(attendance).to_csv(path, header=False, index=False)
        return run_peer("Rscript", Path(__file__).with_name("manet_peer.R"), path, iterations)


def nuts(data):
    coded = affinet.fit_manet(
        data.attendance, actors=data.actors, events=data.events, iterations=1, burn_in=0
    ).data
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.npz"
        x, w = coded.actor_covariates.values, coded.event_covariates.values
        np.savez(path, attendance=coded.values, actors=x, events=w)
        return run_peer(peer_python(), Path(__file__).with_name("manet_peer.py"), path)


def scores(datasets, answers):
    rows = []
    for data, answer in zip(datasets, answers, strict=True):
        draws = np.reshape(answer["draws"], (1, len(answer["draws"]), -1))
        ess, tail_ess = diagnose(draws)["ess_bulk"].min(), diagnose_tails(draws)["ess_tail"].min()
        rows.append(
            {
                "cpu_seconds": answer["cpu"],
                "ari": affinet.ari(data.heirs, answer["heirs"]),
                "smallest_ess": ess,
                "smallest_tail_ess": tail_ess,
                "tail_ess_per_second": tail_ess / answer["cpu"],
                "ess_per_second": ess / answer["cpu"],
            }
        )
    return pd.DataFrame(rows).mean()


def compare(title, datasets, with_covariates, name, peer):
    answers, peak = isolated(ours, datasets, with_covariates)
    us = scores(datasets, answers)
    rows = [{"tool": "affinet", **us, "peak_mb": peak}]
    if peer:
        answers, peaks = zip(*map(peer, datasets), strict=True)
        them = scores(datasets, answers)
        rows.append({"tool": name, **them, "peak_mb": max(peaks)})
        rows[0]["speed_up"] = them["cpu_seconds"] / us["cpu_seconds"]
        rows[0]["ess_speed_up"] = us["ess_per_second"] / them["ess_per_second"]
        rows[0]["tail_speed_up"] = us["tail_ess_per_second"] / them["tail_ess_per_second"]
    report(f"{title}: means over {len(datasets)} datasets", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", type=int, default=1, help="datasets for manet; R takes minutes")
    parser.add_argument("--covariates", type=int, default=3, help="datasets for manet+cov")
    options = parser.parse_args()
    if options.plain:
        peer = has_r_package("manet") and (lambda data: r_manet(data.attendance))
        datasets = [paper_design(seed) for seed in range(options.plain)]
        compare("manet, 100 × 15", datasets, False, "R manet", peer)
    if options.covariates:
        peer = has_python_package("numpyro") and nuts
        for title, continuous in ("the paper's design", False), ("continuous covariates", True):
            seeds = range(options.covariates)
            datasets = [paper_design(seed, continuous=continuous) for seed in seeds]
            compare(f"manet+cov, {title}", datasets, True, "NumPyro NUTS", peer)


if __name__ == "__main__":
    main()
