"""Choosing the number of clusters, and the rule that combines them.

DIC₃ (Celeux et al., 2006) and WAIC (Watanabe, 2010) are both sums over actors. The spread of the
actors' differences thus gives a standard error for the gap between two fits.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from affinet.errors import argument
from affinet.manet.settings import MAX_CLUSTERS

if TYPE_CHECKING:
    from affinet.manet.sampler.stage import Posterior

# A number of clusters and a rule.
Candidate = tuple[int, str]

INDEX = ["clusters", "combine"]
SCORES = ("dic", "waic")
COLUMNS = [score + part for score in SCORES for part in ("", "_error", "_gap_se")]

# Two fits that predict alike have a standard error near 0, which any trifle would pass.
_SMALLEST_LEAD = 4.0
# Three Monte Carlo errors allow for estimating them from few chains.
_CLEAR_LEAD = 3


def list_candidates(counts: tuple[int, ...], rules: list[str], overlap: bool) -> list[Candidate]:
    """Where no actor can be in two clusters the rules are alike, and the first stands for all."""
    return [(k, rule) for k in counts for rule in (rules if overlap and k > 1 else rules[:1])]


def choose(
    sample: Callable[[int, str], "Posterior"], candidates: list[Candidate], criterion: str
) -> tuple["Posterior", str, pd.DataFrame]:
    """The chosen candidate's posterior and rule, and the table of all."""
    actor_scores, kept = {}, {}
    for candidate in candidates:
        kept[candidate] = sample(*candidate)
        actor_scores[candidate] = kept[candidate].actor_scores
        table = compare(actor_scores)
        # Draws are large, so only those that may still be chosen stay.
        hopeful = {chosen(table, criterion), chosen(table, score_of(criterion))}
        kept = {each: kept[each] for each in kept if each in hopeful}
    winner = chosen(table, criterion)
    # A candidate has its own seed, so one that was let go comes back the same.
    return kept[winner] if winner in kept else sample(*winner), winner[1], table


def compare(actor_scores: dict[Candidate, np.ndarray]) -> pd.DataFrame:
    """Each score, its Monte Carlo error, and the standard error of its gap to the lowest.

    ``actor_scores`` are 3 × chains × actors: the mean and variance of log f, and log mean f.
    """
    table = pd.DataFrame(index=pd.MultiIndex.from_tuples(actor_scores, names=INDEX))
    for score in SCORES:
        terms = np.array([actor_terms(score, each) for each in actor_scores.values()])
        by_chain = [_terms(score, *each).sum(axis=1) for each in actor_scores.values()]
        gaps = terms - terms[terms.sum(axis=1).argmin()]
        table[score] = terms.sum(axis=1)
        table[f"{score}_error"] = [_standard_error(own) for own in by_chain]
        table[f"{score}_gap_se"] = [len(own) * _standard_error(own) for own in gaps]
    return table


def _terms(score: str, mean: np.ndarray, variance: np.ndarray, log_mean: np.ndarray) -> np.ndarray:
    """DIC₃ = -4 E[log f] + 2 log E[f], and WAIC = 2 Var[log f] - 2 log E[f]."""
    return 2 * log_mean - 4 * mean if score == "dic" else 2 * variance - 2 * log_mean


def actor_terms(score: str, moments: np.ndarray) -> np.ndarray:
    """Each actor's part of a score, over all chains."""
    means, variances, log_means = moments
    log_mean = np.logaddexp.reduce(log_means) - np.log(len(log_means))
    return _terms(score, means.mean(axis=0), variances.mean(axis=0) + means.var(axis=0), log_mean)


def _standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.nan


def score_of(criterion: str) -> str:
    return criterion.removesuffix("_1se")


def allowances(table: pd.DataFrame, criterion: str) -> pd.Series:
    """How far behind the lowest score each candidate may be, and still be chosen for its size."""
    if criterion in SCORES:
        return pd.Series(0.0, table.index)
    return np.fmax(table[f"{score_of(criterion)}_gap_se"], _SMALLEST_LEAD)


def chosen(table: pd.DataFrame, criterion: str) -> Candidate:
    """Of the candidates within their allowance, the best of those with the fewest clusters."""
    scores = table[score_of(criterion)]
    close = scores[scores - scores.min() <= allowances(table, criterion)]
    fewest = close.index.get_level_values("clusters").min()
    return int(fewest), close.loc[fewest].idxmin()


def under_rule(table: pd.DataFrame, rule: str) -> pd.DataFrame:
    """One rule's rows, by K. All rules share K = 1."""
    counts, rules = map(table.index.get_level_values, INDEX)
    return table[(rules == rule) | (counts == 1)].droplevel("combine")


def describe(candidate: Candidate, table: pd.DataFrame) -> str:
    """The number of clusters, with the rule if several were tried."""
    count, rule = candidate
    several = count > 1 and len(table.index.unique("combine")) > 1
    return f"K = {count}" + (f" with {rule}" if several else "")


def choice_warning(table: pd.DataFrame, criterion: str) -> str | None:
    """Why longer chains might choose otherwise, or None if they would not.

    Monte Carlo error below a candidate's allowance is no reason: the data's own noise is larger.
    """
    score = score_of(criterion)
    best, allowed = table[score].idxmin(), allowances(table, criterion)
    errors = np.hypot(table[f"{score}_error"], table.loc[best, f"{score}_error"])
    margins = abs(table[score] - table[score].min() - allowed)
    close = ((errors > allowed) & (margins < _CLEAR_LEAD * errors)).drop(best)
    if not close.any():
        return None
    winner = chosen(table, criterion)
    rivals = sorted({best, *close.index[close]} - {winner})
    return (
        f"Not converged: the choice by {score.upper()} of {describe(winner, table)} over "
        f"{' and '.join(describe(each, table) for each in rivals)} is within Monte Carlo error. "
        f"Set more {argument('iterations')}, or take the smallest of these K."
    )


def edge_of_range(table: pd.DataFrame, n_clusters: int) -> str | None:
    """Which end of the K tried is the chosen one, if a further K exists."""
    tried = table.index.unique("clusters")
    if len(tried) > 1 and n_clusters == tried.max() < MAX_CLUSTERS:
        return "largest"
    return "smallest" if len(tried) > 1 and n_clusters == tried.min() > 1 else None
