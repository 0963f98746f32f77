"""manet's overlapping clusters, from files."""

from typing import Any

import numpy as np
import pandas as pd

import affinet
from affinet.analysis.options import SAMPLING, count_range
from affinet.analysis.outcome import Outcome, Progress, note_lookalikes
from affinet.io.files import read_attendance
from affinet.io.tables import Note
from affinet.manet.heirs import heir_names, heir_parents

_READING = ("actors", "events", "covariates", "categorical", "blank", "encoding")


def analyse_attendance(
    options: dict[str, Any], note: Note, threads: int | None, progress: Progress | None
) -> Outcome:
    """Read, fit and tabulate. ``options`` have been checked."""
    reading = {name: options[name] for name in _READING if name in options}
    data = read_attendance(options["attendance"], **reading, note=note)
    attended = data.values == 1
    counts = {
        "actors": len(data.actors),
        "events": len(data.events),
        "attendances": int(attended.sum()),
        "unobserved_cells": int((data.values < 0).sum()),
        "isolated_actors": int((~attended.any(axis=1)).sum()),
        "empty_events": int((~attended.any(axis=0)).sum()),
    }
    shown = (f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items() if count)
    note(f"{'; '.join(shown).capitalize()}.")
    note_lookalikes(data.actors, "the actors", note)
    note_lookalikes(data.events, "the events", note)

    fitting = {name: options[name] for name in (*SAMPLING, "priors", "seed") if name in options}
    clusters = count_range("clusters", options.get("clusters", 2))
    fit = affinet.fit_manet(data, clusters, **fitting, threads=threads, progress=progress)
    parameters = fit.summary()
    tables = {
        "memberships": _memberships(fit),
        "parameters": parameters.reset_index(),
        "dic": fit.dic_table.rename_axis("clusters").reset_index(),
    }
    results = {
        "n_clusters": fit.n_clusters,
        "dic": fit.dic,
        "dic_by_clusters": fit.dic_by_clusters.to_dict(),
        "converged": fit.converged,
        "heir_sizes": tables["memberships"]["clusters"].value_counts().to_dict(),
    }
    settings = dict(fit.settings)
    settings["clusters"] = settings.pop("n_clusters")
    return Outcome(fit, tables, counts, settings, results)


def _memberships(fit: Any) -> pd.DataFrame:
    chances, held = fit.heir_probabilities.to_numpy(), heir_parents(fit.n_clusters)
    heirs = fit.heirs.to_numpy()
    columns = {
        "actor": fit.data.actors,
        "heir": heirs,
        "clusters": np.array(heir_names(fit.n_clusters))[heirs],
        "probability": chances[np.arange(len(heirs)), heirs],
    }
    columns |= {f"cluster_{k}": inside.astype(int) for k, inside in enumerate(held[heirs].T)}
    columns |= {f"probability_{k}": chance for k, chance in enumerate((chances @ held).T)}
    return pd.DataFrame(columns)
