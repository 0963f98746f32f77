"""The settings of a manet fit."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from affinet.checks import counts, one_of
from affinet.errors import InputError, argument
from affinet.settings import SWITCH, Kind, Settings, as_list, choice, count_range, setting, whole

if TYPE_CHECKING:
    from affinet.manet.priors import Priors

# The work doubles with each cluster.
MAX_CLUSTERS = 10
CRITERIA = ("dic", "dic_1se", "waic", "waic_1se")


def _priors(name: str, value: Any) -> "Priors":
    from affinet.manet.priors import as_priors  # It loads NumPy.

    return as_priors(value)


def _rules(name: str, value: Any) -> str | tuple[str, ...]:
    """One rule, or a tuple of several."""
    given = value.replace(" ", "").split(",") if isinstance(value, str) else as_list(value)
    rules = dict.fromkeys(one_of(name, each, ("min", "max", "mean")) for each in given or [value])
    return tuple(rules) if len(rules) > 1 else next(iter(rules))


def _formula(name: str, value: Any) -> str:
    from affinet.manet.formula import parse  # It loads NumPy.

    if not isinstance(value, str):
        raise InputError(f"{name} must be text, such as 'party * topic', not {value!r}.")
    parse(value)
    return value


def _named_numbers(text: str) -> tuple[str, Any]:
    name, _, numbers = text.partition("=")
    if numbers == "learnt":
        return name, numbers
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
        f"The number of parent clusters, up to {MAX_CLUSTERS}, or a range to choose from.",
        key="clusters",
    )
    combine: str | tuple[str, ...] = setting(
        "min",
        Kind(_rules, {"metavar": "RULE"}),
        "How an actor in several clusters combines their chances: min, max, or the mean of their "
        "probits. Or several to choose from, as in min,max,mean.",
    )
    criterion: str = setting(
        "dic_1se",
        choice(*CRITERIA),
        "What chooses the clusters and the rule. With _1se, the fewest clusters within one "
        "standard error of the best score.",
    )
    formula: str | None = setting(
        None,
        Kind(_formula, {"metavar": "TEXT"}),
        "The covariates to use and their interactions, as in 'party * topic + age'. By default "
        "all, without interactions.",
    )
    overlap: bool = setting(True, SWITCH, "Without it, each actor is in exactly one cluster.")
    event_effects: bool = setting(
        True, SWITCH, "With event covariates, each event keeps an effect of its own."
    )
    priors: "Priors" = setting(
        None,
        _PRIORS,
        "Fields of affinet.Priors, such as weights=0.5 or event_variance=1. By default, the "
        "attendance prior is learnt; attendance=1,1 is the papers'.",
        flag="--prior",
    )
    sampler: str = setting(
        "exact",
        choice("exact", "published"),
        "published is the papers' approximate algorithm, and learns no prior or event effects.",
    )
    tempering: bool | None = setting(
        None,
        SWITCH,
        "Slower chains that move between modes. By default, when a fit is small and one cluster "
        "lies almost inside another.",
    )
    chains: int = setting(4, whole(1), "The number of independent chains.")
    iterations: int | None = setting(
        None,
        whole(1),
        "The length of each chain, burn-in included. By default, until they converge, up to a cap.",
    )
    burn_in: int | None = setting(
        None,
        whole(0),
        "The number of first iterations to discard. By default 40% of a given length, up to 4,000.",
    )
    thin: int | None = setting(
        None,
        whole(1),
        "Keep one draw in this many. By default all, up to 128 MB, or 1 GB if R-hat needs it.",
    )

    def __init__(self, given: Mapping[str, Any], n_levels: int | None = None) -> None:
        super().__init__(given, n_levels)
        self.priors = self.priors or _priors("priors", {})
        if self.sampler == "published":
            self._keep_to_the_papers()
        if self.iterations and self.burn_in is None:
            self.burn_in = min(self.iterations * 2 // 5, 4_000)
        if self.iterations and self.burn_in and self.burn_in >= self.iterations:
            raise InputError(
                f"{argument('burn_in')} ({self.burn_in:,}) must be less than "
                f"{argument('iterations')} ({self.iterations:,}), which include it."
            )
        if self.tempering and self.sampler != "exact":
            raise InputError(
                f"Only the exact sampler can be tempered. Leave {argument('tempering')} out."
            )
        for n_clusters in self.n_clusters:
            self.priors.concentrations(n_clusters)

    def _keep_to_the_papers(self) -> None:
        if "mean" in as_list(self.combine):
            raise InputError(
                f"The published sampler has no {argument('combine', 'mean')}. "
                f"Leave {argument('sampler')} out."
            )
        self.event_effects = False
        if self.priors.attendance == "learnt":
            self.priors = replace(self.priors, attendance=(1.0, 1.0))
