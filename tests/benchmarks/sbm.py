"""One SBM of 10,000 nodes and mean degree 20. Only sparsebm is told the block count."""

import tempfile
from pathlib import Path

from scipy import sparse

import affinet
from tests.benchmarks import measure
from tests.benchmarks.designs import assortative

SIZE, BLOCKS = 10_000, 5


def ours(ties):
    affinet.fit_sbm(ties[:100, :100])
    fit, cpu = measure.timed(affinet.fit_sbm, ties, threads=1)
    return {"cpu": cpu, "blocks": fit.blocks}


def main():
    data = affinet.simulate_sbm(SIZE, assortative(SIZE, BLOCKS), [1 / BLOCKS] * BLOCKS)
    ties = data.networks[0].ties
    results = {"affinet": measure.isolated(ours, ties)}
    with tempfile.TemporaryDirectory() as folder:
        sparse.save_npz(path := f"{folder}/ties.npz", ties)
        script = Path(__file__).with_name("sbm_peer.py")
        for peer in filter(measure.has_python_package, ["graph_tool", "sparsebm"]):
            results[peer] = measure.run_peer(measure.peer_python(), script, peer, path, BLOCKS)
    rows = [
        {
            "tool": tool,
            "cpu_seconds": answer["cpu"],
            "times_ours": answer["cpu"] / results["affinet"][0]["cpu"],
            "peak_mb": peak,
            "blocks": len(set(answer["blocks"])),
            "ari": affinet.ari(data.blocks[0], answer["blocks"]),
        }
        for tool, (answer, peak) in results.items()
    ]
    measure.report(__doc__, rows)


if __name__ == "__main__":
    main()
