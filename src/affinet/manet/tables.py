"""The tables of a manet fit."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from affinet.manet import profiles, rivals
from affinet.manet.heirs import heir_names, heir_parents
from affinet.manet.prediction import predictions

if TYPE_CHECKING:
    from affinet.manet.result import ManetFit


def memberships(fit: "ManetFit") -> pd.DataFrame:
    chances, held = fit.mean_allocations, heir_parents(fit.n_clusters)
    heirs, names = fit.heirs.to_numpy(), np.array(heir_names(fit.n_clusters))
    columns = {
        "actor": fit.data.actors,
        "heir": heirs,
        "clusters": names[heirs],
        "probability": chances.max(axis=1),
        **{f"cluster_{k}": inside.astype(int) for k, inside in enumerate(held[heirs].T)},
        **{f"probability_{k}": chance for k, chance in enumerate((chances @ held).T)},
    }
    for number, rival in enumerate(fit.rivals, 1):
        columns[f"clusters_in_mode_{number}"] = names[rival.mean_allocations.argmax(axis=1)]
    return pd.DataFrame(columns)


def distinctive_events(fit: "ManetFit", top: int) -> pd.DataFrame:
    parents, more, events = np.array(profiles.traits(fit._profiles, top), int).reshape(-1, 3).T
    columns = {
        "cluster": parents,
        "attends": np.array(["less", "more"])[more],
        "event": fit.data.events[events],
    }
    chances = {f"probability_{k}": own[events] for k, own in enumerate(fit._profiles.means)}
    return pd.DataFrame(columns | chances)


def candidates(fit: "ManetFit") -> pd.DataFrame:
    chosen = fit.candidates.index.isin([(fit.n_clusters, fit.combine)])
    return fit.candidates.assign(chosen=chosen).reset_index()


def modes(fit: "ManetFit") -> pd.DataFrame:
    rows = [(len(fit.draws["weights"]), 0.0, fit.dic, 0, "", "")]
    for rival in fit.rivals:
        (chances,) = profiles.chances_at(fit, [rival.means], rival.mean_allocations)
        moved = np.count_nonzero(rival.mean_allocations.argmax(axis=1) != fit.heirs)
        actors = rivals.moved_actors(rival, fit.heirs)
        events = rivals.changed_chances(fit._profiles.means, chances, fit.data.events)
        numbers = rival.chains, rival.log_likelihood_gap, rival.dic, int(moved)
        rows.append((*numbers, "; ".join(actors), "; ".join(events)))
    columns = ["chains", "log_likelihood_gap", "dic", "actors_moved", "moves", "changes"]
    return pd.DataFrame(rows, columns=columns).rename_axis("mode")


def imputed(fit: "ManetFit") -> pd.DataFrame:
    unobserved = fit.data.values < 0
    batches = predictions(fit, np.flatnonzero(unobserved.any(axis=1)))
    chances = np.concatenate([[], *(each[unobserved[batch]] for batch, each in batches)])
    actors, events = np.nonzero(unobserved)
    return pd.DataFrame(
        {"actor": fit.data.actors[actors], "event": fit.data.events[events], "probability": chances}
    )
