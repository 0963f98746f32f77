"""The default block model beside graph-tool, on networks with published labels.

Each subfolder has ``edges.csv.gz`` with the columns source and target, and ``nodes.csv`` with id
and label. Both tools get the ties as 0 or 1.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

import affinet
from tests.benchmarks import measure

SEEDS, NON_TIES = range(5), 100_000


def read(folder, directed):
    nodes = pd.read_csv(folder / "nodes.csv", keep_default_na=False)
    edges = pd.read_csv(folder / "edges.csv.gz", keep_default_na=False)
    ends = [pd.Index(nodes["id"]).get_indexer(edges[end]) for end in ("source", "target")]
    return matrix(*ends, len(nodes), directed), pd.factorize(nodes["label"])[0]


def matrix(sources, targets, size, directed):
    ties = sparse.csr_array((1.0 * (sources != targets), (sources, targets)), (size, size))
    return ((ties if directed else ties + ties.T) > 0).astype(float)


def held_out(ties, directed):
    """The network less a tenth of its ties, and those ties and random non-ties to tell apart."""
    rng, size = np.random.default_rng(0), ties.shape[0]
    listed = np.array((ties if directed else sparse.triu(ties)).nonzero())
    removed, others = rng.random(listed.shape[1]) < 0.1, rng.integers(size, size=(2, NON_TIES))
    others = others[:, (others[0] != others[1]) & (ties[*others] == 0)]
    dyads = np.hstack([listed[:, removed], others])
    return matrix(*listed[:, ~removed], size, directed), dyads, ties[*dyads]


def plug_in(ties, blocks, dyads):
    """The degree-corrected rates at a hard partition, with half a tie added to every count."""
    blocks = np.unique(blocks, return_inverse=True)[1]
    members = np.eye(blocks.max() + 1)[blocks]
    cells, (sources, targets) = members.T @ (ties @ members), blocks[dyads]
    rates = (cells + 0.5) / np.outer(cells.sum(axis=1) + 1, cells.sum(axis=0) + 1)
    sent, received = ties.sum(axis=1) + 0.5, ties.sum(axis=0) + 0.5
    return sent[dyads[0]] * received[dyads[1]] * rates[sources, targets]


def compare(folder, directed, has_peer):
    ties, labels = read(folder, directed)
    training, dyads, is_tie = held_out(ties, directed)

    def described(blocks):
        return {
            "blocks": len(set(blocks)),
            "ami": adjusted_mutual_info_score(labels, blocks),
            "evidence": affinet.partition_evidence([ties], [], [blocks]),
        }

    runs = []
    for seed in SEEDS:
        fit = affinet.fit_sbm(training, seed=seed, threads=1)
        auc = roc_auc_score(is_tie, fit.predict(*dyads))
        fit, cpu = measure.timed(affinet.fit_sbm, ties, seed=seed, threads=1)
        runs.append({"cpu": cpu, "auc": auc, **described(fit.blocks)})
    runs = pd.DataFrame(runs)
    row = {"network": folder.name, "nodes": len(labels), **runs.mean(), "ami_se": runs["ami"].sem()}
    if has_peer:
        with tempfile.TemporaryDirectory() as scratch:
            paths = f"{scratch}/whole.npz", f"{scratch}/training.npz"
            sparse.save_npz(paths[0], ties)
            sparse.save_npz(paths[1], training)
            script = Path(__file__).with_name("real_networks_peer.py")
            peer, _ = measure.run_peer(measure.peer_python(), script, *paths)
        row["flat_auc"] = roc_auc_score(
            is_tie, plug_in(training, peer["training"]["blocks"], dyads)
        )
        for kind in "flat", "nested":
            found = described(peer[kind]["blocks"]) | {"cpu": peer[kind]["cpu"]}
            leads = runs["evidence"] - found.pop("evidence")
            found |= {"lead": leads.mean(), "least_lead": leads.min()}
            row |= {f"{kind}_{name}": value for name, value in found.items()}
        row["speed_up"] = row["flat_cpu"] / row["cpu"]
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--directed", nargs="*", default=[], help="the directed networks' names")
    options, rows = parser.parse_args(), []
    has_peer = measure.has_python_package("graph_tool")
    for folder in options.folders:
        rows.append(compare(folder, folder.name in options.directed, has_peer))
        measure.report(folder.name, rows[-1:])
    table = pd.DataFrame(rows)
    measure.report("Means", [table.filter(regex="ami$|auc$").mean()])
    if has_peer:
        large = table.query("nodes >= 1000")["speed_up"]
        print(
            f"From 1,000 nodes, the geometric mean speed-up is {np.exp(np.log(large).mean()):.1f}"
        )


if __name__ == "__main__":
    main()
