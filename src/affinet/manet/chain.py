"""One Markov chain, as Python sees it: start it, advance it, and read its record."""

from dataclasses import dataclass

import numpy as np

from affinet.lanes import aligned_zeros
from affinet.manet.allocation import Heirs, new_allocation, new_tally
from affinet.manet.attendance import Conjugate, Slice
from affinet.manet.cells import Grouping
from affinet.manet.hamiltonian import Hamiltonian
from affinet.manet.lanewise import uniform_streams
from affinet.manet.latent_normals import LatentNormals
from affinet.manet.priors import Priors
from affinet.manet.record import new_record
from affinet.manet.regression import new_arrows, new_regression
from affinet.manet.sweep import Parents, run_sweeps


@dataclass(frozen=True, eq=False)
class Target:
    """What all chains of a fit sample, and with which sampler."""

    grouping: Grouping
    heirs: Heirs
    priors: Priors
    combine: str
    sampler: str

    @property
    def n_clusters(self) -> int:
        return len(self.heirs.alone)

    @property
    def n_parameters(self) -> int:
        """Of each parent."""
        design = self.grouping.design
        return len(design.names) if design else self.grouping.cells.n_classes


class Chain:
    """A chain runs in stages, such as a pilot. Each stage has its own burn-in and record."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng
        self.cells = target.grouping.cells
        self.streams = uniform_streams(rng)
        self.allocation = new_allocation(self.cells, target.heirs)
        self.tally = new_tally(self.cells, target.heirs)
        self.parents = _new_parents(target, self.streams)

    def scatter(self) -> None:
        """Jump to a random start."""
        values = self.parents.values
        if self.target.grouping.design is None:
            values[:] = self.rng.uniform(0.25, 0.75, values.shape)
        else:
            values[:] = self.rng.normal(0, 0.3, values.shape)
        allowed = self.target.heirs.concentration > 0
        self.allocation.weights[: len(allowed)] = allowed / allowed.sum()
        self.allocation.log_weights[:] = -np.log(allowed.sum())

    def position(self) -> list[np.ndarray]:
        """A copy of the parameters. Allocations are no part of it: each sweep draws them first."""
        return [array.copy() for array in self._parameters()]

    def move_to(self, position: list[np.ndarray]) -> None:
        for array, values in zip(self._parameters(), position, strict=True):
            array[:] = values

    def _parameters(self) -> tuple[np.ndarray, ...]:
        return self.allocation.weights, self.allocation.log_weights, self.parents.values

    def begin(
        self,
        burn_in: int,
        reference: np.ndarray | None = None,
        draws: tuple[np.ndarray, np.ndarray] | None = None,
        thin: int = 1,
    ) -> None:
        """Open a stage. Without a reference it keeps its labels, and without draws only sums."""
        n_clusters = self.target.n_clusters
        if reference is None:
            reference = np.zeros((n_clusters, len(self.cells.idle)))
        weights, values = draws or (np.empty((0, 0)), np.empty((0, 0, 0)))
        self.record = new_record(self.target.heirs, reference, weights, values)
        self.sweep, self.burn_in, self.thin = 0, burn_in, thin

    def advance(self, sweeps: int) -> None:
        state = self.allocation, self.tally, self.parents, self.record, self.streams, self.rng
        span = self.sweep, self.sweep + sweeps
        run_sweeps(self.cells, self.target.heirs, *state, span, self.burn_in, self.thin)
        self.sweep += sweeps

    def mean_log_likelihood(self) -> float:
        total = self.record.log_likelihoods[: len(self.cells.outcomes)].sum()
        return total / (self.sweep - self.burn_in)


def _new_parents(target: Target, streams: np.ndarray) -> Parents:
    design, n_clusters, exact = target.grouping.design, target.n_clusters, target.sampler == "exact"
    if design is None:
        values = aligned_zeros(n_clusters, target.grouping.cells.outcomes.shape[2])
        attend, stay = target.priors.attendance
        prior = (attend, stay) if target.combine == "min" else (stay, attend)
        if exact:
            return Slice(values, prior, streams)
        return Conjugate(values, prior, np.zeros((n_clusters, 2)))
    regression = new_regression(design, n_clusters, target.priors)
    values, *working = np.zeros((4, n_clusters, target.n_parameters))
    matrix, factor = new_arrows(design, n_clusters), new_arrows(design, n_clusters)
    if exact:
        return Hamiltonian(values, regression, matrix, factor, np.zeros(1), *working)
    return LatentNormals(values, regression, matrix, factor, aligned_zeros(8))
