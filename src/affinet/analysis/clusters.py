"""manet's overlapping clusters, from files."""

import warnings

import affinet
from affinet.analysis.clusters_command import Manet
from affinet.analysis.outcome import Outcome, Progress, note_counts, note_lookalikes
from affinet.data.settings import AttendanceReading
from affinet.errors import ConvergenceWarning
from affinet.io.files import read_attendance
from affinet.io.tables import Note
from affinet.manet.settings import ManetSettings

# About as many as a spreadsheet opens.
_MOST_IMPUTED = 1_000_000


def analyse_attendance(
    options: Manet, note: Note, threads: int | None, progress: Progress | None
) -> Outcome:
    """Read, fit and tabulate."""
    data = read_attendance(options.attendance, **options.keywords(AttendanceReading), note=note)
    attended = data.values == 1
    counts = {
        "actors": len(data.actors),
        "events": len(data.events),
        "attendances": int(attended.sum()),
        "unobserved_cells": int((data.values < 0).sum()),
        "isolated_actors": int((~attended.any(axis=1)).sum()),
        "empty_events": int((~attended.any(axis=0)).sum()),
    }
    note_counts(counts, note)
    note_lookalikes(data.actors, "the actors", note)
    note_lookalikes(data.events, "the events", note)

    fitting = options.keywords(ManetSettings)
    fit = affinet.fit_manet(data, **fitting, seed=options.seed, threads=threads, progress=progress)
    # The fit itself warns only at the cap, since it diagnoses a run of a given length on demand.
    if fit.warning and not fit.run["capped"]:
        warnings.warn(fit.warning, ConvergenceWarning, stacklevel=2)
    check = fit.check()
    tables = fit.tables() | {"check": check.table.reset_index()}
    if check.misfits:
        note(f"Data simulated from the fit differ in: {'; '.join(check.misfits)}. See check.csv.")
    if counts["unobserved_cells"] > _MOST_IMPUTED:
        note(
            f"imputed.csv would pass {_MOST_IMPUTED:,} rows, so it is left out. Use fit.imputed()."
        )
    elif counts["unobserved_cells"]:
        tables["imputed"] = fit.imputed()
    results = {
        "n_clusters": fit.n_clusters,
        "combine": fit.combine,
        "edge_of_range": fit.edge_of_range,
        "dic": fit.dic,
        "dic_by_clusters": fit.dic_by_clusters.to_dict(),
        "converged": fit.converged,
        "run": fit.run,
        "rival_modes": len(fit.rivals),
        "misfits": check.misfits,
        "heir_sizes": tables["memberships"]["clusters"].value_counts().to_dict(),
    }
    settings = dict(fit.settings)
    settings["clusters"] = settings.pop("n_clusters")
    return Outcome(fit, tables, counts, settings, results, {"check": check})
