"""The default fit of networks with heavy-tailed degrees and 100 blocks, whose number is unknown."""

import argparse
import time

import affinet
from tests.benchmarks.designs import heavy_tailed
from tests.benchmarks.measure import isolated, report, timed


def fitted(size, threads):
    affinet.fit_sbm(heavy_tailed(2000, 30)[0])
    ties, blocks = heavy_tailed(size)
    start = time.perf_counter()
    fit, cpu = timed(affinet.fit_sbm, ties, threads=threads)
    return {
        "ties": ties.nnz // 2,
        "cpu": cpu,
        "wall": time.perf_counter() - start,
        "blocks": fit.n_blocks,
        "ari": affinet.ari(blocks, fit.blocks),
        "evidence": repr(float(fit.evidence)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    for size in options.sizes:
        runs = {threads: isolated(fitted, size, threads) for threads in options.threads}
        rows = [{"threads": n, **row, "peak_mb": peak} for n, (row, peak) in runs.items()]
        report(f"{size:,} nodes", rows)


if __name__ == "__main__":
    main()
