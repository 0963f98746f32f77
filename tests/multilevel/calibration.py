"""Coverage of the bootstrap intervals.

Run as ``python -m tests.multilevel.calibration``. The tests run a smaller form.
"""

import numpy as np
import pandas as pd

import affinet

# Unequal degrees fix the order of the blocks.
CONNECTIVITY = [[[0.5, 0.1], [0.1, 0.2]], [[0.7, 0.1], [0.1, 0.3]]]
MIXING = [[0.8, 0.3], [0.2, 0.7]]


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
    for options in {}, {"multiple": 0.3, "unobserved": 0.1}:
        shares = coverage(200, 200, 0.95, **options).T.groupby("parameter").mean().T
        print(options, shares.agg(["mean", "sem"]).round(3), sep="\n")


if __name__ == "__main__":
    main()
