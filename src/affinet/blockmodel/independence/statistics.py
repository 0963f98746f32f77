"""The statistics of the test, their effect sizes, and the one p-value that they give."""

import math
from typing import NamedTuple

import numpy as np

from affinet.blockmodel.independence.shuffling import Sums

# Each statistic's share of the error rate.
WEIGHTS = {
    "blocks": 0.80,
    "ties_within_blocks": 0.08,
    "tied_hosts": 0.06,
    "activity": 0.03,
    "ties_between_blocks": 0.03,
}


class PairTest(NamedTuple):
    """The p-value, and the statistic that weighed most. With nothing to test, p is NaN."""

    p_value: float = math.nan
    statistic: str | None = None
    effect: float = math.nan
    effect_by_chance: float = math.nan


class Measured(NamedTuple):
    """A statistic, which is large under dependence, and its effect size. Row 0 is the data's."""

    statistic: np.ndarray
    effect: np.ndarray


def judge(sums: Sums) -> PairTest:
    """Sum weight / p over the statistics, and rank the data's sum among the shuffles'."""
    measured = _measure(sums)
    evidence = {
        name: WEIGHTS[name] / _tail_shares(values)
        for name, (values, _) in measured.items()
        if np.ptp(values) > 1e-6
    }
    if not evidence:
        return PairTest()
    combined = np.sum(list(evidence.values()), axis=0)
    # Of those that beat every shuffle, the one of most weight is also the easiest to read.
    unbeaten = (name for name in evidence if evidence[name][0] > WEIGHTS[name] * len(combined))
    strongest = next(unbeaten, max(evidence, key=lambda name: evidence[name][0]))
    effects = measured[strongest].effect
    p_value = np.mean(combined >= combined[0] * (1 - 1e-9))
    return PairTest(float(p_value), strongest, float(effects[0]), float(effects[1:].mean()))


def _measure(sums: Sums) -> dict[str, Measured]:
    unexplained, members = np.split(sums.traits_by_block, 2, axis=2)
    by_host_block, by_block = members.sum(axis=2, keepdims=True), members.sum(axis=1, keepdims=True)
    total = by_block.sum(axis=2, keepdims=True)
    unrelated = by_host_block * by_block / total
    # Cramér's V, of which the largest is 1.
    most = max(min(np.count_nonzero(by_host_block[0]), np.count_nonzero(by_block[0])) - 1, 1)
    association = np.sqrt(_chi_square(members - unrelated, unrelated) / total.ravel() / most)

    tables = sums.ties_by_blocks + sums.ties_by_blocks.swapaxes(2, 3)
    seen, expected = tables[:, 0], tables[:, 1]
    departure = _chi_square(seen - expected, expected)
    return {
        "blocks": Measured(_chi_square(unexplained, unrelated), association),
        "ties_within_blocks": _excess(*np.trace(tables, axis1=2, axis2=3).T),
        "tied_hosts": _excess(*sums.ties_of_tied_hosts.T),
        "activity": Measured(np.abs(sums.activity), sums.activity),
        "ties_between_blocks": Measured(departure, np.sqrt(departure / max(seen[0].sum(), 1e-9))),
    }


def _chi_square(excess: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Half an observation keeps a nearly empty cell from deciding."""
    return (excess**2 / (np.maximum(expected, 0) + 0.5)).sum(axis=(1, 2))


def _excess(seen: np.ndarray, expected: np.ndarray) -> Measured:
    """Studentized, since ties are noisier where more are expected."""
    expected = np.maximum(expected, 0)
    scores = (seen - expected) / np.sqrt(expected + 0.5)
    ratios = np.divide(seen, expected, out=np.ones(len(seen)), where=expected > 1e-9)
    return Measured(np.abs(scores - scores.mean()), ratios)


def _tail_shares(values: np.ndarray) -> np.ndarray:
    """For each value, the share that is as large. All are treated alike, so the test is exact.

    The largest is placed on an exponential tail through its neighbours. Otherwise a statistic of
    little weight could never decide, however far it stood out.
    """
    ordered = np.sort(values)
    # A shuffle that ties with the data must count, however it rounds.
    rounding = 1e-9 * ordered[-1]
    shares = 1 - np.searchsorted(ordered, values - rounding) / len(values)
    neighbours = ordered[-len(values) // 10 - 1 : -1]
    scale = max(np.mean(neighbours - neighbours[0]), np.std(ordered[:-1]) / 2, rounding)
    lead = (ordered[-1] - ordered[-2]) / scale
    shares[values.argmax()] *= math.exp(-np.clip(lead - 1, 0, 100))
    return shares
