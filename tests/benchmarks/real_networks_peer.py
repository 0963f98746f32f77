"""Times graph-tool on the networks in a folder, and writes its blocks as JSON."""

import json
import sys
import time
from pathlib import Path

import graph_tool.all as gt
import numpy as np
from scipy import sparse

SEARCHES = {
    "nested": lambda graph: gt.minimize_nested_blockmodel_dl(graph).levels[0],
    "flat": gt.minimize_blockmodel_dl,
}


def search(path, kind):
    ties = sparse.load_npz(path)
    directed = (ties != ties.T).nnz > 0
    graph = gt.Graph(directed=directed)
    graph.add_vertex(ties.shape[0])
    graph.add_edge_list(np.transpose((ties if directed else sparse.triu(ties)).nonzero()))
    start = time.process_time()
    blocks = SEARCHES[kind](graph).get_blocks().a.tolist()
    return {"cpu": time.process_time() - start, "blocks": blocks}


if __name__ == "__main__":
    whole, training, answer = sys.argv[1:]
    gt.seed_rng(1)
    np.random.seed(1)  # noqa: NPY002 - graph-tool draws from NumPy's global generator too
    # The first search of a network fills graph-tool's tables, so the flat one comes last.
    found = {"training": search(training, "flat")}
    Path(answer).write_text(json.dumps(found | {kind: search(whole, kind) for kind in SEARCHES}))
