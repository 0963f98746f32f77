"""One level's network from a list of ties or a NetworkX graph."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.checks import one_of
from affinet.data.adjacency import assemble
from affinet.data.headings import TIES, Ends
from affinet.data.labels import as_index, distinct, locate, locate_all, place, show, source_of
from affinet.data.matrices import (
    Kind,
    Matrix,
    as_matrix,
    csr,
    entry_rows,
    first_invalid,
    from_entries,
    in_family,
    is_tie,
)
from affinet.data.settings import FAMILIES
from affinet.data.validated import Adjacency, Family
from affinet.errors import InputError

# Each unobserved pair is stored.
MOST_UNLISTED = 100_000_000


@dataclass(frozen=True, eq=False)
class Network:
    """A network as a list of ties, with what a matrix cannot say.

    Args:
        edges: (source, target) pairs or (source, target, value) triples, or a DataFrame. Its
            ends are the columns ``source`` and ``target`` or ``from`` and ``to``, in any case, or
            else the first two. Values are in ``weight``; 0 is no tie and NaN is unobserved.
        directed: Whether a tie runs from its source to its target only.
        nodes: All the labels, isolates included. By default, those in the ties and affiliations.
        family: ``"bernoulli"`` makes any value but 0 a plain tie, and merges repeats. They add
            up under ``"weighted"``, the default for values other than 0 and 1, and ``"poisson"``.
        non_respondents: Nodes whose outgoing ties are unobserved. An undirected dyad is
            unobserved when neither end responded.
        unobserved: Further pairs whose tie is unknown.

    >>> advice = Network([("Ann", "Bo"), ("Bo", "Cy")], directed=True, non_respondents=["Cy"])
    """

    edges: Any
    _: KW_ONLY
    directed: bool
    nodes: Any = None
    family: Family | None = None
    non_respondents: Any = ()
    unobserved: Any = None

    def __post_init__(self) -> None:
        # An iterator could be read only once, so keep everything as frames and indexes.
        checked: dict[str, Any] = {
            "edges": as_pairs(self.edges, "the edge list"),
            "directed": one_of("directed", self.directed, (True, False)),
            "family": one_of("family", self.family, (*FAMILIES, None)),
            "non_respondents": as_index(self.non_respondents),
        }
        if checked["non_respondents"].inferred_type == "boolean":
            raise InputError("non_respondents must be their labels, not True or False for each.")
        if self.nodes is not None:
            checked["nodes"] = distinct(self.nodes, source_of(self.nodes, "nodes"), "node")
        if self.unobserved is not None:
            checked["unobserved"] = as_pairs(self.unobserved, "the unobserved pairs")
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def mentions(self) -> list[Any]:
        """The columns of labels that name this network's nodes."""
        lists = [self.edges] if self.unobserved is None else [self.edges, self.unobserved]
        return [pairs[end] for pairs in lists for end in ("source", "target")] + [
            self.non_respondents
        ]


def as_pairs(data: Any, role: str, headings: Ends = TIES) -> pd.DataFrame:
    """A frame with the columns ``source``, ``target`` and perhaps ``weight``."""
    source = source_of(data, role)
    if not isinstance(data, pd.DataFrame):
        data = _rows_as_frame(data, source)
    names = list(data.columns)
    if len(names) < 2 or not data.columns.is_unique:
        raise InputError(f"{source} needs a column for each end of a tie, with different names.")
    ends = [names[at] for at in headings.of(names)]
    others = [name for name in names if name not in ends]
    if names == [0, 1, 2] or "weight" in others:
        ends = [*ends, "weight" if "weight" in others else 2]
    elif numeric := [name for name in others if data[name].dtype.kind in "biuf"]:
        raise InputError(
            f"{source}: column {show(numeric[0])} holds numbers. "
            "Name it 'weight' if they are the ties' values, or else drop it."
        )
    if not headings.named(names) and (unused := [name for name in others if name not in ends]):
        first, second, *rest = (
            set(data[name].head(1000).map(str)) for name in (*ends[:2], *unused)
        )
        if not first & second or not all(map((first | second).isdisjoint, rest)):
            raise InputError(
                f"{source}: the headings do not say which two columns hold the pairs. "
                f"Head those two {' and '.join(headings.nouns)}, or drop the others."
            )
    pairs = data[ends].set_axis(["source", "target", "weight"][: len(ends)], axis=1)
    pairs.attrs = {**data.attrs, "source": source}
    return pairs


def pair_values(pairs: pd.DataFrame, kind: Kind | None) -> np.ndarray:
    """Each pair's checked value, which is 1 in a list without weights."""
    if "weight" not in pairs:
        return np.broadcast_to(1.0, len(pairs))
    source = pairs.attrs["source"]
    try:
        values = pairs["weight"].to_numpy(float, na_value=np.nan, copy=True)
    except (TypeError, ValueError):
        raise InputError(f"{source}: the third item of a tie must be a number.") from None
    if fault := first_invalid(values, kind):
        raise InputError(f"{place(source, pairs.index, fault[0])}: {fault[1]}")
    return values


def pairs_matrix(
    pairs: pd.DataFrame,
    modes: Sequence[pd.Index],
    kind: Kind | None,
    among: Sequence[str],
    unlisted: float = 0,
) -> Matrix:
    """A two-mode list as a matrix. Repeats add up, unless the pairs are plain ties."""
    source, placed = pairs.attrs["source"], pairs["target"].notna().to_numpy()
    rows = locate(pairs["source"], modes[0], source, among[0])[placed]
    pairs = pairs[placed]
    columns, values = locate(pairs["target"], modes[1], source, among[1]), pair_values(pairs, kind)
    is_plain = kind == "attendance" or (kind or in_family(values, None)[1]) == "bernoulli"
    values = np.abs(np.sign(values)) if is_plain else values
    state = values if kind == "attendance" else np.isnan(values)
    cells = pd.DataFrame({"row": rows, "column": columns, "state": state})
    repeated = cells.duplicated(["row", "column"]).to_numpy()
    if repeated.any() and (conflicts := repeated & ~cells.duplicated().to_numpy()).any():
        where = place(source, pairs.index, int(conflicts.argmax()))
        raise InputError(f"{where}: this pair is listed above with another value. Keep one.")
    matrix = from_entries(values, rows, columns, (len(modes[0]), len(modes[1])))
    if np.isnan(unlisted):
        if matrix.shape[0] * matrix.shape[1] > MOST_UNLISTED:
            raise InputError(f"{source} has over {MOST_UNLISTED:,} pairs, too many to mark.")
        filled = np.full(matrix.shape, np.nan)
        filled[entry_rows(matrix), matrix.indices] = matrix.data
        matrix = as_matrix(filled, source).values
    matrix.eliminate_zeros()
    matrix.data = np.sign(matrix.data) if is_plain else matrix.data
    return Matrix(matrix, modes[0], modes[1], source)


def list_adjacency(network: Network, nodes: pd.Index) -> Adjacency:
    """Drop self-loops and merge repeated ties, counting both."""
    source = network.edges.attrs["source"]
    if nodes.empty:
        raise InputError(f"{source} has no nodes. Add ties or a node list.")
    rows, columns = _ends(network.edges, nodes)
    values = pair_values(network.edges, network.family)
    if network.unobserved is not None:
        senders, receivers = _ends(network.unobserved, nodes)
        rows, columns = np.append(rows, senders), np.append(columns, receivers)
        values = np.append(values, np.full(len(senders), np.nan))
    loops, tied, missing = rows == columns, is_tie(values), np.isnan(values)
    counts = {"self_loops": int(np.count_nonzero(loops & tied))}
    listed = tied & ~loops
    family = network.family or in_family(values[listed], None)[1]

    def merged(keep: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
        kept = slice(None) if keep.all() else keep
        entries = weights[kept], (rows[kept], columns[kept])
        return sparse.coo_array(entries, shape=(len(nodes), len(nodes))).tocsr()

    # Booleans merge where values add up.
    ties = merged(listed, tied if family == "bernoulli" else values)
    gaps = merged(missing & ~loops, missing)
    if not network.directed:
        # A list made from a symmetric matrix has each value twice, and adding would double it.
        mirrored = family != "bernoulli" and ties.nnz > 2 and (ties != ties.T).nnz == 0
        ties, gaps = ties if mirrored else ties + ties.T, gaps + gaps.T
    ties = csr(ties.data, ties.indices, ties.indptr, ties.shape)
    ties.eliminate_zeros()
    counts["repeated_ties"] = int(listed.sum()) - ties.nnz // (1 if network.directed else 2)
    if gaps.nnz:
        senders, receivers = ties.multiply(gaps).nonzero()
        if senders.size:
            raise InputError(
                f"{source}: the pair {show(nodes[senders[0]])}, {show(nodes[receivers[0]])} is "
                "listed both as a tie and as unobserved. Keep one of the two."
            )
        ties = ties + gaps * np.nan
    direction, absent = network.directed, network.non_respondents
    return assemble(nodes, ties, direction, family, absent, counts, source)


def is_graph(data: Any) -> bool:
    # Whoever holds a graph has imported NetworkX. Nobody else should wait for it.
    return "networkx" in sys.modules and isinstance(data, sys.modules["networkx"].Graph)


def graph_network(graph: Any, directed: bool | None, family: Family | None, role: str) -> Network:
    """A graph's edges, whose values are in the attribute ``weight``."""
    if directed and not graph.is_directed():
        graph = graph.to_directed()
    edges = _rows_as_frame(graph.edges(data="weight", default=1), role)
    edges.attrs["source"] = role
    directed = graph.is_directed() if directed is None else directed
    return Network(edges, directed=directed, nodes=graph.nodes, family=family)


def _edge_value(data: Any = None) -> Any:
    value = data.get("weight") if isinstance(data, dict) else data
    return 1 if value is None else value


def _rows_as_frame(rows: Any, source: str) -> pd.DataFrame:
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.shape[1] in (2, 3):
        return pd.DataFrame(rows)
    if isinstance(rows, Iterable) and not isinstance(rows, str) and not sparse.issparse(rows):
        # A multigraph's edges come with their keys, and an edge without a weight with None.
        view, has_keys = type(rows).__name__, getattr(rows, "keys", None) is True
        rows = list(rows)
        if view.endswith("MultiEdgeView") or has_keys:
            rows = [(first, second, *rest[1:]) for first, second, *rest in rows]
        if view.endswith("EdgeDataView"):
            rows = [(first, second, _edge_value(*rest)) for first, second, *rest in rows]
        widths = {len(row) if isinstance(row, tuple | list | np.ndarray) else 0 for row in rows}
        if widths in (set(), {2}, {3}):
            if rows and all(row[2:] == (None,) for row in map(tuple, rows)):
                raise InputError(f"{source}: every value is None. Give pairs without values.")
            return pd.DataFrame(rows, columns=range(max(widths, default=2)))
    raise InputError(
        f"{source} must be (source, target) pairs, (source, target, value) triples or a DataFrame."
    )


def _ends(pairs: pd.DataFrame, nodes: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    source, among = pairs.attrs["source"], f"the nodes of {pairs.attrs.get('nodes', 'the network')}"
    senders, receivers = locate_all([pairs["source"], pairs["target"]], nodes, source, among)
    return senders, receivers
