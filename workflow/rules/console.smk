import logging
import time

from affinet.study.closing import closing_summary


class Brief(logging.Filter):
    """Leaves what Snakemake says of each job, and its long command, to the log file."""

    OF_EACH_JOB = "job_info", "group_info", "job_started", "job_finished"
    CHATTER = (
        "Select jobs",
        "Touching output",
        "Activating conda",
        "Removing temporary",
        "RuleException:\nCalledProcessError",
    )
    SECONDS = 60

    def __init__(self, console):
        self.console, self.tenths, self.shown = console, 0, time.monotonic()

    def filter(self, record):
        event = getattr(record, "event", None)
        if event == "job_error" and getattr(record, "shellcmd", None):
            self.console.handle(logging.makeLogRecord(vars(record) | {"shellcmd": None}))
            return False
        if event != "progress":
            return not (event in self.OF_EACH_JOB or str(record.msg).startswith(self.CHATTER))
        tenths = 10 * record.done // record.total
        if tenths == self.tenths and time.monotonic() - self.shown < self.SECONDS:
            return False
        self.tenths, self.shown = tenths, time.monotonic()
        return True


def quieten():
    """Unless the run is ``--verbose``. A dry run never gets here, and lists its jobs."""
    for handler in logger.handlers:
        if getattr(handler, "stream", None) in (sys.stdout, sys.stderr):
            if not logger.isEnabledFor(logging.DEBUG):
                handler.addFilter(Brief(handler))


def left_out(study):
    return [
        f"{study.name} leaves out {method}. Not installed: {', '.join(missing)}."
        for method, missing in study.skipped.items()
    ]


def say_how_it_went():
    """Only of the studies whose tables are current."""
    studies = [
        study
        for study in PLAN.studies.values()
        if (found := receipt_digest(path_of(rules.summarize.output.receipt, study=study.name)))
        and found == digest(study.summarize_job())
    ]
    tables = [
        path_of(rules.reproduce.output.table, reproduction=name)
        for target, name in REPRODUCTIONS.items()
        if PLAN.of_target(target) and set(PLAN.of_target(target)) <= set(studies)
    ]
    summary = closing_summary([results_folder() / study.name for study in studies], tables)
    notes = [line for study in studies for line in left_out(study)]
    logger.info("\n".join(["", summary, *notes]))
