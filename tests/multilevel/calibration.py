"""Error rates of the verdict and the p-value, and coverage of the bootstrap intervals.

Run as ``python -m tests.multilevel.calibration``. The tests run smaller forms of both.
"""

import numpy as np
import pandas as pd

import affinet
from tests.multilevel.cases import paper_design

# Unequal degrees fix the order of the blocks.
CONNECTIVITY = [[[0.5, 0.1], [0.1, 0.2]], [[0.7, 0.1], [0.1, 0.3]]]
MIXING = [[0.8, 0.3], [0.2, 0.7]]


def decisions(replicates, **design):
    """The share of networks called interdependent, and their p-values."""
    verdicts, p_values = [], []
    for seed in range(replicates):
        rng = np.random.default_rng(seed)
        data = paper_design(rng, **design)
        fit = affinet.fit_multilevel(data.networks, data.affiliations, seed=rng)
        verdicts.append(fit.interdependent)
        p_values.append(fit.p_value)
    return np.mean(verdicts), np.array(p_values)


def coverage(replicates, refits, confidence, **options):
    """Networks × parameters: whether each interval held the truth."""
    truth, covered = np.ravel([CONNECTIVITY[0], MIXING, CONNECTIVITY[1]]), []
    for seed in range(replicates):
        rng = np.random.default_rng(seed)
        data = affinet.simulate_multilevel(
            [120, 60], CONNECTIVITY, [MIXING], [0.5, 0.5], seed=rng, **options
        )
        fit = affinet.fit_multilevel(data.networks, data.affiliations, 2, seed=rng)
        table = fit.intervals(refits, confidence, rng).set_index("parameter")
        covered.append((table["lower"] <= truth) & (truth <= table["upper"]))
    return pd.DataFrame(np.array(covered), columns=covered[0].index)


def main():
    for design in {}, {"unaffiliated": 0.25}, {"multiple": 0.4}, {"delta": 0.45}:
        verdicts, p_values = decisions(20_000, **{"delta": 1 / 3} | design)
        print(design, f"interdependent {verdicts:.1%}, p ≤ 0.05 {np.mean(p_values <= 0.05):.2%}")
    for options in {}, {"multiple": 0.3, "unobserved": 0.1}:
        shares = coverage(200, 200, 0.95, **options).T.groupby("parameter").mean().T
        print(options, shares.agg(["mean", "sem"]).round(3), sep="\n")


if __name__ == "__main__":
    main()
