"""Parametric-bootstrap intervals for α and γ, at the fitted block counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from affinet._numerics.threads import map_threads
from affinet.blockmodel.criteria import CRITERIA
from affinet.blockmodel.estimates import levels_of
from affinet.blockmodel.level import LEAST_EVIDENCE, Level
from affinet.blockmodel.replicas import simulate_like
from affinet.blockmodel.search.analysis import Analysis
from affinet.blockmodel.search.effort import Effort
from affinet.data.validated import Hierarchy


def intervals(
    levels: Sequence[Level],
    affiliations: tuple[sparse.csr_array, ...],
    criterion: str,
    replicates: int,
    confidence: float,
    rng: np.random.Generator,
    threads: int,
) -> pd.DataFrame:
    """Percentile intervals, moved to correct the bias that the refits show."""
    source = list(_off_the_boundary(levels, affiliations))
    draws = np.array(
        map_threads(
            lambda stream: _refit(source, affiliations, criterion, stream),
            rng.spawn(replicates),
            threads,
        )
    )
    table = pd.DataFrame(
        [
            (number, name, *cell, value)
            for number, name, matrix in _matrices(levels)
            for cell, value in np.ndenumerate(matrix)
        ],
        columns=["level", "parameter", "row", "column", "estimate"],
    )
    mean = draws.mean(axis=0)
    bias = mean - _flatten(source)
    # Weibull's positions keep the nominal coverage with few refits; the default falls short.
    tails = [(1 - confidence) / 2, (1 + confidence) / 2]
    spread = np.quantile(draws, tails, axis=0, method="weibull") - mean
    is_count = np.array([level.network.family == "poisson" for level in levels])[table["level"]]
    ceiling = np.where(is_count & (table["parameter"] == "connectivity"), np.inf, 1)
    lower, upper = np.clip(table["estimate"].to_numpy() - bias + spread, 0, ceiling)
    evidence = np.concatenate([counts.ravel() for counts in _evidence(levels, affiliations)])
    known = evidence >= LEAST_EVIDENCE
    return table.assign(lower=np.where(known, lower, 0), upper=np.where(known, upper, ceiling))


def _evidence(
    levels: Sequence[Level], affiliations: Sequence[sparse.csr_array]
) -> Iterator[np.ndarray]:
    """The expected observations behind each cell of `_matrices`."""
    for number, level in enumerate(levels):
        yield level.observed_dyads
        if level.mixing_matrix is not None:
            members = affiliations[number].sum(axis=0) @ levels[number + 1].memberships
            yield np.broadcast_to(members, level.mixing_matrix.shape)


def _off_the_boundary(
    levels: Sequence[Level], affiliations: Sequence[sparse.csr_array]
) -> Iterator[Level]:
    """Add half an observation to each cell, so that an estimate of 0 gets a real interval."""
    evidence = _evidence(levels, affiliations)
    for level in levels:
        dyads, rates, mixing = next(evidence), level.connectivity_matrix, level.mixing_matrix
        rates = np.where(dyads < LEAST_EVIDENCE, rates, (rates * dyads + 0.5) / (dyads + 1))
        if mixing is not None:
            members = next(evidence)
            mixing = (mixing * members + 0.5) / (members + len(mixing) / 2)
        yield replace(level, connectivity_matrix=rates, mixing_matrix=mixing)


def _refit(
    levels: Sequence[Level],
    affiliations: tuple[sparse.csr_array, ...],
    criterion: str,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw networks with the data's affiliations and gaps, and search them afresh."""
    data = simulate_like(levels, affiliations, rng, redraw_respondents=True)
    allowed = [range(level.n_blocks, level.n_blocks + 1) for level in levels]
    hierarchy = Hierarchy(data.networks, affiliations)
    corrections = [level.degree_corrected for level in levels]
    analysis = Analysis(hierarchy, allowed, corrections, [], Effort(CRITERIA[criterion], rng))
    refitted = levels_of(analysis.join(range(len(levels))).solution)
    # The drawn blocks serve only to say which refitted block is which.
    orders = [
        linear_sum_assignment(np.eye(new.n_blocks)[drawn].T @ new.memberships, True)[1]
        for drawn, new in zip(data.blocks, refitted, strict=True)
    ]
    return np.concatenate(
        [
            matrix[np.ix_(orders[number], orders[number + (name == "mixing")])].ravel()
            for number, name, matrix in _matrices(refitted)
        ]
    )


def _matrices(levels: Sequence[Level]) -> Iterator[tuple[int, str, np.ndarray]]:
    for number, level in enumerate(levels):
        yield number, "connectivity", level.connectivity_matrix
        if level.mixing_matrix is not None:
            yield number, "mixing", level.mixing_matrix


def _flatten(levels: Sequence[Level]) -> np.ndarray:
    return np.concatenate([matrix.ravel() for _, _, matrix in _matrices(levels)])
