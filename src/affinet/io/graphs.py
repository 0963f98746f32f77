"""Graph formats, as tables of source, target and weight."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.data.matrices import TWO_MODE
from affinet.errors import InputError
from affinet.io.tables import Note, Table, as_table, clean

MOST_NODES = 20_000_000
# NetworkX takes some twenty times a file's size in memory.
MOST_GRAPH_BYTES = 500_000_000


class Graph(NamedTuple):
    """``ends`` are positions in ``ids``. ``second`` marks the nodes of the second of two modes."""

    ids: Sequence[Any]
    labels: Sequence[Any]
    ends: np.ndarray
    values: Any  # Columns of the edges' attributes.
    directed: bool
    second: np.ndarray | None


def graph_table(source: str, kind: str, text: Any, n_modes: int, note: Note) -> Table:
    """A graph's edges. Nodes go by their labels if all have distinct ones, or else by their ids."""
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = PARSERS[kind](text, n_modes)
    # The libraries raise errors of many types on a damaged file.
    except Exception as error:
        problem = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{source} cannot be read as {kind}: {problem}.") from None
    ends, second = graph.ends, graph.second
    if n_modes == 1 and second is not None:
        raise InputError(f"{source} has two modes. {TWO_MODE}")
    if second is None:
        second = np.isin(np.arange(len(graph.ids)), ends[:, 1]) & (n_modes == 2)
    if n_modes == 2:
        if (second[ends[:, 0]] == second[ends[:, 1]]).any():
            raise InputError(
                f"{source} has ties within a mode, or does not mark its two modes. Use affinet "
                "sbm, or give each node an attribute 'bipartite' of 0 or 1."
            )
        ends = np.where(second[ends[:, :1]], ends[:, ::-1], ends)
    for names in graph.labels, graph.ids:
        nodes = pd.Index([clean(str(name)) for name in names], dtype=object)
        modes = [nodes[~second], nodes[second]][:n_modes]
        if all(mode.is_unique and "" not in mode for mode in modes):
            break
    else:
        raise InputError(f"{source}: two nodes have the same id. Rename one.")
    numbered = "; its labels repeat or are missing, so ids stand for them"
    note(f"{source}: {kind}{numbered * (names is not graph.labels and any(graph.labels))}.")
    header, cells, texts = ["source", "target"], [ends], list(nodes)
    for name, values in pd.DataFrame(graph.values).items():
        codes, distinct = pd.factorize(
            values.map(str) if values.dtype == object else values, use_na_sentinel=False
        )
        header, cells = [*header, str(name)], [*cells, codes + len(texts)]
        texts += map(str, distinct.tolist())
    stated = {"header": header, "directed": graph.directed, "modes": modes}
    return as_table(source, np.column_stack(cells), texts, 1, **stated)


def _networkx(reader: str, text: Any, n_modes: int) -> Graph:
    import networkx as nx

    if len(text) > MOST_GRAPH_BYTES:
        raise ValueError(f"it has over {MOST_GRAPH_BYTES:,} bytes. Export a list of ties")
    if reader == "parse_gml":
        # NetworkX refuses the repeated edges of many published files, and keys such as _pos.
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
        text = text.encode("ascii", "xmlcharrefreplace").decode()
        graph = nx.parse_gml(re.sub(r"(?m)^(\s*)_+", r"\1", text), label=None)
    else:
        # graph-tool has types of its own, and writes its reals in hexadecimal.
        text = re.sub(
            rb'attr.type="(?!boolean|int"|long"|float|double)[^"]*', b'attr.type="string', text
        )
        text = re.sub(
            rb">(-?0x[\da-f.]+p[-+]\d+)<", lambda x: b">%r<" % float.fromhex(x[1].decode()), text
        )
        graph = getattr(nx, reader)(io.BytesIO(text))
    nodes = pd.DataFrame([data for _, data in graph.nodes(data=True)], dtype=object).fillna("")
    nodes = nodes.rename(columns=str.lower).loc[:, lambda frame: ~frame.columns.duplicated()]
    names = [nodes[key] for key in ("label", "name") if key in nodes]
    labels = max(names, key=pd.Series.nunique, default=[""] * len(graph))
    marks = [nodes[key] for key in ("bipartite", "type", "mode") if key in nodes and n_modes == 2]
    second = next((mark.to_numpy(bool) for mark in marks if set(mark) == {0, 1}), None)

    edges, positions = list(graph.edges(data=True)), {node: at for at, node in enumerate(graph)}
    ends = np.array([(positions[a], positions[b]) for a, b, _ in edges], int).reshape(-1, 2)
    values = pd.DataFrame([graph.graph.get("edge_default", {}) | data for *_, data in edges])
    values = values.fillna({name: 1 for name in values if name.lower() in ("weight", "value")})
    return Graph(list(graph), list(labels), ends, values, graph.is_directed(), second)


def _matrix_market(text: str, n_modes: int) -> Graph:
    from scipy.io import mminfo, mmread

    # Network Repository starts some banners with one %.
    data = b"%%" + text.strip().lstrip("%").encode() + b"\n"
    n_rows, n_columns, n_entries, _, field, _ = mminfo(io.BytesIO(data))
    if max(n_rows, n_columns) > MOST_NODES or n_entries > len(data) or field == "complex":
        raise ValueError(f"it is complex, cut short, or has over {MOST_NODES:,} nodes")
    matrix = sparse.coo_array(mmread(io.BytesIO(data)))
    if n_modes == 2 or n_rows != n_columns:
        ids = [*range(1, n_rows + 1), *range(1, n_columns + 1)]
        ends = np.column_stack([matrix.row, matrix.col + n_rows])
        return Graph(ids, ids, ends, {"weight": matrix.data}, False, np.arange(len(ids)) >= n_rows)
    directed = (matrix.tocsr() != matrix.T.tocsr()).nnz > 0
    matrix, numbers = matrix if directed else sparse.tril(matrix), range(1, n_rows + 1)
    return Graph(
        numbers, numbers, np.column_stack(matrix.coords), {"weight": matrix.data}, directed, None
    )


def _pajek(text: str, n_modes: int) -> Graph:
    """NetworkX takes edges after arcs for arcs, drops lists, and merges nodes of one label."""
    text = re.sub(r"(?m)^[ \t]*%.*", "", text)
    parts = re.split(r"(?m)^[ \t]*\*(\w+)(.*)", text)[1:]
    kinds = [kind.lower() for kind in parts[::3]]
    # In a project file, partitions and vectors also have a line *Vertices.
    sections = [
        section
        for *section, above in zip(kinds, parts[1::3], parts[2::3], ["", *kinds], strict=False)
        if section[0] != "vertices" or above not in ("partition", "vector", "permutation")
        if section[0] in ("vertices", "arcs", "edges", "arcslist", "edgeslist", "matrix")
    ]
    relations = set(re.findall(r"(?m)^[ \t]*(?:\*\w+\s*:\s*(\d+)|(\d+):)", text))
    if [kind for kind, *_ in sections].count("vertices") != 1 or len({*map(max, relations)}) > 1:
        raise ValueError("it must hold one network with one relation. Save that alone from Pajek")
    (_, sizes, vertices), *links = sections
    n, first, *_ = [*map(int, sizes.split()), 0]
    if n > MOST_NODES:
        raise ValueError(f"it has over {MOST_NODES:,} nodes")
    labels = list(map(str, range(1, n + 1)))
    for number, quoted, bare in re.findall(r'(?m)^[ \t]*(\d+)[ \t]+(?:"(.*?)"|(\S+))', vertices):
        labels[int(number) - 1] = quoted or bare
    arcs: list[tuple[Any, ...]] = []
    edges: list[tuple[Any, ...]] = []
    for kind, _, body in links:
        rows = [
            line.split() for line in re.sub(r"(?m)^ *\d+:", "", body).splitlines() if line.strip()
        ]
        found = edges if kind.startswith("edges") else arcs
        if kind == "matrix":
            matrix = np.array(body.split(), float).reshape(first or n, n - first)
            mutual = not first and np.array_equal(matrix, matrix.T)
            cells = np.argwhere(np.tril(matrix) if mutual else matrix)
            (edges if mutual else arcs).extend(
                (i + 1, j + first + 1, matrix[i, j]) for i, j in cells
            )
        elif kind.endswith("list"):
            found += [(row[0], other.lstrip("-"), 1) for row in rows for other in row[1:]]
        else:
            found += [(a, b, w[0] if w and not w[0].isalpha() else 1) for a, b, *w in rows]
    # Among arcs, an edge runs both ways.
    returned = [(b, a, w) for a, b, w in edges if arcs and not first and a != b]
    ties = np.array(arcs + edges + returned, float).reshape(-1, 3)
    ends = ties[:, :2].astype(int) - 1
    if ((ends < 0) | (ends >= n)).any():
        raise ValueError(f"a tie has an end that is not among the vertices 1 to {n}")
    second = np.arange(n) >= first if first else None
    return Graph(range(1, n + 1), labels, ends, {"weight": ties[:, 2]}, bool(arcs), second)


PARSERS: dict[str, Callable[..., Graph]] = {
    "GraphML": partial(_networkx, "read_graphml"),
    "GEXF": partial(_networkx, "read_gexf"),
    "GML": partial(_networkx, "parse_gml"),
    "Matrix Market": _matrix_market,
    "Pajek": _pajek,
}
