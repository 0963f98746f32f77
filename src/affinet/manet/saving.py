"""The record of a saved manet fit, as docs/file-formats.md states it.

Read any entry that you add with ``record.get`` and a default, since earlier files lack it.
"""

from affinet.io.saved_data import attendance_record, read_attendance
from affinet.io.storage import Record, array, entry, require
from affinet.manet.result import ManetFit

# The settings that a fit consults, to print and to simulate.
_SETTINGS = {"combine": str, "overlap": bool, "sampler": str, "tempering": bool}
_SETTINGS |= dict.fromkeys(["chains", "iterations", "burn_in", "thin"], int)


def record_of(fit: ManetFit) -> Record:
    return {
        "data": attendance_record(fit.data),
        "settings": fit.settings,
        "draws": fit.draws,
        "coefficient_names": fit.coefficient_names,
        "heir_probabilities": fit.mean_allocations,
        "candidates": [
            {"n_clusters": k, "dic": dic, "dic_error": error}
            for k, dic, error in fit.dic_table[["dic", "dic_error"]].itertuples()
        ],
    }


def read(model: str, record: Record) -> ManetFit:
    data, names = read_attendance(record["data"]), entry(record, "coefficient_names", tuple)
    allocations = array(record["heir_probabilities"], "heir_probabilities", len(data.actors), None)
    n_clusters = allocations.shape[1].bit_length() - 1
    require(allocations.shape[1] == 2**n_clusters, "the heirs are not 2^K")

    draws, parameter = record["draws"], "coefficients" if names else "attendance"
    chains, kept, _ = array(draws["weights"], "weights", None, None, 2**n_clusters).shape
    array(draws[parameter], parameter, chains, kept, n_clusters, len(names or data.events))

    candidates = {entry(each, "n_clusters", int): each for each in record["candidates"]}
    require(n_clusters in candidates, "the chosen K is not among the candidates")
    for name, kind in _SETTINGS.items():
        entry(record["settings"], name, kind)
    return ManetFit(
        data=data,
        draws=draws,
        mean_allocations=allocations,
        dics={k: float(each["dic"]) for k, each in candidates.items()},
        dic_errors={k: float(each["dic_error"]) for k, each in candidates.items()},
        coefficient_names=names,
        settings=record["settings"],
    )
