"""Large networks to time."""

import numpy as np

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
