"""Our k-means and spectral embedding beside SciPy's, at the sizes at which a search calls them."""

import numpy as np
from scipy import sparse
from scipy.cluster.vq import kmeans2
from scipy.sparse.linalg import svds

import affinet
from affinet.blockmodel.search.kmeans import kmeans
from affinet.blockmodel.search.spectral import embed
from tests.benchmarks.designs import assortative
from tests.benchmarks.measure import report, timed
from tests.multilevel.cases import model_of

BLOCKS, RESTARTS = 3, 3


def scipy_embedding(ties, rng):
    degrees = ties.sum(axis=1)
    scale = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
    vectors, strengths, _ = svds(scale @ ties @ scale, 8, tol=0.01, random_state=rng)
    return (vectors * strengths)[:, np.argsort(-strengths)]


def scipy_kmeans(points, k, rng):
    found = [kmeans2(points, k, minit="++", seed=rng) for _ in range(RESTARTS)]
    return min(found, key=lambda fit: ((points - fit[0][fit[1]]) ** 2).sum())[1]


def run(size, seed):
    data = affinet.simulate_sbm(size, assortative(size, BLOCKS), [1 / BLOCKS] * BLOCKS, seed=seed)
    model, rng = model_of(data), np.random.default_rng(seed)
    (ours,), embedding = timed(embed, model, range(1, 64), rng, 1)
    theirs, svd = timed(scipy_embedding, data.networks[0].ties, rng)
    blocks, clustering = timed(kmeans, ours.points[:, :BLOCKS], BLOCKS, rng, RESTARTS)
    other_blocks, other = timed(scipy_kmeans, theirs[:, :BLOCKS], BLOCKS, rng)
    scores = [affinet.ari(data.blocks[0], found) for found in (blocks, other_blocks)]
    return [1000 * cpu for cpu in (embedding, svd, clustering, other)] + scores


def main():
    names = "embed_ms", "svds_ms", "kmeans_ms", "kmeans2_ms", "ari", "scipy_ari"
    run(100, 0)
    rows = [
        {
            "nodes": size,
            **dict(zip(names, np.mean([run(size, seed) for seed in range(runs)], 0), strict=True)),
        }
        for size, runs in [(180, 50), (10_000, 5), (100_000, 2)]
    ]
    report(__doc__, rows)


if __name__ == "__main__":
    main()
