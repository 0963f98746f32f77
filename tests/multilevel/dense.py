"""The slides' formulas on dense matrices, sharing no code with the library."""

import numpy as np
from scipy.special import entr, gammaln, xlogy


def observed(network):
    """Which ordered pairs were observed."""
    responded = network.responded
    reported = responded[:, None] | (responded[None, :] & (not network.directed))
    return (
        reported & ~network.unobserved.toarray().astype(bool) & ~np.eye(len(responded), dtype=bool)
    )


def log_density(network, alpha):
    """log p(x[i, j] | blocks q, r), as (i, j, q, r), and 0 where x is unobserved."""
    x = network.ties.toarray()[:, :, None, None]
    if network.family == "poisson":
        density = xlogy(x, alpha) - alpha - gammaln(x + 1)
    else:
        density = xlogy(x, alpha) + xlogy(1 - x, 1 - alpha)
    return np.where(observed(network)[:, :, None, None], density.clip(-1e6), 0)


def ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


def groups(affiliations, level, size):
    """The affiliated and the unaffiliated nodes."""
    if level == len(affiliations):
        return np.zeros(size, bool), np.ones(size, bool)
    affiliated = affiliations[level].sum(axis=1) > 0
    return affiliated, ~affiliated


def connectivity(network, tau):
    return ratio(tau.T @ network.ties.toarray() @ tau, tau.T @ observed(network) @ tau).clip(
        max=1 if network.family == "bernoulli" else None
    )


def expected_likelihood(networks, affiliations, taus, independent=False):
    total = 0.0
    for level, (network, tau) in enumerate(zip(networks, taus, strict=True)):
        density = log_density(network, connectivity(network, tau))
        total += np.einsum("iq,jr,ijqr", tau, tau, density) / (1 if network.directed else 2)
        affiliated, unaffiliated = groups(affiliations, level, len(tau))
        tables = [tau[unaffiliated].sum(axis=0), tau[affiliated].sum(axis=0)]
        if level < len(affiliations) and not independent:
            tables[1] = tau.T @ affiliations[level].toarray() @ taus[level + 1]
        total += sum(xlogy(counts, ratio(counts, counts.sum(axis=0))).sum() for counts in tables)
    return total


def bound(networks, affiliations, taus):
    return expected_likelihood(networks, affiliations, taus) + sum(entr(t).sum() for t in taus)


def penalty(networks, affiliations, n_blocks, independent=False):
    total = 0.0
    for level, (network, q) in enumerate(zip(networks, n_blocks, strict=True)):
        dyads = observed(network).sum() / (1 if network.directed else 2)
        total += (q * q if network.directed else q * (q + 1) / 2) / 2 * np.log(max(dyads, 1))
        affiliated, unaffiliated = groups(affiliations, level, len(network.nodes))
        columns = 1 if independent or level == len(affiliations) else n_blocks[level + 1]
        total += columns * (q - 1) / 2 * np.log(max(affiliated.sum(), 1))
        total += (q - 1) / 2 * np.log(max(unaffiliated.sum(), 1))
    return total


def icl(networks, affiliations, blocks, independent=False):
    taus = [
        (labels[:, None] == np.unique(labels)).astype(float) for labels in map(np.asarray, blocks)
    ]
    n_blocks = [tau.shape[1] for tau in taus]
    return expected_likelihood(networks, affiliations, taus, independent) - penalty(
        networks, affiliations, n_blocks, independent
    )
