import functools
import re

from affinet.study.fitting.store import REFIT
from affinet.study.receipts import digest, receipt_digest

CLOCK = ".snakemake/affinet.clock"


def clock(name):
    """An input that outdates a rule's outputs if their receipt is not of its present job.

    Snakemake always compares times, whatever its rerun triggers, and needs no records for that.
    """

    @refusing
    def clock_for(wildcards):
        if not workflow.is_main_process:
            return ancient(CLOCK)
        now, made = wind_clock(), getattr(rules, name)
        present = [path for each in made.output if (path := path_of(each, **wildcards)).exists()]
        receipt = path_of(made.output.receipt, **wildcards)
        for path in present:
            if path.stat().st_mtime >= now:
                os.utime(path, (now - 1, now - 1))  # It came from a machine whose time is ahead.
        is_current = receipt_digest(receipt) == digest(made.params.job(wildcards))
        return ancient(CLOCK) if is_current or not present else CLOCK

    return clock_for


@functools.cache
def wind_clock():
    """Give it new content too, since Snakemake ignores a newer file that has the same."""
    path = results_folder().parent / CLOCK
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(os.urandom(8).hex())
    return path.stat().st_mtime


def pass_on_forcing(wildcards):
    """No input. Jobs inherit the variable, also on a cluster, and then pass over the store."""
    told = workflow.dag_settings
    forced = told.forceall or any(re.fullmatch(r"(\w+_)?fit", str(name)) for name in told.forcerun)
    if forced and workflow.is_main_process:
        os.environ[REFIT] = "1"
    return []


def summaries_made(names):
    """What each study's summary is made by: its job in this run, or else the one on its receipt."""
    return [
        (
            digest(PLAN.studies[name].summarize_job())
            if name in PLAN.studies
            else receipt_digest(path_of(rules.summarize.output.receipt, study=name))
        )
        for name in names
    ]
