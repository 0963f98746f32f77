"""The default fit on the slides' design: faint blocks, invented blocks, power and the test's time.

The extended study false_verdicts has the error rates.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import affinet
from affinet.study.multilevel import LEVELS
from affinet.study.multilevel.generators import two_levels
from affinet.study.multilevel.methods import warm_up
from affinet.study.multilevel.oracle import oracle
from tests.benchmarks import designs
from tests.benchmarks.measure import report, timed

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "config" / "config.yaml").read_bytes())
STUDY = CONFIG["studies"]["false_verdicts"]
INDEPENDENT = {
    name: STUDY["generator"]["parameters"] | design
    for name, design in STUDY["factors"]["design"].items()
}


def slides(*points):
    return {
        f"d = {d}, ε = {e}, δ = {delta:.2g}": {"density": d, "epsilon": e, "delta": delta}
        for d, e, delta in points
    }


def fitted(data, rng, **settings):
    return affinet.fit_multilevel(
        [data[level] for level in LEVELS],
        [data["affiliation"]],
        directed=data["directed"],
        family=data["family"],
        seed=rng,
        **settings,
    )


def faint(data, truth, rng):
    blocks = {
        name: fitted(data, rng, **settings).levels[0].blocks
        for name, settings in {
            "icl": {"criterion": "icl"},
            "default": {},
            "Q given": {"n_blocks": len(truth["mixing"])},
        }.items()
    }
    if truth["is_slides_model"]:
        blocks["oracle"] = oracle(data, rng, truth)["oracle"]["blocks_individuals"]
    row = {name: affinet.ari(truth["blocks_individuals"], found) for name, found in blocks.items()}
    return row | {"default − Q given": row["default"] - row["Q given"]}


def invented(data, truth, rng):
    return {"several blocks": fitted(data, rng).n_blocks[0] > 1}


def hosts(data, truth, rng):
    alone = affinet.fit_sbm(
        data["organizations"], directed=data["directed"], family=data["family"], seed=rng
    )
    joint, alone = (
        affinet.ari(truth["blocks_organizations"], fit.levels[-1].blocks)
        for fit in (fitted(data, rng), alone)
    )
    return {"joint": joint, "alone": alone, "difference": joint - alone}


def power(data, truth, rng):
    fit, fitting = timed(fitted, data, rng)
    found, testing = timed(lambda: fit.interdependent)
    return {"interdependent": found, "fit, ms": 1000 * fitting, "test, ms": 1000 * testing}


PARTS = {
    "faint": (
        faint,
        200,
        slides((0.1, 1, 0.8), (0.05, 1, 0.8), (0.01, 3, 0.8), (0.05, 2, 1 / 3))
        | {"everything, δ = 0.7": INDEPENDENT["everything"] | {"delta": 0.7}},
    ),
    "invented": (invented, 1000, slides((0.1, 0, 0.8))),
    "hosts": (
        hosts,
        200,
        {name: INDEPENDENT[name] for name in ("colleagues_tie", "colleagues_alike", "everything")},
    ),
    "power": (power, 1000, slides((0.1, 0.5, 0.8), (0.1, 2, 0.45))),
}


def means(measure, replicates, design):
    streams = np.random.default_rng(CONFIG["seed"]).spawn(replicates)
    rows = pd.DataFrame([measure(*two_levels(rng, **design), rng) for rng in streams], dtype=float)
    return {name: f"{values.mean():.3f} ({values.sem():.3f})" for name, values in rows.items()}


def million():
    data = designs.two_levels(1_000_000)
    fit, fitting = timed(affinet.fit_multilevel, data.networks, data.affiliations, threads=1)
    p_value, testing = timed(lambda: fit.p_value)
    return {"blocks": str(fit.n_blocks), "p": p_value, "fit, s": fitting, "test, s": testing}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "million"])
    parser.add_argument("--share", type=float, default=1, help="of the replicates to run")
    options = parser.parse_args()
    warm_up()
    for part in options.only or [*PARTS, "million"]:
        if part == "million":
            report("A million individuals", [million()])
            continue
        measure, replicates, chosen = PARTS[part]
        replicates = round(options.share * replicates)
        rows = [
            {"design": name} | means(measure, replicates, each) for name, each in chosen.items()
        ]
        report(f"{part}: means of {replicates} networks, with Monte Carlo errors", rows)


if __name__ == "__main__":
    main()
