"""Fits of every kind, built from random parameters and not by a search."""

import numpy as np
import pandas as pd
from scipy import sparse

import affinet
from affinet.blockmodel.bipartite import BipartiteFit
from affinet.blockmodel.level import Side
from affinet.data.networks import as_hierarchy
from affinet.data.two_mode import as_two_mode
from tests.multilevel import dense
from tests.multilevel.cases import silence

SEARCH = {
    "criterion": "evidence",
    **dict.fromkeys(["icl", "bic", "evidence"], 0.0),
    "bounds": np.zeros(1),
    "converged": True,
    "models": (),
}


def memberships(rng, size, n_blocks):
    """Sparse rows, some of them certain."""
    tau = rng.dirichlet(np.ones(n_blocks), size) * (rng.random((size, n_blocks)) < 0.3)
    tau[np.arange(size), rng.integers(n_blocks, size=size)] += 1
    return sparse.csr_array(tau / tau.sum(axis=1, keepdims=True))


def merges(rng, n_blocks):
    """Each block joins the group of an earlier one, in random order."""
    blocks = rng.permutation(n_blocks)
    pairs = [(blocks[at], blocks[rng.integers(at)]) for at in range(1, n_blocks)]
    return rng.permutation(np.array(pairs, int).reshape(-1, 2))


def random_fit(seed, shape=None, family=None, corrected=None, n_blocks=None, size=None):
    """``shape`` is undirected, directed or two-mode. The ties are unrelated to the parameters."""
    rng = np.random.default_rng(seed)
    shape = shape or rng.choice(["undirected", "directed", "two-mode"])
    family = family or str(rng.choice(["bernoulli", "poisson", "weighted"]))
    corrected = rng.random() < 0.5 if corrected is None else corrected
    sizes = [size or rng.integers(8, 30)] * 2
    counts = [n_blocks or rng.integers(1, 7)] * 2
    if shape == "two-mode":
        sizes[1], counts[1] = sizes[1] + 3, counts[1] + 1

    def shaped(matrix):
        return np.triu(matrix) + np.triu(matrix, 1).T if shape == "undirected" else matrix

    values = rng.choice([0, 1, 2, 7, np.nan], sizes, p=[0.6, 0.15, 0.1, 0.05, 0.1])
    values = shaped(values * (rng.choice([-0.5, 1], sizes) if family == "weighted" else 1))
    connectivity = shaped(rng.random(counts) ** 2)
    theta = [rng.lognormal(-0.5, 1, size) if corrected else None for size in sizes]
    ties = {"observed_dyads": np.ones(counts)}
    if family == "weighted":
        ties |= {"value_locations": shaped(rng.normal(size=counts)), "value_spread": 0.5}
    if shape == "two-mode":
        sides = tuple(
            Side(pd.RangeIndex(n), memberships(rng, n, q), matrix, merges(rng, q), own)
            for n, q, matrix, own in zip(
                sizes, counts, (connectivity, connectivity.T), theta, strict=True
            )
        )
        return BipartiteFit(levels=sides, network=as_two_mode(values, family), **ties, **SEARCH)
    (network,) = as_hierarchy([values], [], shape == "directed", family).networks
    level = affinet.Level(
        network=silence(network, rng.random(sizes[0]) < 0.2),
        memberships=memberships(rng, sizes[0], counts[0]),
        connectivity_matrix=connectivity,
        mixing_matrix=None,
        group_proportions=np.full((2, counts[0]), 1 / counts[0]),
        merges=merges(rng, counts[0]),
        propensities=(theta[0], theta[int(network.directed)]) if corrected else None,
        **ties,
    )
    return affinet.SBMFit(levels=(level,), affiliations=(), **SEARCH)


def dyads_of(fit):
    """Dense masks: the dyads, an undirected one only once, and which of them were observed."""
    network = fit.network
    every = np.ones(network.ties.shape, bool)
    if isinstance(fit, BipartiteFit):
        return every, network.unobserved.toarray() == 0
    once = ~np.eye(len(every), dtype=bool) if network.directed else np.triu(every, 1)
    return once, dense.observed(network) > 0


def expected_ties(fit, senders=None, receivers=None):
    """The dense matrix of chances or mean counts, at the fit's memberships or at others."""
    (model,) = fit.tie_models
    senders = fit.levels[0].probabilities.to_numpy() if senders is None else senders
    receivers = fit.levels[-1].probabilities.to_numpy() if receivers is None else receivers
    rates = senders @ fit.connectivity.to_numpy() @ receivers.T
    if fit.degree_corrected:
        rates *= np.outer(*model.propensities)
    if not isinstance(fit, BipartiteFit):
        np.fill_diagonal(rates, 0)
    if fit.degree_corrected and fit.network.family != "poisson":
        return rates / (1 + rates**6) ** (1 / 6)
    return rates
