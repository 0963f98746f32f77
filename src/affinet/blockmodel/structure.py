"""A block model's data, as node sets joined by relations.

A one-mode network joins a set to itself. A two-mode network and an affiliation each join two
sets. A weighted network is two relations: which dyads are tied, and the values of those ties.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from affinet.blockmodel.families import BERNOULLI, MIXING, NORMAL, POISSON
from affinet.blockmodel.values import normal_scores
from affinet.data.validated import Adjacency, Hierarchy, TwoMode


class Lists(NamedTuple):
    """A sparse matrix, compressed by rows and by columns. A symmetric one is held once."""

    by_row: sparse.csr_array
    by_column: sparse.csr_array | sparse.csc_array

    @classmethod
    def of(cls, matrix: sparse.csr_array, symmetric: bool = False) -> "Lists":
        return cls(matrix, matrix if symmetric else matrix.tocsc())


@dataclass(frozen=True, eq=False)
class Relation:
    """Entries between the nodes of two sets, or of one if ``square``. None joins a node to itself.

    A dyad's exposure is ``masses[0][i] masses[1][j] − silent[i] silent[j] + listed[i, j]``, so
    only the ties and the gaps take memory. Each term may be absent.
    """

    family: int
    totals: Lists
    square: bool = False
    symmetric: bool = False
    masses: tuple[np.ndarray, np.ndarray] | None = None
    silent: np.ndarray | None = None
    listed: Lists | None = None
    corrected: bool = False

    def reach(self, end: int, weights: np.ndarray) -> np.ndarray:
        """For each node at one end, its dyads' exposures times the other ends' weights."""
        assert self.masses is not None
        own, other = self.masses[end], self.masses[1 - end] * weights
        found = own * (other.sum() - (other if self.square else 0))
        if self.silent is not None:
            found -= self.silent * (self.silent @ weights - self.silent * weights)
        if self.listed is not None:
            found += (self.listed.by_row.T if end else self.listed.by_row) @ weights
        return found


@dataclass(frozen=True, eq=False)
class Layer:
    """One network. Its first relation counts the ties.

    ``degrees`` and ``propensities`` are of the rows, then of the columns. ``constant`` is the part
    of the log-likelihood that no partition changes.
    """

    network: Adjacency | TwoMode
    relations: tuple[Relation, ...]
    degrees: tuple[np.ndarray, np.ndarray]
    dyads: float
    constant: float
    propensities: tuple[np.ndarray, np.ndarray] | None = None
    uncorrected: "Layer | None" = None

    @property
    def counts(self) -> Relation:
        return self.relations[0]

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of its one or two node sets."""
        return self.network.ties.shape[: 1 if self.counts.square else 2]

    @property
    def ties(self) -> float:
        return float(self.degrees[0].sum()) / (1 + self.counts.symmetric)


def layer_of(network: Adjacency | TwoMode) -> Layer:
    ties, square, symmetric = network.ties, isinstance(network, Adjacency), not network.directed
    senders, receivers, silent = np.ones(ties.shape[0]), np.ones(ties.shape[1]), None
    if isinstance(network, Adjacency) and not network.responded.all():
        if symmetric:
            silent = 1.0 - network.responded
        else:
            senders *= network.responded
    is_weighted, is_poisson = network.family == "weighted", network.family == "poisson"
    totals = Lists.of(with_data(ties, np.ones(ties.nnz)) if is_weighted else ties, symmetric)
    gaps = Lists.of(-network.unobserved, symmetric) if network.unobserved.nnz else None
    family = POISSON if is_poisson else BERNOULLI
    relations = [Relation(family, totals, square, symmetric, (senders, receivers), silent, gaps)]
    if is_weighted:
        scores = Lists.of(with_data(ties, normal_scores(ties.data)), symmetric)
        relations.append(Relation(NORMAL, scores, square, symmetric, listed=totals))
    sent = totals.by_row @ receivers
    return Layer(
        network,
        tuple(relations),
        (sent, sent if symmetric else totals.by_row.T @ np.ones(len(sent))),
        dyads=float(relations[0].reach(0, receivers).sum()) / (1 + symmetric),
        constant=-float(gammaln(ties.data + 1).sum()) / (1 + symmetric) if is_poisson else 0.0,
    )


def parts_of(data: Hierarchy | TwoMode) -> tuple[list[Layer], list[Relation | None]]:
    """The layers, and for each the affiliation that leads up from it."""
    if isinstance(data, TwoMode):
        return [layer_of(data)], [None]
    affiliations = [Relation(MIXING, Lists.of(matrix)) for matrix in data.affiliations]
    return list(map(layer_of, data.networks)), [*affiliations, None]


def with_data(matrix: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)
