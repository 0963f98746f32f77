import json
import os
import shlex
import sys
from pathlib import Path

from filelock import FileLock, Timeout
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
from affinet.study.project import JOB_PATH, SHIPPED
from affinet.study.receipts import LOCK

ENVIRONMENT = f"{PROJECT or '../..'}/envs/affinet.yaml"
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
REPRODUCTIONS = {
    "default": "reproduction",
    "extended": "reproduction_extended",
    "peers": "reproduction_peers",
}


def refusing(function):
    """End the run with one line if the function finds the config wrong."""

    def checked(*wildcards):
        try:
            return function(*wildcards)
        except InputError as error:
            sys.exit(f"Error in the config: {error}")

    return checked


@refusing
def checked_plan():
    try:
        validate(config, "../schemas/config.schema.yaml")
    except WorkflowError as error:
        cause = error.__context__
        key = ".".join(map(str, cause.absolute_path)) or "top level"
        sys.exit(f"Error in the config: {key}: {cause.message}")
    packages = Path(PROJECT or SHIPPED, "envs/affinet.yaml")
    plan = Plan(config, packages.read_text("utf-8") if IN_CONDA else "")
    if workflow.is_main_process:
        check_plan(plan)
    return plan


PLAN = checked_plan()
CLAIM = FileLock(LOCK, timeout=0)


wildcard_constraints:
    study="|".join(PLAN.studies) or "none",
    analysis=r"[\w-]+",
    method=r"\w+",
    batch=r"\d+",
    module=r"[\w.]+",


def claim_working_directory():
    """Stand in for Snakemake's lock, which outlives a killed run and then blocks the next."""
    try:
        CLAIM.acquire()
    except Timeout:
        raise WorkflowError("Another run is using this directory. Wait for it to end.") from None


def stage(wildcards, threads):
    """The command that runs a stage.

    Taking ``threads`` tells Snakemake not to track it, so a moved checkout reruns nothing.
    """
    # A script's own environment may have no Python, or none that can run affinet.
    ours = IN_CONDA and not ("method" in wildcards.keys() and "conda" in method_settings(wildcards))
    python = "python" if ours else shlex.quote(sys.executable)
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


def method_environment(wildcards):
    own = method_settings(wildcards).get("conda")
    return os.path.abspath(own) if own else ENVIRONMENT


def of_each_method(output):
    return refusing(lambda wildcards: expand(output, method=study(wildcards).methods, **wildcards))


def of_each_batch(output):
    return lambda wildcards: expand(output, batch=range(len(study(wildcards).batches)), **wildcards)


def path_of(output, **wildcards):
    """Where a rule's output is, under any prefix that an importing workflow gave."""
    return Path(expand(output, **wildcards)[0])


def results_folder():
    return path_of(rules.prepare.output.receipt, study="any").parents[2]


def study_folder(wildcards):
    return str(results_folder() / wildcards.study)


def views(wildcards):
    """What shows a study's tables, and must not outlive them if a later job fails."""
    outputs = *rules.plot.output, *rules.tabulate.output
    return [str(path_of(output, study=wildcards.study)) for output in outputs]


def analysis_files(wildcards):
    """Snakemake puts a module's prefix before relative inputs, but these are the user's files."""
    files = PLAN.analysis_files(wildcards.analysis)
    return files if results_folder() == Path("results") else list(map(os.path.abspath, files))


def earlier_analysis(wildcards):
    folder, receipt = (path_of(output, **wildcards) for output in rules.place_analysis.output)
    return ["--replaces", str(folder), "--made", str(receipt)]


def published(target):
    """By study. One that ``only`` leaves out keeps its rows."""
    return PLAN.published(
        target, lambda name: path_of(rules.summarize.output.summary, study=name).exists()
    )


@refusing
def results_of(target):
    studies = PLAN.of_target(target)
    for line in (line for study in studies for line in left_out(study)):
        logger.warning(line)
    # A study that no longer has figures must lose its old ones.
    drawn = [
        study.name
        for study in studies
        if study.figures or path_of(rules.plot.output.figures, study=study.name).exists()
    ]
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
