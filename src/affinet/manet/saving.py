"""The record of a saved manet fit, as docs/file-formats.md states it.

Read any entry that you add with ``record.get`` and a default, since earlier files lack it.
"""

import numpy as np

from affinet.io.saved_data import attendance_record, read_attendance
from affinet.io.storage import Record, array, entry, require
from affinet.manet.draws import AXES, axis_labels
from affinet.manet.result import ManetFit
from affinet.manet.rivals import RivalMode

# The settings that a fit consults, to print and to simulate.
_SETTINGS = {"combine": str, "overlap": bool, "sampler": str, "tempering": bool}
_SETTINGS |= {"chains": int}


def record_of(fit: ManetFit) -> Record:
    return {
        "data": attendance_record(fit.data),
        "settings": fit.settings,
        "run": fit.run,
        "draws": fit.draws,
        "coefficient_names": fit.coefficient_names,
        "heir_probabilities": fit.mean_allocations,
        "candidates": [
            {"n_clusters": k, "dic": dic, "dic_error": error}
            for k, dic, error in fit.dic_table[["dic", "dic_error"]].itertuples()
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

    candidates = {entry(each, "n_clusters", int): each for each in record["candidates"]}
    require(n_clusters in candidates, "the chosen K is not among the candidates")
    for name, kind in _SETTINGS.items():
        entry(record["settings"], name, kind)
    record["settings"].setdefault("event_effects", False)
    lengths = record["run" if "run" in record else "settings"]
    run = {name: entry(lengths, name, int) for name in ("iterations", "burn_in", "thin")}
    run["capped"] = bool(lengths.get("capped"))
    return ManetFit(
        data=data,
        draws=draws,
        mean_allocations=allocations,
        dics={k: float(each["dic"]) for k, each in candidates.items()},
        dic_errors={k: float(each["dic_error"]) for k, each in candidates.items()},
        coefficient_names=names,
        settings=record["settings"],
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
