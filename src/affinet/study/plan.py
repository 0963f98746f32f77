"""From a config to the settings of each job.

A job is rerun when its settings differ from those on its receipt. So each has all that its
outputs depend on, and nothing more: ``source`` hashes its code and its libraries' versions, and
``after`` the settings of the jobs before it.
"""

import importlib
import json
import math
import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import cache, cached_property
from typing import Any

from affinet.analysis.options import input_files
from affinet.errors import InputError
from affinet.study.design import Design
from affinet.study.exhibit import narrowed
from affinet.study.fitting.guest.libraries import versions
from affinet.study.fitting.software import FitInputs, file_digests, fit_inputs, not_installed
from affinet.study.functions import module_of, with_colon
from affinet.study.receipts import digest
from affinet.study.replicate import Method
from affinet.study.sources import Sources

# A job's limit is this many times its expected duration, plus minutes to start and compile.
SLACK, START_MINUTES = 5, 10


class Plan:
    """The studies and analyses of a config that has passed the schema."""

    def __init__(self, config: dict[str, Any], environment: str = "") -> None:
        """``environment`` describes the conda environment of the jobs, if they have one."""
        self.config, self.environment = config, environment
        self.sources = Sources()
        self.software = cache(self._software)
        self.analyses = {name: config["analyses"][name] for name in self._chosen("analyses")}
        # Naming an analysis must not start a long study that happens to share its name.
        meant = self.analyses if "only" in config else {}
        self.studies = {
            name: Study(name, self)
            for name in self._chosen("studies")
            if name not in meant or config["studies"][name]["target"] == "default"
        }

    def job(self, stage: str, *functions: str, **settings: Any) -> str:
        """A stage's settings as JSON, with a hash of its source and of the functions it calls."""
        source, libraries = self.software(
            f"affinet.study.stages.{stage}", *map(with_colon, functions)
        )
        job = json.dumps({"libraries": libraries, **settings, "source": source})
        # The report copies this into a script, which a label's "</script>" would end.
        return job.replace("<", "\\u003c")

    def _software(self, *names: str) -> tuple[str, list[str]]:
        """A hash of what modules or functions run on, and the libraries that they import."""
        code = self.sources.code(*names)
        return digest(code.digest, versions(code.libraries), self.environment), code.libraries

    def analysis_files(self, name: str) -> list[str]:
        return input_files(self.analyses[name])

    def analyse_job(self, name: str) -> str:
        # By content, since a file may be replaced by an older one. The job reports absent ones.
        files = file_digests(filter(os.path.isfile, self.analysis_files(name)))
        return self.job("analyse", options=self.analyses[name], files=files)

    def of_target(self, target: str) -> list["Study"]:
        return [study for study in self.studies.values() if study.settings["target"] == target]

    def published(self, target: str, has_results: Callable[[str], bool]) -> dict[str, Any]:
        """The published numbers of the studies that this run makes, or that an earlier one did."""
        studies = [
            self.study(name)
            for name, settings in self.config["studies"].items()
            if settings["target"] == target and (name in self.studies or has_results(name))
        ]
        return {study.name: study.published for study in studies if study.published}

    def study(self, name: str) -> "Study":
        """Any study of the config, whether or not this run makes it."""
        return self.studies.get(name) or Study(name, self)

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
        seed, factors = int(plan.config["seed"]), settings["factors"]
        self.design = Design(name, seed, factors, replicates, settings["method_factors"])
        self.batches = self.design.batches(size)

    @cached_property
    def listed_methods(self) -> list[Method]:
        keys = {field.name for field in fields(Method)}
        return [
            Method(name, **{k: v for k, v in self._config["methods"][name].items() if k in keys})
            for name in self.settings["methods"]
        ]

    @cached_property
    def skipped(self) -> dict[str, list[str]]:
        """The methods that are left out, each with what it needs that is not installed."""
        return {m.name: missing for m in self.listed_methods if (missing := not_installed(m))}

    @cached_property
    def methods(self) -> dict[str, Method]:
        if len(self.skipped) == len(self.listed_methods):
            raise InputError(f"studies.{self.name}.methods: none of them is installed.")
        return {m.name: m for m in self.listed_methods if m.name not in self.skipped}

    @cached_property
    def fit_behind(self) -> dict[str, str]:
        """For each method name in the tables, the method whose fit it reports."""
        return {name: method.name for method in self.methods.values() for name in method.names}

    @property
    def reported_design(self) -> Design:
        return self.design.as_reported(self.fit_behind)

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
        return narrowed(entries, list(self.fit_behind), self.design.factors, self.comparisons)

    def _present(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.fit_behind]

    def simulate_job(self, batch: int) -> str:
        generator = self.settings["generator"]
        return self._plan.job(
            "simulate",
            generator["function"],
            design=vars(self.design),
            generator=generator,
            files=self._generator_files,
            cases=self.batches[batch],
        )

    def fit_job(self, name: str, batch: int) -> str:
        after = digest(self.simulate_job(batch))
        mem_mb = self._config["methods"][name]["mem_mb"]
        return self._plan.job("fit", **self._inputs[name].settings, mem_mb=mem_mb, after=after)

    def fit_context(self, name: str) -> str:
        """What a fit job is told beside its settings, and is not rerun for."""
        context = {"study": self._replay_settings, "times": self._inputs[name].times}
        return json.dumps(context).replace("<", "\\u003c")

    def score_job(self, batch: int) -> str:
        return self._plan.job(
            "score",
            *self.estimands,
            methods=list(map(vars, self.methods.values())),
            estimands=self.estimands,
            cases=self.batches[batch],
            replicates=self.design.replicates,
            variants=self.design.n_variants,
            after=digest([self.fit_job(name, batch) for name in self.methods]),
        )

    def collect_job(self) -> str:
        return self._collect_job

    @cached_property
    def _replay_settings(self) -> dict[str, Any]:
        return {
            "design": vars(self.design),
            "generator": self.settings["generator"],
            "methods": list(map(vars, self.methods.values())),
            "fit_behind": self.fit_behind,
            "estimands": self.estimands,
        }

    @cached_property
    def _collect_job(self) -> str:
        return self._plan.job(
            "collect",
            **self._replay_settings,
            not_installed=self.skipped,
            comparisons=self.comparisons,
            batches=len(self.batches),
            # The other batches differ from the first only in their cases.
            after=digest(self.score_job(0)),
        )

    @cached_property
    def _generator_files(self) -> list[str]:
        return file_digests(self.settings["generator"].get("depends_on", []))

    @cached_property
    def _inputs(self) -> dict[str, FitInputs]:
        plan, methods = self._plan, self.methods
        for name, method in methods.items():
            if method.conda and not plan.environment:
                raise InputError(f"methods.{name}.conda needs the run to have --sdm conda.")
        return {name: fit_inputs(methods[name], self.design, plan.sources) for name in methods}

    def summarize_job(self) -> str:
        return self._plan.job(
            "summarize",
            design=vars(self.design),
            fit_behind=self.fit_behind,
            comparisons=self.comparisons,
            oracles=[name for name, method in self.methods.items() if method.sees_truth],
            after=digest(self.collect_job()),
            target_mcse=self.settings["target_mcse"],
        )

    def tabulate_job(self) -> str:
        described = self._config["estimands"]
        return self._plan.job(
            "tabulate",
            design=vars(self.reported_design),
            aim=self.settings["aim"],
            estimands=[described[name]["description"] for name in self.settings["estimands"]],
            names=list(self.fit_behind),
            tables=self._narrowed(self.settings["tables"]),
            target_mcse=self.settings["target_mcse"],
            labels=self._config["labels"],
            after=digest(self.summarize_job()),
        )

    def plot_job(self) -> str:
        return self._plan.job(
            "plot",
            *(figure["function"] for figure in self.figures.values() if "function" in figure),
            design=vars(self.reported_design),
            names=list(self.fit_behind),
            figures=self.figures,
            published=self.published,
            labels=self._config["labels"],
            after=digest(self.summarize_job()),
        )

    def compiled(self, name: str) -> list[str]:
        """The ``module-hash`` to compile before a method's fits, if its module has a warm-up."""
        module = module_of(self.methods[name].function)
        if not (module and hasattr(importlib.import_module(module), "warm_up")):
            return []
        return [f"{module}-{self._plan.software(f'{module}:warm_up')[0]}"]

    def fit_minutes(self, name: str) -> int:
        """With room for one timeout. A job that needs more is retried, and goes on where it was."""
        variants = {str(variant["levels"]) for variant in self._inputs[name].settings["variants"]}
        seconds = self._config["methods"][name]["seconds"] * len(variants) / self.design.n_variants
        return self.minutes(seconds) + math.ceil((self.methods[name].timeout or 0) / 60)

    def minutes(self, seconds_each: float, whole_study: bool = False) -> int:
        """The time limit for a job that spends so long on each dataset of a batch."""
        cases = math.ceil(self.design.n_cases / (1 if whole_study else len(self.batches)))
        return START_MINUTES + math.ceil(SLACK * cases * seconds_each / 60)


def _without(settings: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}
