"""The model by its dense formulas, sharing no code with the package."""

import numpy as np
from scipy import special


def parent_counts(n_clusters):
    return np.array([heir.bit_count() for heir in range(2**n_clusters)])


def design_matrix(n_actors, n_events, actors, events):
    """Actors × events × coefficients, for covariates that need no coding."""
    rows = [
        [
            [
                *(np.eye(n_events)[j] if events is None else [1.0]),
                *(() if actors is None else actors[i]),
                *(() if events is None else events[j]),
            ]
            for j in range(n_events)
        ]
        for i in range(n_actors)
    ]
    return np.array(rows)


def joint(attendance, weights, values, design=None, combine="min"):
    """P(heir, attendance) as draws × actors × heirs, for arrays of draws of the parameters."""
    if design is None:
        parents = values[:, :, None, :]
    else:
        parents = special.ndtr(np.tensordot(values, design, (2, 2)))
    n_clusters = values.shape[1]
    table = np.empty((len(values), len(attendance), 2**n_clusters))
    for heir in range(2**n_clusters):
        held = [k for k in range(n_clusters) if heir >> k & 1]
        chance = getattr(parents[:, held], combine)(axis=1) if held else 0.0
        terms = np.where(attendance == 1, chance, np.where(attendance == 0, 1 - chance, 1.0))
        table[:, :, heir] = weights[:, heir, None] * terms.prod(axis=-1)
    return table


def draw_from_prior(rng, size, n_clusters, priors, n_events, sds=None, overlap=True):
    """Weights, and attendance probabilities or (given their sds) coefficients."""
    counts = parent_counts(n_clusters)
    concentration = np.broadcast_to(priors.weights, n_clusters + 1)[counts]
    gammas = rng.gamma(concentration, size=(size, len(counts))) * (overlap | (counts == 1))
    if sds is None:
        values = rng.beta(*priors.attendance, (size, n_clusters, n_events))
    else:
        values = rng.normal(0, sds, (size, n_clusters, len(sds)))
    return gammas / gammas.sum(axis=1, keepdims=True), values


def by_parent_count(table):
    """Sum a last axis of heirs over those with equally many parents, which no labelling changes."""
    counts = parent_counts(table.shape[-1].bit_length() - 1)
    return table @ (counts[:, None] == np.arange(counts.max() + 1))
