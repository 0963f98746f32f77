"""Block models from a thousand to a million individuals, with the block counts unknown."""

import argparse
import tempfile
import time

import matplotlib.ticker
import pandas as pd

import affinet
from affinet.plots import theme
from tests.benchmarks.designs import two_levels
from tests.benchmarks.measure import isolated, report, timed

VARIANTS = {
    "20 blocks": {"size": 100_000, "n_blocks": 20},
    "directed": {"size": 100_000, "directed": True},
    "Poisson": {"size": 100_000, "family": "poisson"},
    "dense (5,000 nodes, degree 1,000)": {"size": 5_000, "degree": 1_000},
    "20% unobserved (5,000 nodes)": {"size": 5_000, "unobserved": 0.2},
}


def fitted(design, threads=1):
    warm = two_levels(1000)
    affinet.fit_multilevel(warm.networks, warm.affiliations)
    data = two_levels(**design)
    start = time.perf_counter()
    fit, cpu = timed(affinet.fit_multilevel, data.networks, data.affiliations, threads=threads)
    wall, ari = time.perf_counter() - start, affinet.ari(data.blocks[0], fit.levels[0].blocks)
    return fit, {"fit": cpu, "wall": wall, "blocks": str(fit.n_blocks), "ari": ari, "icl": fit.icl}


def fit_alone(design, threads=1):
    return fitted(design, threads)[1]


def every_step(size):
    fit, row = fitted({"size": size})
    level = fit.levels[0]
    with tempfile.TemporaryDirectory() as folder:
        steps = {
            "p-value": lambda: fit.p_value,
            "ranked links": lambda: (level.missing_links(), level.spurious_links()),
            "saving": lambda: fit.save(f"{folder}/fit.zip"),
        }
        return row | {name: timed(step)[1] for name, step in steps.items()}


def measured(function, *arguments):
    row, peak = isolated(function, *arguments)
    return row | {"peak_mb": peak}


@theme.themed
def draw(table, stem):
    figure = theme.new_figure(theme.PAGE_WIDTH, 2.6)
    seconds, memory = figure.subplots(1, 2)
    sizes = table["individuals"]
    for step in "fit", "ranked links", "p-value", "saving":
        seconds.loglog(sizes, table[step], marker="o", label=step)
    linear = sizes * table["fit"].iloc[-1] / sizes.iloc[-1]
    seconds.loglog(sizes, linear, ":", color=theme.GREY, label="linear growth")
    seconds.legend(loc="upper left")
    memory.semilogx(sizes, table["peak_mb"], marker="o")
    seconds.set(xlabel="Individuals", ylabel="CPU seconds")
    seconds.yaxis.set_major_formatter(matplotlib.ticker.StrMethodFormatter("{x:g}"))
    memory.set(xlabel="Individuals", ylabel="Peak memory of the process, MB", ylim=0)
    theme.save_figure(figure, stem)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=6, help="the power of ten to end at")
    parser.add_argument("--figure", help="save the scaling figure under this name")
    options = parser.parse_args()
    sizes = [10**power for power in range(3, options.largest + 1)]
    table = pd.DataFrame({"individuals": size} | measured(every_step, size) for size in sizes)
    report("CPU seconds, on one thread", table)
    if options.figure:
        draw(table, options.figure)
    one, two = table.iloc[-1], measured(fit_alone, {"size": sizes[-1]}, 2)
    gain = {"speed_up": one["wall"] / two["wall"], "same_icl": one["icl"] == two["icl"]}
    report("The largest, on two threads", [two | gain])
    rows = [{"network": name} | measured(fit_alone, design) for name, design in VARIANTS.items()]
    report("Other kinds of network", rows)


if __name__ == "__main__":
    main()
