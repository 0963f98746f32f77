"""A fitted network as a NetworkX graph, which Gephi opens as GraphML."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
from scipy import sparse

from affinet.io.spreadsheets import as_xml_text


class Links(NamedTuple):
    """Ties from the nodes of one level to those of the same or another."""

    sources: int
    targets: int
    values: sparse.csr_array
    directed: bool = False


def as_graph(levels: Sequence[pd.DataFrame], links: Sequence[Links]) -> Any:
    """Each level's frame has its nodes' attributes by label."""
    import networkx as nx

    labels = [[as_xml_text(str(label)) for label in level.index] for level in levels]
    ids = labels
    if len({label for own in labels for label in own}) < sum(map(len, labels)):
        ids = [[f"{level}:{at}" for at in range(len(own))] for level, own in enumerate(labels)]
    graph = nx.DiGraph() if any(each.directed for each in links) else nx.Graph()
    is_two_mode = all(each.sources != each.targets for each in links)
    for number, level in enumerate(levels):
        named = level.assign(
            label=labels[number], **{"bipartite" if is_two_mode else "level": number}
        )
        graph.add_nodes_from(zip(ids[number], named.to_dict("records"), strict=True))
    # Gephi takes one direction for a whole graph, so an undirected tie may run both ways.
    for sources, targets, values, _ in links:
        ties = values.tocoo()
        entries = zip(ties.row.tolist(), ties.col.tolist(), ties.data.tolist(), strict=True)
        edges = ((ids[sources][i], ids[targets][j], float(value)) for i, j, value in entries)
        kind = "tie" if sources == targets or is_two_mode else "affiliation"
        graph.add_weighted_edges_from(edges, kind=kind)
    return graph
