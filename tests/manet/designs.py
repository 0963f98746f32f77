"""Simulated data that the manet tests and benchmarks share."""

import numpy as np
import pandas as pd

import affinet

PAPER_COEFFICIENTS = np.array([[0.1, -0.5, 1.2, -0.8], [-0.3, 0.9, -0.8, 1.2]])


def paper_design(seed, n_actors=100, continuous=False, **options):
    """The study of Ranciati et al., or the same with standard normal covariates."""
    rng = np.random.default_rng(seed)
    actors = np.arange(n_actors)[:, None] % 2
    events = np.repeat(np.eye(3)[:, 1:], 5, axis=0)
    if continuous:
        actors, events = rng.normal(size=actors.shape), rng.normal(size=events.shape)
    return affinet.simulate_manet(
        n_actors,
        [0.25] * 4,
        coefficients=PAPER_COEFFICIENTS,
        actors=actors,
        events=events,
        seed=rng,
        **options,
    )


def random_design(seed, n_actors, n_events, n_clusters, covariates=None):
    """Equal weights and random parameters. Covariates are None, "categorical" or "continuous"."""
    rng = np.random.default_rng(seed)
    weights = np.full(2**n_clusters, 0.5**n_clusters)
    if covariates is None:
        attendance = rng.uniform(0.05, 0.95, (n_clusters, n_events))
        return affinet.simulate_manet(n_actors, weights, attendance=attendance, seed=rng)
    # Drawn first, so that data of any size share them.
    coefficients = rng.normal(0, 0.8, (n_clusters, 6))
    if covariates == "categorical":
        actors = pd.DataFrame({"group": np.arange(n_actors) % 2})
        events = pd.DataFrame({"kind": pd.Categorical(np.arange(n_events) % 5)})
    else:
        actors, events = rng.normal(size=(n_actors, 1)), rng.normal(size=(n_events, 4))
    return affinet.simulate_manet(
        n_actors, weights, coefficients=coefficients, actors=actors, events=events, seed=rng
    )


def fit_simulated(data, n_clusters=2, **options):
    return affinet.fit_manet(
        data.attendance, n_clusters, actors=data.actors, events=data.events, **options
    )


def sparse_design(seed):
    """500 × 60 at K = 4, with chances from Beta(0.3, 6). A fifth of actors have two parents."""
    rng = np.random.default_rng(seed)
    attendance = rng.beta(0.3, 6, (4, 60))
    weights = np.array([0, 0.2, 0.2 / 6, 0, 0])[[heir.bit_count() for heir in range(16)]]
    return affinet.simulate_manet(500, weights, attendance=attendance, seed=rng)


def actor_design(seed, n_actors, n_events, n_clusters):
    """Equal weights, random intercepts, and one continuous actor covariate."""
    rng = np.random.default_rng(seed)
    intercepts, slopes = rng.normal(0, 0.8, (n_clusters, n_events)), rng.normal(0, 0.5, n_clusters)
    return affinet.simulate_manet(
        n_actors,
        np.full(2**n_clusters, 0.5**n_clusters),
        coefficients=np.c_[intercepts, slopes],
        actors=rng.normal(size=(n_actors, 1)),
        seed=rng,
    )
