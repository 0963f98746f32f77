"""The model by its dense formulas, sharing no code with the package."""

import numpy as np
import pandas as pd
from scipy import special, stats

from affinet import Priors

# A model is `fit_manet`'s arguments, with pairs of actor and event columns in place of a formula.
PAPERS = {"n_clusters": 2, "priors": Priors(), "overlap": True, "combine": "min"}
PAPERS |= {"actors": None, "events": None, "event_effects": False, "pairs": []}


def arguments(model):
    given = {name: value for name, value in model.items() if name != "pairs"}
    if model["pairs"]:
        actors = pd.DataFrame(model["actors"]).add_prefix("x")
        events = pd.DataFrame(model["events"]).add_prefix("w")
        terms = [*actors, *events, *(f"x{a}:w{b}" for a, b in model["pairs"])]
        given |= {"actors": actors, "events": events, "formula": " + ".join(terms)}
    return given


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


def chances(draws, design, combine):
    """For each heir, its chances of attending: draws × (actors, or 1) × events."""
    if design is None:
        parents = special.ndtri(draws["attendance"][:, :, None, :])
    else:
        parents = np.tensordot(draws["coefficients"], design, (2, 2))
        if "event_effects" in draws:
            parents += draws["event_effects"][:, :, None, :]
    yield np.zeros_like(parents[:, 0])
    for heir in range(1, 2 ** parents.shape[1]):
        held = [k for k in range(parents.shape[1]) if heir >> k & 1]
        yield special.ndtr(getattr(parents[:, held], combine)(axis=1))


def joint(attendance, draws, design=None, combine="min"):
    """P(heir, attendance) as draws × actors × heirs."""
    likelihoods = [
        np.where(attendance == 1, chance, np.where(attendance == 0, 1 - chance, 1.0)).prod(axis=-1)
        for chance in chances(draws, design, combine)
    ]
    return draws["weights"][:, None] * np.stack(likelihoods, axis=2)


def simulate(rng, n_actors, draw, design, combine):
    by_heir = np.concatenate(list(chances(draw, design, combine)))
    heirs = rng.choice(len(by_heir), n_actors, p=draw["weights"][0])
    own = by_heir[heirs, np.arange(n_actors) % by_heir.shape[1]]
    return (rng.random(own.shape) < own).astype(int)


def draw_from_prior(rng, size, n_events, model):
    """Draws from the prior of a model, under the names that a fit uses."""
    n_clusters, priors = model["n_clusters"], model["priors"]
    counts = parent_counts(n_clusters)
    concentration = np.broadcast_to(priors.weights, n_clusters + 1)[counts]
    gammas = rng.gamma(concentration, size=(size, len(counts))) * (model["overlap"] | (counts == 1))
    draws = {"weights": gammas / gammas.sum(axis=1, keepdims=True)}
    learnt, shape = priors.attendance == "learnt", (size, n_clusters, n_events)
    n_of_actors, n_of_events = (
        0 if model[side] is None else model[side].shape[1] for side in ("actors", "events")
    )
    if not (n_of_actors or n_of_events or model["combine"] == "mean"):
        if not learnt:
            return draws | {"attendance": rng.beta(*priors.attendance, shape)}
        logs = stats.truncnorm(np.log(0.25) / 2, np.inf, scale=2).rvs((size, 2), rng)
        values = rng.beta(*np.exp(logs).T[:, :, None, None], shape)
        return draws | {"attendance": values, "attendance_prior": np.exp(logs)}

    def normal(variance, count):
        return rng.normal(0, variance**0.5, (size, n_clusters, count))

    sd = abs(rng.normal(0, priors.event_variance**0.5, size))
    intercepts, effects = (
        normal(priors.intercept_variance, 1),
        sd[:, None, None] * normal(1, n_events),
    )
    if not n_of_events:
        intercepts = intercepts + effects if learnt else normal(priors.intercept_variance, n_events)
    slopes = [
        normal(priors.actor_variance, n_of_actors),
        normal(priors.event_variance, n_of_events),
        normal(priors.actor_variance, len(model["pairs"])),
    ]
    if n_of_actors or n_of_events:
        draws["coefficients"] = np.concatenate([intercepts, *slopes], axis=2)
    else:
        draws["attendance"] = special.ndtr(intercepts)
    if n_of_events and model["event_effects"]:
        return draws | {"event_effects": effects, "event_sd": sd}
    return draws | ({"event_sd": sd} if learnt and not n_of_events else {})


def design_of(model, n_actors, n_events):
    """The design matrix of a model, or None without covariates."""
    if model["actors"] is None and model["events"] is None:
        return None
    design = design_matrix(n_actors, n_events, model["actors"], model["events"])
    products = [np.outer(model["actors"][:, a], model["events"][:, b]) for a, b in model["pairs"]]
    return np.dstack([design, *products])


def by_parent_count(table):
    """Sum a last axis of heirs over those with equally many parents, which no labelling changes."""
    counts = parent_counts(table.shape[-1].bit_length() - 1)
    return table @ (counts[:, None] == np.arange(counts.max() + 1))
