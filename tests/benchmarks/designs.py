"""Large networks to time."""

import numpy as np
from scipy import sparse

import affinet


def assortative(size, n_blocks, degree=20):
    """α for equal blocks, with about 70% of each node's ties inside its block."""
    pattern = 1 + (2 * n_blocks - 1) * np.eye(n_blocks)
    return pattern * degree / (size * pattern.mean())


def two_levels(size, n_blocks=5, degree=20, **options):
    """Individuals in a tenth as many organizations."""
    sizes = [size, size // 10]
    connectivity = [assortative(sizes[0], n_blocks, degree), assortative(sizes[1], n_blocks)]
    mixing = 0.8 * np.eye(n_blocks) + 0.2 / n_blocks
    return affinet.simulate_multilevel(
        sizes, connectivity, [mixing], [1 / n_blocks] * n_blocks, **options
    )


def heavy_tailed(size, n_blocks=100, ties_per_node=20, within=0.6):
    """A network and its blocks. Propensities are Pareto(1.5), capped at the root of the size."""
    rng = np.random.default_rng(0)
    blocks = np.sort(rng.integers(n_blocks, size=size))
    mass = np.append(0, (rng.pareto(1.5, size) + 1).clip(max=size**0.5).cumsum())
    edges = mass[np.searchsorted(blocks, range(n_blocks + 1))]
    # A few ties are drawn twice, and count once.
    count = round(1.05 * ties_per_node * size)
    sources = np.searchsorted(mass, np.sort(rng.random(count)) * mass[-1]) - 1
    home, places = blocks[sources], rng.random(count)
    nearby = edges[home] + places * np.diff(edges)[home]
    targets = (
        np.searchsorted(mass, np.where(rng.random(count) < within, nearby, places * mass[-1])) - 1
    )
    names = rng.permutation(size).astype(np.int32)
    ties = sparse.csr_array((sources != targets, (names[sources], names[targets])), (size, size))
    return ties + ties.T, blocks[np.argsort(names)]
