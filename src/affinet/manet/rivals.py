"""Rival modes: other solutions about as good as the reported one, and how they differ from it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from affinet.manet.draws import AXES
from affinet.manet.heirs import heir_names, heir_parents, permute_heirs

_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class RivalMode:
    """A mode of the posterior that is left out of a fit's draws, memberships and criteria.

    Attributes:
        chains: How many chains ended in it.
        log_likelihood_gap: Its mean log-likelihood less the reported mode's.
        dic: Its own DIC, or NaN.
        mean_allocations: Its heir probabilities, actors × 2^K.
        means: Its posterior means, under the names of the fit's ``draws``.
    """

    chains: int
    log_likelihood_gap: float
    dic: float
    mean_allocations: np.ndarray
    means: dict[str, np.ndarray]

    def matched_to(self, allocations: np.ndarray) -> "RivalMode":
        """This mode, with its parents numbered as those that share most of their members."""
        from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

        held = heir_parents(allocations.shape[1].bit_length() - 1)
        shared = (allocations @ held).T @ (self.mean_allocations @ held)
        order = linear_sum_assignment(shared, maximize=True)[1]
        heirs = permute_heirs(order)
        means = {name: np.asarray(mean) for name, mean in self.means.items()}
        for name, mean in means.items():
            if mean.ndim and AXES[name][0] in ("heir", "cluster"):
                means[name] = mean[heirs if name == "weights" else order]
        return RivalMode(
            self.chains, self.log_likelihood_gap, self.dic, self.mean_allocations[:, heirs], means
        )


def moved_actors(rival: RivalMode, heirs: pd.Series) -> list[str]:
    """The largest groups of actors whom the rival puts in another heir, each with an example."""
    names = np.array(heir_names(rival.mean_allocations.shape[1].bit_length() - 1))
    moves = pd.DataFrame(
        {
            "old": names[heirs],
            "new": names[rival.mean_allocations.argmax(axis=1)],
            "certainty": rival.mean_allocations.max(axis=1),
        }
    )
    groups = moves[moves["old"] != moves["new"]].groupby(["old", "new"])["certainty"]
    largest = groups.agg(["size", "idxmax"]).nlargest(_MOST_NAMED, "size")
    return [
        f"{size:,} from {old} to {new} ({'such as ' if size > 1 else ''}{heirs.index[example]})"
        for (old, new), size, example in largest.itertuples()
    ]


def changed_chances(own: np.ndarray, rivals: np.ndarray, events: pd.Index) -> list[str]:
    """Where two modes' chances of attending, parents × events, differ most."""
    places = np.argsort(-abs(own - rivals), axis=None, kind="stable")[:_MOST_NAMED]
    return [
        f"{events[event]} in cluster {parent} from {own[parent, event]:.2f} "
        f"to {rivals[parent, event]:.2f}"
        for parent, event in zip(*np.unravel_index(places, own.shape), strict=True)
    ]
