import json
import os
import shlex
import sys
from pathlib import Path

from filelock import FileLock, Timeout
from snakemake.io import IOFile
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import validate

# The user's own methods, and before them a checkout's library. A wheel or a URL has no src/.
sys.path.insert(0, os.getcwd())
SOURCE = Path(str(workflow.current_basedir), "../../src")
if (SOURCE / "affinet").is_dir():
    sys.path.insert(0, str(SOURCE.resolve()))

from affinet.errors import InputError
from affinet.study.checks import check_plan
from affinet.study.plan import Plan
from affinet.study.project import JOB_PATH
from affinet.study.provenance import read_study

ENVIRONMENT = f"{PROJECT or '../..'}/envs/affinet.yaml"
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
    paths = shlex.quote(os.pathsep.join([str(JOB_PATH), os.getcwd()]))
    return f"PYTHONPATH={paths}${{PYTHONPATH:+:$PYTHONPATH}} {python} -P -m affinet.study"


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


def path_of(output, **wildcards):
    """Where a rule's output is, under any prefix that an importing workflow gave."""
    return Path(expand(output, **wildcards)[0])


def checked_scores(wildcards):
    """The scores, unless they are outdated and Snakemake has lost the record that would say so."""
    provenance = path_of(rules.collect.output.provenance, study=wildcards.study)
    first = path_of(rules.simulate.output.data, study=wildcards.study, batch=0)
    # A later rule can have a record although the datasets behind it have none.
    witness = first if first.exists() else provenance
    if (
        workflow.is_main_process
        and not workflow.dag_settings.forceall
        and provenance.exists()
        and not workflow.persistence.metadata(IOFile(str(witness)))
        and read_study(provenance) != json.loads(study(wildcards).collect_job())
    ):
        sys.exit(
            f"Error: {provenance.parent} was made with other settings or source, and .snakemake "
            "has no record of it. Use that run's settings, move the folder, or add --forceall."
        )
    return all_scores(wildcards)


def views(wildcards):
    """What shows a study's tables, and must not outlive them if a later job fails."""
    outputs = rules.plot.output[0], *rules.tabulate.output
    return [str(path_of(output, study=wildcards.study)) for output in outputs]


def analysis_files(wildcards):
    """Snakemake puts a module's prefix before relative inputs, but these are the user's files."""
    files = PLAN.analysis_files(wildcards.analysis)
    has_prefix = not rules.analyse.output[0].startswith("results/analyses/")
    return list(map(os.path.abspath, files)) if has_prefix else files


def published(target):
    """By study. One that ``only`` leaves out keeps its rows."""
    return PLAN.published(
        target, lambda name: path_of(rules.summarize.output.summary, study=name).exists()
    )


def results_of(target):
    studies = PLAN.of_target(target)
    drawn = [study.name for study in studies if study.figures]
    table = path_of(rules.reproduce.output.table, reproduction=REPRODUCTIONS[target])
    compared = [REPRODUCTIONS[target]] if studies and (published(target) or table.exists()) else []
    tables = [*rules.collect.output, *rules.summarize.output, *rules.tabulate.output]
    return [
        *expand(tables, study=[study.name for study in studies]),
        *expand(rules.plot.output, study=drawn),
        *expand(rules.reproduce.output, reproduction=compared),
    ]


def target_of(wildcards):
    return next(key for key, name in REPRODUCTIONS.items() if name == wildcards.reproduction)
