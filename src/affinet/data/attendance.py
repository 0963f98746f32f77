"""Two-mode data, with the covariates of its actors and events."""

from typing import Any

import numpy as np
import pandas as pd

from affinet.data.covariates import as_covariates
from affinet.data.edges import is_graph, pairs_matrix
from affinet.data.labels import as_index, show
from affinet.data.matrices import Matrix, as_matrix, entry_rows
from affinet.data.validated import Attendance, Family
from affinet.errors import InputError

# The samplers hold every cell, zeros included.
MOST_CELLS = 1_000_000_000


def as_attendance(attendance: Any, actors: Any = None, events: Any = None) -> Attendance:
    """Check an actors × events matrix or a two-mode graph, and match covariates to it."""
    if isinstance(attendance, Attendance):
        if actors is None and events is None:
            return attendance
        raise InputError("This attendance is already checked, and cannot take new covariates.")
    if isinstance(attendance, Matrix):
        matrix = attendance
    elif is_graph(attendance):
        matrix = graph_matrix(attendance, "bernoulli")
    else:
        matrix = as_matrix(attendance, "attendance")
    matrix.require("attendance")
    n_actors, n_events = matrix.values.shape
    if n_actors * n_events > MOST_CELLS:
        raise InputError(
            f"{matrix.source} has {n_actors:,} actors and {n_events:,} events, which is more than "
            f"the {MOST_CELLS:,} cells allowed. Leave out rare events, or sample the actors."
        )
    values = np.zeros((n_actors, n_events), dtype=np.int8)
    cells = entry_rows(matrix.values), matrix.values.indices
    values[cells] = np.where(np.isnan(matrix.values.data), -1, 1)

    actor_labels = _labels(matrix.rows, n_actors, actors)
    event_labels = _labels(matrix.columns, n_events, events)
    return Attendance(
        actor_labels,
        event_labels,
        values,
        as_covariates(actors, actor_labels, "actor", matrix.source),
        as_covariates(events, event_labels, "event", matrix.source),
    )


def _labels(own: pd.Index | None, size: int, covariates: Any) -> pd.Index:
    """An array's rows are numbered from 0, unless a covariate table has other names for them."""
    if own is not None:
        return own
    if isinstance(covariates, pd.DataFrame | pd.Series) and len(covariates) == size:
        names = as_index(covariates.index)
        if names.is_unique and not names.isin(range(size)).all():
            return names
    return pd.RangeIndex(size)


def graph_matrix(graph: Any, family: Family | None) -> Matrix:
    """NetworkX marks the two modes with the node attribute ``bipartite``."""
    modes: dict[Any, dict[Any, int]] = {0: {}, 1: {}}
    for node, mode in graph.nodes(data="bipartite"):
        if mode not in (0, 1):
            raise InputError(
                f"The graph does not say whether {show(node)} is an actor or an event. "
                "Set the node attribute 'bipartite' to 0 for actors and 1 for events."
            )
        modes[mode][node] = len(modes[mode])
    actors, events = modes[0], modes[1]
    if not actors or not events:
        raise InputError("The graph needs actors (bipartite=0) and events (bipartite=1).")
    edges = []
    for first, second, weight in graph.edges(data="weight", default=1):
        actor, event = (first, second) if first in actors else (second, first)
        if actor not in actors or event not in events:
            raise InputError(
                f"The graph joins {show(first)} and {show(second)}, which are of the same mode. "
                "Keep only the edges between an actor and an event."
            )
        edges.append((actor, event, weight))
    pairs = pd.DataFrame(edges, columns=["source", "target", "weight"])
    pairs.attrs["source"] = "the graph"
    return pairs_matrix(pairs, [as_index(actors), as_index(events)], family, ["its nodes"] * 2)
