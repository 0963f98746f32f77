"""The checked arrays that the models take, whatever form the data came in."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.data.settings import Family


@dataclass(frozen=True, eq=False)
class Adjacency:
    """One level's network.

    ``ties`` and ``unobserved`` are n × n, in canonical CSR form with float64 values, no stored
    zeros and no diagonal. They never share an entry, and are symmetric unless ``directed``.
    A tie is 1 for ``bernoulli``, a count for ``poisson``, and any finite number for ``weighted``.

    A directed dyad is also unobserved when its sender did not respond, and an undirected one
    when neither end did. Such dyads are in neither matrix, so they cost no memory.
    """

    nodes: pd.Index
    ties: sparse.csr_array
    unobserved: sparse.csr_array
    responded: np.ndarray
    directed: bool
    family: Family
    # What was set aside or is worth knowing, such as {"self_loops": 1, "isolates": 4}.
    counts: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class TwoMode:
    """Ties from one set of nodes to another, held as an `Adjacency` holds them: rows × columns."""

    rows: pd.Index
    columns: pd.Index
    ties: sparse.csr_array
    unobserved: sparse.csr_array
    family: Family

    # Each entry is a dyad of its own.
    directed: ClassVar[bool] = True


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Networks, lowest level first, and the affiliations between neighbouring levels.

    ``affiliations[l]`` has level l's nodes as rows and level l + 1's as columns, in canonical
    CSR form. Each row sums to 1, or is empty for an unaffiliated node.
    """

    networks: tuple[Adjacency, ...]
    affiliations: tuple[sparse.csr_array, ...]


@dataclass(frozen=True, eq=False)
class Covariates:
    """A float64 design matrix without an intercept, one row per actor or event."""

    values: np.ndarray
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Attendance:
    """Actors × events as int8: 1 attended, 0 did not, -1 unobserved."""

    actors: pd.Index
    events: pd.Index
    values: np.ndarray
    actor_covariates: Covariates | None = None
    event_covariates: Covariates | None = None
