"""A method from outside affinet: scikit-learn's spectral clustering of each level."""

from sklearn.cluster import SpectralClustering


def spectral(data, rng, n_blocks=3, regularization=1.0):
    estimates = {}
    for level in "individuals", "organizations":
        ties = data[level].toarray()
        # A faint tie between all nodes keeps a sparse network connected.
        affinity = ties + regularization * ties.mean()
        clustering = SpectralClustering(
            n_blocks, affinity="precomputed", random_state=int(rng.integers(2**32))
        )
        estimates[f"blocks_{level}"] = clustering.fit_predict(affinity)
    return estimates
