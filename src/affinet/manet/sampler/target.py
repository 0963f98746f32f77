"""What all chains of a fit sample, and what a sweep of it costs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from affinet.data.validated import Attendance
from affinet.errors import InputError, argument
from affinet.manet.priors import Priors
from affinet.manet.regressors import Regressors
from affinet.manet.sampler.allocation import Heirs, list_heirs
from affinet.manet.sampler.grouping import ABSENT, ATTENDED, Grouping, group_data
from affinet.manet.sampler.terms import Terms, list_terms, name_parameters
from affinet.manet.settings import ManetSettings


@dataclass(frozen=True, eq=False)
class Target:
    """A posterior, and the sampler to use on it. Without terms, the parameters are π itself."""

    attendance: np.ndarray
    terms: Terms | None
    has_covariates: bool
    heirs: Heirs
    priors: Priors
    combine: str
    sampler: str

    @cached_property
    def grouping(self) -> Grouping:
        return group_data(self.attendance, self.terms, self.combine)

    def of_actors(self, actors: np.ndarray) -> "Target":
        terms = self.terms and replace(self.terms, x=self.terms.x[actors])
        return replace(self, attendance=self.attendance[actors], terms=terms)

    @property
    def n_clusters(self) -> int:
        return len(self.heirs.alone)

    @property
    def n_parameters(self) -> int:
        """Of each parent."""
        return len(self.terms.variances) if self.terms else self.attendance.shape[1]

    @property
    def n_hyperparameters(self) -> int:
        """Those that are learnt: σ, or b₁ and b₂."""
        if self.terms:
            return int(self.terms.sd_variance > 0)
        return 2 if self.priors.attendance == "learnt" else 0

    @cached_property
    def crowd(self) -> np.ndarray:
        """The share of actors at each event, kept away from 0 and 1."""
        totals = self.grouping.outcomes.counts.sum(axis=0) + 1
        return totals[ATTENDED] / totals.sum(axis=0)

    @cached_property
    def activity(self) -> np.ndarray:
        """A cumulative distribution over actors that favours those who attend most."""
        attended = self.grouping.outcomes.counts[:, ABSENT if self.combine == "max" else ATTENDED]
        totals = np.cumsum(attended.sum(axis=1) + 0.01)
        return totals / totals[-1]

    @cached_property
    def sweep_seconds(self) -> float:
        """A sweep's rough cost on a recent core. Budgets use it in place of a clock."""
        outcomes, n_heirs = self.grouping.outcomes, len(self.heirs.bits)
        n_classes = outcomes.counts.shape[2]
        work = (outcomes.counts.size + 50 * len(outcomes.idle) + 500 * n_classes) * n_heirs
        if self.terms:
            n_probits = n_heirs if self.combine == "mean" else self.n_clusters
            work += 50 * len(outcomes.group_starts) * n_classes * (2 + n_probits)
            work += 50 * self.n_clusters * self.n_parameters * (5 + len(self.terms.columns)) ** 2
            if self.sampler == "published":
                work += 500 * self.attendance.size
        return work / 4e10

    @cached_property
    def alternations(self) -> int:
        """The extra draws of z* and α* in a sweep: as many as add about a fifth to its cost."""
        concentration = self.heirs.concentration
        # Under a sparser prior, a weight can get too small for its probabilities to be rescaled.
        if self.sampler != "exact" or concentration[concentration > 0].min() < 0.5:
            return 0
        if self.n_clusters < 3:
            return 0  # The trade of weight covers so few heirs.
        seconds = (len(self.attendance) + 200) * len(concentration) * 4e-10
        return min(int(0.2 * self.sweep_seconds / seconds), 30)

    def name_draws(self, values: np.ndarray, hyperparameters: np.ndarray) -> dict[str, np.ndarray]:
        """The samplers' parameters, as a fit reports them."""
        swapped = self.combine == "max"
        if self.terms is None:
            named = {"attendance": 1 - values if swapped else values}
            if self.n_hyperparameters:
                named["attendance_prior"] = np.flip(hyperparameters, -1 if swapped else ())
            return named
        named = name_parameters(self.terms, -values if swapped else values)
        if not self.has_covariates:
            named = {"attendance": special.ndtr(named["coefficients"])}
        return named | ({"event_sd": hyperparameters[..., 0]} if self.n_hyperparameters else {})


def new_target(
    data: Attendance,
    regressors: Regressors | None,
    n_clusters: int,
    combine: str,
    settings: ManetSettings,
) -> Target:
    has_covariates, (n_actors, n_events) = regressors is not None, data.values.shape
    priors = settings.priors
    if regressors is None and combine == "mean":
        if priors.attendance not in ("learnt", (1, 1)):
            raise InputError(
                f"With {argument('combine', 'mean')}, the prior on each chance is a normal on its "
                "probit, not a Beta. Leave the prior's attendance out."
            )
        # A mean of probits needs probits: each event gets an intercept, and nothing else.
        regressors = Regressors(np.empty((n_actors, 0)), np.empty((n_events, 0)), n_events, ())
    terms = list_terms(regressors, priors, settings.event_effects) if regressors else None
    heirs = list_heirs(n_clusters, settings.overlap, priors.concentrations(n_clusters))
    return Target(data.values, terms, has_covariates, heirs, priors, combine, settings.sampler)
