"""A method from outside affinet: regularized spectral clustering of each level, with SciPy."""

import numpy as np
from scipy.cluster.vq import kmeans, vq


def spectral(data, rng, n_blocks=3, regularization=1.0):
    estimates = {}
    for level in "individuals", "organizations":
        ties = data[level].toarray()
        # A faint tie between all nodes keeps a sparse network connected.
        affinity = ties + ties.T + 2 * regularization * ties.mean()
        scale = affinity.sum(axis=1) ** -0.5
        _, vectors = np.linalg.eigh(scale[:, None] * affinity * scale)
        points = scale[:, None] * vectors[:, -n_blocks:]
        centres, _ = kmeans(points, n_blocks, seed=rng)
        estimates[f"blocks_{level}"], _ = vq(points, centres)
    return estimates
