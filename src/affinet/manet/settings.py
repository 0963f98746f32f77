"""The settings of a manet fit."""

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from affinet.checks import counts
from affinet.errors import InputError, argument
from affinet.settings import SWITCH, Kind, Settings, choice, count_range, setting, whole

if TYPE_CHECKING:
    from affinet.manet.priors import Priors

# The work doubles with each cluster.
MAX_CLUSTERS = 10


def _priors(name: str, value: Any) -> "Priors":
    from affinet.manet.priors import as_priors  # It loads NumPy.

    return as_priors(value)


def _named_numbers(text: str) -> tuple[str, Any]:
    name, _, numbers = text.partition("=")
    try:
        values = [float(number) for number in numbers.split(",")]
    except ValueError:
        message = f"takes a name and numbers, such as attendance=2,2, not {text}"
        raise argparse.ArgumentTypeError(message) from None
    return name, values if values[1:] else values[0]


class _Merge(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, pair: Any, option: str | None = None) -> None:
        setattr(namespace, self.dest, (getattr(namespace, self.dest) or {}) | dict([pair]))


_CLUSTERS = Kind(
    lambda name, value: counts(name, value, MAX_CLUSTERS), {"metavar": "K"}, from_option=count_range
)
_PRIORS = Kind(_priors, {"type": _named_numbers, "action": _Merge, "metavar": "NAME=VALUE"})


class ManetSettings(Settings):
    group = "model"

    n_clusters: tuple[int, ...] = setting(
        (2,),
        _CLUSTERS,
        f"The number of parent clusters, up to {MAX_CLUSTERS}, or a range for DIC to choose from.",
        key="clusters",
    )
    combine: str = setting(
        "min", choice("min", "max"), "How an actor in several clusters combines their chances."
    )
    overlap: bool = setting(True, SWITCH, "Without it, each actor is in exactly one cluster.")
    priors: "Priors | None" = setting(
        None,
        _PRIORS,
        "Fields of affinet.Priors, such as weights=0.5 or event_variance=1.",
        flag="--prior",
    )
    sampler: str = setting(
        "exact", choice("exact", "published"), "published is the papers' approximate algorithm."
    )
    tempering: bool | None = setting(
        None,
        SWITCH,
        "Slower chains that move between modes. By default, when a fit is small and one cluster "
        "lies almost inside another.",
    )
    chains: int = setting(4, whole(1), "The number of independent chains.")
    iterations: int = setting(10_000, whole(1), "The length of each chain, burn-in included.")
    burn_in: int = setting(4_000, whole(0), "The number of first iterations to discard.")
    thin: int | None = setting(
        None,
        whole(1),
        "Keep one draw in this many. By default all, up to 128 MB, or 1 GB if R-hat needs it.",
    )

    def __init__(self, given: Mapping[str, Any], n_levels: int | None = None) -> None:
        super().__init__(given, n_levels)
        if self.burn_in >= self.iterations:
            raise InputError(
                f"{argument('burn_in')} ({self.burn_in:,}) must be less than "
                f"{argument('iterations')} ({self.iterations:,}), which include it."
            )
        if self.tempering and self.sampler != "exact":
            raise InputError(
                f"Only the exact sampler can be tempered. Leave {argument('tempering')} out."
            )
        if self.priors:
            for n_clusters in self.n_clusters:
                self.priors.concentrations(n_clusters)
