"""From a config to the settings of each job.

Snakemake reruns a job when its settings change. So each has all that its outputs depend on,
a hash of the source included, and nothing more.
"""

import importlib
import json
import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from affinet.analysis.options import input_files
from affinet.study.design import Design
from affinet.study.functions import module_of
from affinet.study.replicate import Method
from affinet.study.sources import Sources

# A job's limit is this many times its expected duration, plus minutes to start and compile.
SLACK, START_MINUTES = 5, 10


class Plan:
    """The studies and analyses of a config that has passed the schema."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.sources = Sources()
        self.studies = {name: Study(name, self) for name in self._chosen("studies")}
        self.analyses = {name: config["analyses"][name] for name in self._chosen("analyses")}

    def job(self, stage: str, *functions: str, **settings: Any) -> str:
        """A stage's settings as JSON, with a hash of its source and of the functions it calls."""
        modules = f"affinet.study.stages.{stage}", *map(module_of, functions)
        job = json.dumps(settings | {"source": self.sources.digest(*modules)})
        # The report copies this into a script, which a label's "</script>" would end.
        return job.replace("<", "\\u003c")

    def analysis_files(self, name: str) -> list[str]:
        return input_files(self.analyses[name])

    def of_target(self, target: str) -> list["Study"]:
        return [study for study in self.studies.values() if study.settings["target"] == target]

    def published(self, target: str, has_results: Callable[[str], bool]) -> dict[str, Any]:
        """The published numbers of the studies that this run makes, or that an earlier one did."""
        studies = [
            self.studies.get(name) or Study(name, self)
            for name, settings in self.config["studies"].items()
            if settings["target"] == target and (name in self.studies or has_results(name))
        ]
        return {study.name: study.published for study in studies if study.published}

    def _chosen(self, section: str) -> list[str]:
        return [name for name in self.config[section] if name in self.config.get("only", [name])]


class Study:
    """One study's batches and jobs."""

    def __init__(self, name: str, plan: Plan) -> None:
        self.name, self._plan, self._config = name, plan, plan.config
        self.settings = settings = plan.config["studies"][name]
        # The schema takes 1e3 for a whole number, and Python does not.
        replicates, size = (
            int(plan.config.get(key, settings[key])) for key in ("replicates", "batch_size")
        )
        self.design = Design(name, int(plan.config["seed"]), settings["factors"], replicates)
        self.batches = self.design.batches(size)

    @cached_property
    def methods(self) -> dict[str, Method]:
        return {
            name: Method(name, **_without(self._config["methods"][name], "seconds", "mem_mb"))
            for name in self.settings["methods"]
        }

    @cached_property
    def fit_behind(self) -> dict[str, str]:
        """For each method name in the tables, the method whose fit it reports."""
        return {name: method.name for method in self.methods.values() for name in method.names}

    @cached_property
    def estimands(self) -> list[str]:
        return [self._config["estimands"][name]["function"] for name in self.settings["estimands"]]

    # A method can be taken out of a study without editing all that mentions it.

    @cached_property
    def comparisons(self) -> list[list[str]]:
        return [pair for pair in self.settings["comparisons"] if self._present(pair) == pair]

    @cached_property
    def published(self) -> list[dict[str, Any]]:
        entries = self._narrowed(dict(enumerate(self.settings["published"]))).values()
        # The source is taken to have had the study's own replicates, whatever this run has.
        usual = {"replicates": self.settings["replicates"]}
        return [usual | e for e in entries if e.get("baseline") in [None, *self.fit_behind]]

    @cached_property
    def figures(self) -> dict[str, dict[str, Any]]:
        figures = self._narrowed(self.settings["figures"])
        return {name: _without(figure, "caption") for name, figure in figures.items()}

    def _narrowed(self, entries: dict[Any, dict[str, Any]]) -> dict[Any, dict[str, Any]]:
        return {
            key: entry | {"methods": methods}
            for key, entry in entries.items()
            if (methods := self._present(entry.get("methods", self.fit_behind)))
        }

    def _present(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.fit_behind]

    def simulate_job(self, batch: int) -> str:
        generator = self.settings["generator"]
        return self._plan.job(
            "simulate",
            generator["function"],
            design=vars(self.design),
            generator=generator,
            cases=self.batches[batch],
        )

    def fit_job(self, name: str) -> str:
        return self._plan.job("fit", self.methods[name].function, method=vars(self.methods[name]))

    def score_job(self, batch: int) -> str:
        return self._plan.job(
            "score",
            *self.estimands,
            methods=list(map(vars, self.methods.values())),
            estimands=self.estimands,
            cases=self.batches[batch],
            replicates=self.design.replicates,
        )

    def collect_job(self) -> str:
        return self._plan.job(
            "collect",
            self.settings["generator"]["function"],
            *(method.function for method in self.methods.values()),
            *self.estimands,
            design=vars(self.design),
            generator=self.settings["generator"],
            methods=list(map(vars, self.methods.values())),
            fit_behind=self.fit_behind,
            estimands=self.estimands,
            comparisons=self.comparisons,
        )

    def summarize_job(self) -> str:
        return self._plan.job(
            "summarize",
            design=vars(self.design),
            fit_behind=self.fit_behind,
            comparisons=self.comparisons,
            target_mcse=self.settings["target_mcse"],
        )

    def tabulate_job(self) -> str:
        described = self._config["estimands"]
        return self._plan.job(
            "tabulate",
            design=vars(self.design),
            aim=self.settings["aim"],
            estimands=[described[name]["description"] for name in self.settings["estimands"]],
            names=list(self.fit_behind),
            tables=self._narrowed(self.settings["tables"]),
            target_mcse=self.settings["target_mcse"],
            labels=self._config["labels"],
        )

    def plot_job(self) -> str:
        return self._plan.job(
            "plot",
            *(figure["function"] for figure in self.figures.values() if "function" in figure),
            design=vars(self.design),
            names=list(self.fit_behind),
            figures=self.figures,
            published=self.published,
            labels=self._config["labels"],
        )

    def compiled(self, name: str) -> list[str]:
        """The ``module-hash`` to compile before a method's fits, if its module has a warm-up."""
        module = module_of(self.methods[name].function)
        has_warm_up = hasattr(importlib.import_module(module), "warm_up")
        return [f"{module}-{self._plan.sources.digest(module)}"] if has_warm_up else []

    def minutes(self, seconds_each: float, whole_study: bool = False) -> int:
        """The time limit for a job that spends so long on each dataset of a batch."""
        cases = math.ceil(self.design.n_cases / (1 if whole_study else len(self.batches)))
        return START_MINUTES + math.ceil(SLACK * cases * seconds_each / 60)


def _without(settings: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}
