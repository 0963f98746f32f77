"""The result of ``fit_manet``."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.checks import generator, whole_number
from affinet.data.validated import Attendance
from affinet.errors import InputError
from affinet.io.graphml import Links
from affinet.io.storage import Record
from affinet.manet import checking, choice, export, printing, tables
from affinet.manet.diagnostics import (
    ENOUGH_DRAWS,
    convergence_warning,
    describe,
    diagnose,
    diagnose_tails,
    flat_draws,
)
from affinet.manet.draws import Draw, axis_labels, entry_names
from affinet.manet.heirs import heir_parents
from affinet.manet.model import Parameters
from affinet.manet.prediction import predictions
from affinet.manet.profiles import Profiles, profiles_of
from affinet.manet.rivals import RivalMode
from affinet.manet.simulate import SimulatedManet, simulate_like
from affinet.predictive import Check
from affinet.result import Fit, Section


@dataclass(frozen=True, eq=False, repr=False)
class ManetFit(Fit):
    """A posterior sample of manet or manet+cov. Cluster 0 has the most members, and so on.

    Attributes:
        data: The attendance and covariates, as they were fitted.
        draws: Relabelled draws. "weights" is chains × draws × 2^K. Either "attendance" is
            chains × draws × K × events, or "coefficients" is chains × draws × K × p.
        mean_allocations: ``heir_probabilities`` as an array.
        combine: The rule that combines parents: the chosen one, if several were tried.
        candidates: A row for each K and rule that was tried. ``dic`` and ``waic`` each have an
            ``_error``, which is Monte Carlo, and a ``_gap_se``: the standard error, over actors,
            of the gap to the lowest.
        coefficient_names: Intercepts, actor columns, event columns. Empty without covariates.
        settings: ``fit_manet(fit.data, **fit.settings)`` repeats the fit. ``tempering`` and
            ``thin`` are those of the chosen K, and would then apply to its rivals too.
        run: The ``iterations``, ``burn_in`` and ``thin`` that were run, and whether a run without
            a given length was ``capped`` before it converged.
        rivals: Other modes about as high, which ``modes`` compares with this one.
    """

    data: Attendance
    draws: dict[str, np.ndarray]
    mean_allocations: np.ndarray
    combine: str
    candidates: pd.DataFrame
    coefficient_names: tuple[str, ...]
    settings: dict[str, Any]
    rivals: tuple[RivalMode, ...] = ()
    run: dict[str, Any] = field(default_factory=dict)

    _table_style = printing.TABLE_STYLE

    def __post_init__(self) -> None:
        matched = tuple(rival.matched_to(self.mean_allocations) for rival in self.rivals)
        object.__setattr__(self, "rivals", matched)
        if not self.run:
            lengths = {name: self.settings[name] for name in ("iterations", "burn_in", "thin")}
            object.__setattr__(self, "run", lengths | {"capped": False})

    @property
    def n_clusters(self) -> int:
        return self.mean_allocations.shape[1].bit_length() - 1

    @cached_property
    def heir_probabilities(self) -> pd.DataFrame:
        """Actors × 2^K posterior probabilities. Heir h holds parent k when bit k of h is set."""
        columns = pd.RangeIndex(2**self.n_clusters, name="heir")
        return pd.DataFrame(self.mean_allocations, self.data.actors, columns)

    @cached_property
    def heirs(self) -> pd.Series:
        """Each actor's most probable heir."""
        return pd.Series(self.mean_allocations.argmax(axis=1), self.data.actors, name="heir")

    @cached_property
    def memberships(self) -> pd.DataFrame:
        """Actors × K booleans: the parents of each actor's most probable heir."""
        held = heir_parents(self.n_clusters)[self.heirs.to_numpy()]
        return pd.DataFrame(held, self.data.actors, pd.RangeIndex(self.n_clusters, name="cluster"))

    @property
    def dic(self) -> float:
        """DIC₃. Smaller is better."""
        return float(self.candidates.loc[(self.n_clusters, self.combine), "dic"])

    @cached_property
    def dic_by_clusters(self) -> pd.Series:
        """DIC₃ of every number of clusters that was tried, under the chosen rule."""
        return self.dic_table["dic"]

    @cached_property
    def dic_table(self) -> pd.DataFrame:
        """For each K, ``dic`` and ``dic_error``: its Monte Carlo error, NaN with one chain."""
        rows = choice.under_rule(self.candidates, self.combine)
        return rows[["dic", "dic_error"]].rename_axis("n_clusters")

    @property
    def edge_of_range(self) -> str | None:
        """Whether the chosen K is the "largest" or the "smallest" tried, with another beyond it."""
        return choice.edge_of_range(self.candidates, self.n_clusters)

    def summary(self, probability: float = 0.95) -> pd.DataFrame:
        """One row for each parameter, indexed by its kind, its cluster (or heir) and its term.

        The columns are mean, sd, lower and upper (a central credible interval of this
        probability), r_hat (rank-normalized, split), ess_bulk and ess_tail.
        """
        if not 0 < probability < 1:
            raise InputError(f"probability must be between 0 and 1, not {probability!r}.")
        estimates = pd.concat([describe(draws, probability) for draws in self._flat_draws()])
        table = estimates.reset_index(drop=True).join([self._diagnostics, self._tail_diagnostics])
        rows = [row for name in self.draws for row in entry_names(name, self._axes)]
        rows = [rows[heir] for heir in self._possible_heirs] + rows[2**self.n_clusters :]
        return table.set_axis(
            pd.MultiIndex.from_tuples(rows, names=["parameter", "cluster", "term"])
        )

    @property
    def converged(self) -> bool:
        """Whether every parameter has R-hat below 1.01, and 100 effective draws per chain.

        If K was chosen, the choice must also be clear of Monte Carlo error.
        """
        return self.warning is None

    @property
    def warning(self) -> str | None:
        """A sentence on why the fit has not converged, or None if it has."""
        if strays := self.settings["chains"] - len(self.draws["weights"]):
            return (
                f"Not converged: {strays} of {self.settings['chains']} chains ended in other "
                f"modes, and are left out. {self._remedy}"
            )
        # A lone heir's weight is always 1. Any other constant is a chain that is stuck.
        free = self._diagnostics[1:] if len(self._possible_heirs) == 1 else self._diagnostics
        of_parameters = convergence_warning(free, self.settings["chains"], self._remedy)
        return of_parameters or choice.choice_warning(self.candidates, self.settings["criterion"])

    def to_arviz(self) -> Any:
        """The draws and the data, for ArviZ: an xarray DataTree, or InferenceData for ArviZ 0.x."""
        return export.to_arviz(self.draws, self.data, self._axes, self.warning)

    @property
    def profiles(self) -> pd.DataFrame:
        """Events × K: each parent's posterior mean chance of attending.

        With actor covariates, it is a mean over the parent's members.
        """
        clusters = pd.RangeIndex(self.n_clusters, name="cluster")
        return pd.DataFrame(self._profiles.means.T, self.data.events, clusters, copy=True)

    def distinctive_events(self, top: int = 3) -> pd.DataFrame:
        """Up to ``top`` events that each parent attends more, or less, than the others do.

        Each next event best tells it from the parents that still resemble it. Only gaps beyond
        posterior doubt count, so a parent may have none. ``probability_k`` is parent k's chance.
        """
        return tables.distinctive_events(self, whole_number("top", top, 1))

    @cached_property
    def modes(self) -> pd.DataFrame:
        """This fit as mode 0, then its ``rivals``, with the actors and the chances that differ."""
        return tables.modes(self)

    def predict(self) -> pd.DataFrame:
        """Actors × events: the chance of attending, given all that the actor was seen to do."""
        batches = predictions(self, np.arange(len(self.data.actors)))
        chances = np.concatenate([chances for _, chances in batches])
        return pd.DataFrame(chances, self.data.actors, self.data.events)

    def imputed(self) -> pd.DataFrame:
        """The ``actor``, ``event`` and predicted ``probability`` of each unobserved cell."""
        return tables.imputed(self)

    def check(self, replicates: int = 200, seed: int | np.random.Generator = 0) -> Check:
        """Totals and co-attendance in the data, against datasets from the posterior predictive."""
        return checking.check(self, whole_number("replicates", replicates, 20), generator(seed))

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that the command writes as CSV, but for ``check`` and ``imputed``."""
        return {
            "memberships": tables.memberships(self),
            "distinctive_events": self.distinctive_events(),
            "parameters": self.summary().reset_index(),
            "dic": self.dic_table.rename_axis("clusters").reset_index(),
            "candidates": tables.candidates(self),
            **({"modes": self.modes.reset_index()} if self.rivals else {}),
        }

    def simulate(self, seed: int | np.random.Generator = 0) -> SimulatedManet:
        """New heirs and attendance at one posterior draw, chosen at random.

        The labels, the coded covariates and the unobserved cells are the data's. To fit them:
        ``fit_manet(new.attendance, actors=new.actors, events=new.events)``.
        """
        rng = generator(seed)
        place = tuple(rng.integers(self.draws["weights"].shape[:2]))
        draw = {name: values[place] for name, values in self.draws.items()}
        return simulate_like(self.data, self._parameters_at(draw), rng)

    def _parameters_at(self, draw: Draw) -> Parameters:
        return Parameters(
            self.data,
            draw["weights"],
            draw.get("attendance"),
            draw.get("coefficients"),
            self.combine,
            draw.get("event_effects"),
            self.settings["formula"],
        )

    @cached_property
    def _profiles(self) -> Profiles:
        return profiles_of(self)

    def _graph(self) -> tuple[list[pd.DataFrame], list[Links]]:
        levels = [tables.memberships(self).set_index("actor"), pd.DataFrame(index=self.data.events)]
        return levels, [Links(0, 1, sparse.csr_array(self.data.values == 1))]

    def _saved(self) -> tuple[str, Record]:
        from affinet.manet import saving  # It imports this module, to build fits.

        return "manet", saving.record_of(self)

    def _sections(self) -> Iterator[Section]:
        return printing.sections(self)

    @property
    def _remedy(self) -> str:
        """What might make these chains converge."""
        settings, n_draws = self.settings, self.draws["weights"][..., 0].size
        longer = "Run more iterations"
        if self.run["capped"]:
            longer = (
                f"The chains stopped at the cap: set iterations above {self.run['iterations']:,}"
            )
        if self.run["thin"] > 1 and n_draws < ENOUGH_DRAWS and not self.run["capped"]:
            longer = f"Only {n_draws:,} draws were kept: set thin below {self.run['thin']:,}"
        if self.n_clusters == 1:
            return f"{longer}."
        if settings["sampler"] == "exact" and not settings["tempering"]:
            return f"{longer}, try tempering=True (much slower), or fit fewer clusters."
        return f"{longer}, or fit fewer clusters."

    @property
    def _parameter(self) -> str:
        return "coefficients" if self.coefficient_names else "attendance"

    @property
    def _possible_heirs(self) -> np.ndarray:
        if self.settings["overlap"]:
            return np.arange(2**self.n_clusters)
        return 2 ** np.arange(self.n_clusters)

    @property
    def _axes(self) -> dict[str, Any]:
        return axis_labels(self.data, self.n_clusters, self.coefficient_names)

    def _flat_draws(self) -> list[np.ndarray]:
        return flat_draws(self.draws, self.settings["overlap"])

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return pd.concat([diagnose(draws) for draws in self._flat_draws()], ignore_index=True)

    @cached_property
    def _tail_diagnostics(self) -> pd.DataFrame:
        return pd.concat([diagnose_tails(draws) for draws in self._flat_draws()], ignore_index=True)
