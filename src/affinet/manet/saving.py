"""The record of a saved manet fit, as docs/file-formats.md states it.

Read any entry that you add with ``record.get`` and a default, since earlier files lack it.
"""

import numpy as np
import pandas as pd

from affinet.io.saved_data import attendance_record, read_attendance
from affinet.io.storage import Record, array, entry, require
from affinet.manet.choice import COLUMNS, INDEX
from affinet.manet.draws import AXES, axis_labels
from affinet.manet.model import COMBINE
from affinet.manet.result import ManetFit
from affinet.manet.rivals import RivalMode
from affinet.manet.settings import CRITERIA

# The settings that a fit consults, to print and to simulate.
_SETTINGS = {"overlap": bool, "sampler": str, "tempering": bool}
_SETTINGS |= {"chains": int}
# What a fit meant before it had these settings.
_EARLIER_MEANING = {"event_effects": False, "criterion": "dic", "formula": None}


def record_of(fit: ManetFit) -> Record:
    return {
        "data": attendance_record(fit.data),
        "settings": fit.settings,
        "run": fit.run,
        "draws": fit.draws,
        "coefficient_names": fit.coefficient_names,
        "heir_probabilities": fit.mean_allocations,
        "combine": fit.combine,
        "candidates": [
            {"n_clusters": k, "combine": rule, **row}
            for (k, rule), row in fit.candidates.to_dict("index").items()
        ],
        "rivals": [
            {
                "chains": rival.chains,
                "log_likelihood_gap": rival.log_likelihood_gap,
                "dic": rival.dic,
                "heir_probabilities": rival.mean_allocations,
                "means": rival.means,
            }
            for rival in fit.rivals
        ],
    }


def read(model: str, record: Record) -> ManetFit:
    data, names = read_attendance(record["data"]), entry(record, "coefficient_names", tuple)
    allocations = array(record["heir_probabilities"], "heir_probabilities", len(data.actors), None)
    n_clusters = allocations.shape[1].bit_length() - 1
    require(allocations.shape[1] == 2**n_clusters, "the heirs are not 2^K")

    draws, labels = record["draws"], axis_labels(data, n_clusters, names)
    kinds = dict.fromkeys(["weights", "coefficients" if names else "attendance", *draws])
    shapes = {name: [len(labels[axis]) for axis in AXES[name]] for name in kinds}
    chains, kept, _ = array(draws["weights"], "weights", None, None, 2**n_clusters).shape
    draws = {name: array(draws[name], name, chains, kept, *shapes[name]) for name in kinds}

    combine = record.get("combine", record["settings"]["combine"])
    require(combine in COMBINE, f"the rule {combine!r} is unknown")
    rows = [{"combine": combine, **each} for each in record["candidates"]]
    tried = [(entry(row, "n_clusters", int), entry(row, "combine", str)) for row in rows]
    require((n_clusters, combine) in tried, "the chosen K is not among the candidates")
    candidates = pd.DataFrame(rows, pd.MultiIndex.from_tuples(tried, names=INDEX), COLUMNS)
    settings = dict(record["settings"])
    for name, earlier in _EARLIER_MEANING.items():
        settings.setdefault(name, earlier)
    require(
        settings["criterion"] in CRITERIA, f"the criterion {settings['criterion']!r} is unknown"
    )
    entry(settings, "formula", str | None)
    for name, kind in _SETTINGS.items():
        entry(settings, name, kind)
    lengths = record["run" if "run" in record else "settings"]
    run = {name: entry(lengths, name, int) for name in ("iterations", "burn_in", "thin")}
    run["capped"] = bool(lengths.get("capped"))
    return ManetFit(
        data=data,
        draws=draws,
        mean_allocations=allocations,
        combine=combine,
        candidates=candidates.astype(float),
        coefficient_names=names,
        settings=settings,
        run=run,
        rivals=tuple(_rival(each, allocations, shapes) for each in record.get("rivals", ())),
    )


def _rival(record: Record, allocations: np.ndarray, shapes: dict[str, list[int]]) -> RivalMode:
    return RivalMode(
        chains=entry(record, "chains", int),
        log_likelihood_gap=float(record["log_likelihood_gap"]),
        dic=float(record["dic"]),
        mean_allocations=array(record["heir_probabilities"], "a rival mode", *allocations.shape),
        means={name: array(record["means"][name], name, *shapes[name]) for name in shapes},
    )
