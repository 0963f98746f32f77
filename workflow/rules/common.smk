import json
import os
import shlex
import sys
from pathlib import Path

from filelock import FileLock, Timeout
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import validate

# The library that ships beside this workflow, then the user's own methods.
IMPORT_PATHS = [str(Path(str(workflow.current_basedir)).resolve().parents[1] / "src"), os.getcwd()]
sys.path[:0] = IMPORT_PATHS

from affinet.errors import InputError
from affinet.study.checks import check_plan
from affinet.study.plan import Plan

ENVIRONMENT = "../../envs/affinet.yaml"
REPRODUCTIONS = {"default": "reproduction", "extended": "reproduction_extended"}


def checked_plan():
    """The plan, or else one line that names the wrong key."""
    try:
        validate(config, "../schemas/config.schema.yaml")
    except WorkflowError as error:
        cause = error.__context__
        key = ".".join(map(str, cause.absolute_path)) or "top level"
        sys.exit(f"Error in the config: {key}: {cause.message}")
    plan = Plan(config)
    try:
        if workflow.is_main_process:
            check_plan(plan)
    except InputError as error:
        sys.exit(f"Error in the config: {error}")
    return plan


PLAN = checked_plan()
LOCK = FileLock(".snakemake/affinet.lock", timeout=0)


wildcard_constraints:
    study="|".join(PLAN.studies) or "none",
    analysis=r"[\w-]+",
    method=r"\w+",
    batch=r"\d+",
    module=r"[\w.]+",


def claim_working_directory():
    """Stand in for Snakemake's lock, which outlives a killed run and then blocks the next."""
    try:
        LOCK.acquire()
    except Timeout:
        raise WorkflowError("Another run is using this directory. Wait for it to end.") from None


def stage(wildcards, threads):
    """The command that runs a stage.

    Taking ``threads`` tells Snakemake not to track it, so a moved checkout reruns nothing.
    """
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    python = "python" if in_conda else shlex.quote(sys.executable)
    paths = shlex.quote(os.pathsep.join(IMPORT_PATHS))
    return f"PYTHONPATH={paths}${{PYTHONPATH:+:$PYTHONPATH}} {python} -m affinet.study"


def study(wildcards):
    return PLAN.studies[wildcards.study]


def method_settings(wildcards):
    return config["methods"][wildcards.method]


def growing(amount):
    """A resource that doubles with each retry. ``amount`` may be a function of the wildcards."""
    return lambda wildcards, attempt: 2 ** (attempt - 1) * (
        amount(wildcards) if callable(amount) else amount
    )


def all_scores(wildcards):
    batches = range(len(study(wildcards).batches))
    return expand(rules.score.output, study=wildcards.study, batch=batches)


def results_of(target):
    studies = PLAN.of_target(target)
    drawn = [study.name for study in studies if study.figures]
    compared = [REPRODUCTIONS[target]] if PLAN.with_published(target) else []
    tables = [*rules.collect.output, *rules.summarize.output, *rules.tabulate.output]
    return [
        *expand(tables, study=[study.name for study in studies]),
        *expand(rules.plot.output, study=drawn),
        *expand(rules.reproduce.output, reproduction=compared),
    ]


def target_of(wildcards):
    return next(key for key, name in REPRODUCTIONS.items() if name == wildcards.reproduction)
