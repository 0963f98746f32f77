"""Degree correction: each node has a propensity θ to form ties (Karrer and Newman, 2011).

Ties are Poisson at the rate θ[i] θ[j] α. The evidence pays for the degrees once, whatever the
blocks, and then for the ties given the degrees. Blocks thus gain nothing by sorting on degree.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit, gammaln, xlogy

from affinet.blockmodel.families import NEGLIGIBLE, POISSON
from affinet.blockmodel.structure import Layer, Lists, Relation, with_data
from affinet.data.matrices import entry_rows

_SCALING_ROUNDS = 30
# The centre and the log spread of the degrees' law are named on grids of this step and length.
_CENTRE_STEP, _CENTRES = 0.05, 800
_SPREAD_STEP, _SPREADS, _LEAST_SPREAD = 0.1, 80, 0.005
_OUTLIERS = 1e-3
_CONCENTRATIONS = 4.0 ** np.arange(12)


def corrected(layer: Layer) -> Layer:
    """The same network under degree correction."""
    plain = layer.counts
    assert plain.masses is not None
    sends, receives = _propensities(layer)
    listed = None
    if plain.listed is not None:
        gaps = plain.listed.by_row
        weights = gaps.data * sends[entry_rows(gaps)] * receives[gaps.indices]
        listed = Lists.of(with_data(gaps, weights), plain.symmetric)
    counts = replace(
        plain,
        family=POISSON,
        masses=(plain.masses[0] * sends, plain.masses[1] * receives),
        silent=None if plain.silent is None else plain.silent * sends,
        listed=listed,
        corrected=True,
    )
    ends = zip(layer.degrees[: _ends(plain)], (sends, receives), strict=False)
    return replace(
        layer,
        relations=(counts, *layer.relations[1:]),
        constant=layer.constant + sum(float(xlogy(*end).sum()) for end in ends),
        propensities=(sends, receives),
        uncorrected=layer,
    )


def could_gain(layer: Layer) -> bool:
    """Degrees that vary no more than a random graph's leave a correction nothing to explain."""
    absent = 1 if layer.counts.family == POISSON else 1 - layer.ties / max(layer.dyads, 1)
    return any(
        degrees.var() > degrees.mean() * absent * (1 + math.sqrt(8 / len(degrees)))
        for degrees in layer.degrees[: _ends(layer.counts)]
    )


def _ends(relation: Relation) -> int:
    return 1 if relation.symmetric else 2


def _propensities(layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    """In proportion to the degrees. With gaps, to the degrees per unit of observed propensity."""
    relation, degrees = layer.counts, layer.degrees
    found = [degree / (degree.mean() or 1.0) for degree in degrees]
    has_gaps = relation.listed is not None or relation.silent is not None
    for _ in range(_SCALING_ROUNDS * has_gaps):
        for end in range(_ends(relation)):
            scaled = degrees[end] / relation.reach(end, found[1 - end]).clip(NEGLIGIBLE)
            # Full steps would oscillate, where both ends have the same propensities.
            scaled = np.sqrt(found[end] * scaled)
            found[end] = scaled / (scaled.mean() or 1.0)
        if relation.symmetric:
            found[1] = found[0]
    return found[0], found[1]


def degree_evidence(layer: Layer) -> float:
    """The log chance of the degrees, over their chance as Poisson counts with those means."""
    total, relation = 0.0, layer.counts
    assert relation.masses is not None
    for end in range(_ends(relation)):
        degrees = layer.degrees[end]
        if end == 0 and relation.square and not relation.symmetric:
            degrees = degrees[layer.network.responded]  # type: ignore[union-attr]
        values, counts = np.unique(degrees, return_counts=True)
        total += _log_chance(values, counts) + counts @ (
            gammaln(values + 1) - xlogy(values, values) + values
        )
    return total


def _log_chance(values: np.ndarray, counts: np.ndarray) -> float:
    """Under a Dirichlet process about a log-logistic law, which learns any shape of tail."""
    size = counts.sum()
    if not size:
        return 0.0
    logs = np.log1p(values)
    centre = round(counts @ logs / size / _CENTRE_STEP) * _CENTRE_STEP
    spread = max(counts @ np.abs(logs - centre) / size / math.log(4), _LEAST_SPREAD)
    spread = math.exp(round(math.log(spread) / _SPREAD_STEP) * _SPREAD_STEP)
    below, above = (expit((np.log(values + edge) - centre) / spread) for edge in (0.5, 1.5))
    base = (1 - _OUTLIERS) * (above - below * (values > 0))
    base += _OUTLIERS / ((values + 1) * (values + 2))
    weights = np.outer(_CONCENTRATIONS, base)
    chances = (gammaln(weights + counts) - gammaln(weights)).sum(axis=1)
    chances += gammaln(_CONCENTRATIONS) - gammaln(_CONCENTRATIONS + size)
    return float(np.logaddexp.reduce(chances)) - math.log(len(chances) * _CENTRES * _SPREADS)
