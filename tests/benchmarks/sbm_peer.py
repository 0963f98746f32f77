"""Times graph-tool or sparsebm on a saved network, and writes its blocks as JSON."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse


def graph_tool(ties, _):
    from graph_tool.all import Graph, minimize_blockmodel_dl, seed_rng

    seed_rng(1)
    graph = Graph(directed=False)
    graph.add_vertex(ties.shape[0])
    graph.add_edge_list(np.transpose(sparse.triu(ties).nonzero()))
    return lambda: minimize_blockmodel_dl(graph).get_blocks().a


def sparsebm(ties, n_blocks):
    from sparsebm import SBM

    model = SBM(n_blocks, use_gpu=False, verbosity=0)

    def fit():
        model.fit(sparse.csr_matrix(ties), symmetric=True)
        return model.labels

    return fit


if __name__ == "__main__":
    peer, network, n_blocks, answer = sys.argv[1:]
    prepare = {"graph_tool": graph_tool, "sparsebm": sparsebm}[peer]
    fit = prepare(sparse.load_npz(network), int(n_blocks))
    start = time.process_time()
    blocks = fit().tolist()
    Path(answer).write_text(json.dumps({"cpu": time.process_time() - start, "blocks": blocks}))
