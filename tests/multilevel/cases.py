"""Networks to test on."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy import sparse

import affinet
from affinet.blockmodel.degrees import corrected
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.structure import parts_of, with_data
from affinet.data.two_mode import as_two_mode
from affinet.data.validated import Hierarchy, TwoMode

seeds = st.integers(0, 2**32 - 1)


def planted(within, between, n_blocks=3):
    return between + (within - between) * np.eye(n_blocks)


def paper_design(seed, density=0.1, epsilon=2.0, delta=0.8, **options):
    connectivity = [planted(density * (1 + epsilon), density), planted(0.5, 0.1)]
    mixing = [planted(delta, (1 - delta) / 2)]
    return affinet.simulate_multilevel(
        [180, 60], connectivity, mixing, [1 / 3] * 3, seed=seed, **options
    )


def silence(network, silent):
    """The network as it would be seen if these nodes had not responded."""
    unreported = silent[:, None] & (silent[None, :] | network.directed)
    ties, unobserved = (
        sparse.csr_array(matrix.toarray() * ~unreported)
        for matrix in (network.ties, network.unobserved)
    )
    return replace(network, ties=ties, unobserved=unobserved, responded=~silent)


def anything(seed, sizes=(6, 30), most_levels=3, most_blocks=3):
    """A small chain that mixes directions, families, gaps and kinds of affiliation at random."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(1, most_levels + 1)
    counts = rng.integers(1, most_blocks + 1, levels)
    directed = rng.random(levels) < 0.5
    families = rng.choice(["bernoulli", "poisson"], levels).tolist()
    connectivity = []
    for q, is_directed, family in zip(counts, directed, families, strict=True):
        rates = rng.random((q, q)) * (3 if family == "poisson" else 1)
        connectivity.append(rates if is_directed else np.triu(rates) + np.triu(rates, 1).T)
    data = affinet.simulate_multilevel(
        rng.integers(*sizes, levels),
        connectivity,
        [rng.dirichlet(np.ones(counts[at]), counts[at + 1]).T for at in range(levels - 1)],
        np.full(counts[-1], 1 / counts[-1]),
        directed=directed.tolist(),
        family=families,
        unaffiliated=rng.choice([0, 0.3]),
        multiple=rng.choice([0, 0.5]),
        unobserved=rng.choice([0, 0.3], levels).tolist(),
        seed=rng,
    )
    networks = [silence(n, rng.random(len(n.nodes)) < rng.choice([0, 0.3])) for n in data.networks]
    return replace(data, networks=tuple(networks))


def any_network(seed, sizes=(6, 30)):
    """One or two modes, of any family, with or without gaps."""
    rng = np.random.default_rng(seed)
    (network,) = anything(seed, sizes, most_levels=1).networks
    if rng.random() < 0.4:
        values = np.triu(rng.integers(1, 5, network.ties.shape) - 2.5)
        values += np.triu(values, 1).T * (1 - 2 * network.directed)
        weights = values[network.ties.nonzero()]
        network = replace(network, ties=with_data(network.ties, weights), family="weighted")
    if rng.random() < 0.7:
        return network
    matrix = np.where(network.unobserved.toarray(), np.nan, network.ties.toarray())
    return as_two_mode(matrix[:, 2:], network.family)


def model_of(data, correction=False):
    """Of simulated levels, or of one network."""
    if hasattr(data, "networks"):
        data = Hierarchy(data.networks, data.affiliations)
    elif not isinstance(data, TwoMode):
        data = Hierarchy((data,), ())
    layers, affiliations = parts_of(data)
    return Model([corrected(layer) if correction else layer for layer in layers], affiliations)


def random_partition(model, rng, most_blocks):
    sizes = np.diff(model.graph.first)
    return Partition.join(
        [Partition.compact(rng.integers(rng.integers(1, most_blocks + 1), size=n)) for n in sizes]
    )


def reference_cases(folder):
    """Each network that R MLVSBM fitted: its row of results, the data, and its partitions."""
    for result in pd.read_csv(folder / "mlvsbm.csv").itertuples():
        files = folder / result.case
        networks = [
            pd.read_csv(next(files.glob(f"{level}.csv*")), index_col=0)
            for level in ("individuals", "organizations")
        ]
        pairs = pd.read_csv(files / "affiliations.csv")
        affiliation = pd.crosstab(pairs["individual"], pairs["organization"]).reindex(
            index=networks[0].index, columns=networks[1].index, fill_value=0
        )
        blocks = pd.read_csv(files / "blocks.csv", index_col=0)
        partitions = {name: [blocks[name][n.index] for n in networks] for name in blocks}
        yield result, networks, [affiliation], partitions
