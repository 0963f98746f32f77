"""A small study's result files, made from outcomes that a test dictates."""

import csv

from affinet.study.design import Design
from affinet.study.scores import Outcome, outcome_writer
from affinet.study.stages import summarize

FIGURE = {"kind": "curves", "overlay": False, "log_x": False, "measures": [], "options": {}}
TABLE = {"columns": ["measure"], "paired": False, "percent": [], "caption": "", "wide": False}
NAMES = "performance", "replicates", "draws", "timings"


def scored(seconds=1.0, draws=None, warning="", converged=True, **measures):
    return Outcome(measures, draws or {}, "", seconds, warning=warning, converged=converged)


def failed():
    return Outcome({}, {}, "fit: ValueError: no luck", 1.0)


class ToyResults:
    """``outcomes(point, replicate)`` gives each method's outcome on one dataset."""

    def __init__(self, folder, outcomes, factors=None, replicates=12, comparisons=(), targets=None):
        self.folder, self.paths = folder, {name: folder / f"{name}.csv" for name in NAMES}
        design = {"study": "toy", "seed": 0, "factors": factors or {}, "replicates": replicates}
        self.design = Design(**design)
        keys = [*design["factors"], "replicate", "method"]
        tables = {name: [[*keys, "measure", "value"]] for name in ("replicates", "draws")}
        tables |= {"timings": [[*keys, "cpu_seconds"]], "failures": [["method", "error"]]}
        with outcome_writer(folder / "scores") as write:
            for point in map(self.design.point, range(self.design.n_points)):
                for replicate in range(replicates):
                    write(found := outcomes(point, replicate))
                    for method, outcome in found.items():
                        _add_rows(tables, [*point.values(), replicate, method], outcome)
        for name, rows in tables.items():
            with (folder / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        self.methods = list(found)
        self.job = {"design": design, "names": self.methods, "target_mcse": targets or {}}
        summarize.run(
            self.job | {"fit_behind": {m: m for m in found}, "comparisons": comparisons},
            scores=[folder / "scores"],
            **{
                n: folder / f"{n}.csv"
                for n in ("failures", "summary", "differences", "performance")
            },
        )


def _add_rows(tables, key, outcome):
    tables["timings"].append([*key, outcome.seconds])
    tables["replicates"] += [[*key, name, float(v)] for name, v in outcome.measures.items()]
    tables["draws"] += [[*key, name, v] for name, values in outcome.draws.items() for v in values]
    if outcome.error:
        tables["replicates"].append([*key, "failed", 1])
        tables["failures"].append([key[-1], outcome.error])
