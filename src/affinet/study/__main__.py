"""One workflow job: ``python -m affinet.study STAGE JOB --name PATH ...``.

JOB is JSON. The options are the keyword-only arguments of the stage's ``run``, and
``--receipt``, where the job records that it is done.
"""

import argparse
import faulthandler
import gc
import importlib
import inspect
import json
import sys
from pathlib import Path

from affinet.errors import InputError
from affinet.study.receipts import write_receipt


def main(stage: str, job: str, *options: str) -> None:
    faulthandler.enable()
    # Imports make many objects and no garbage, so collecting less often shortens start-up.
    gc.set_threshold(50_000)
    run = importlib.import_module(f"affinet.study.stages.{stage}").run
    parser = argparse.ArgumentParser(f"python -m affinet.study {stage}")
    parser.add_argument("--receipt", type=Path)
    for name, parameter in inspect.signature(run).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY:
            several = parameter.annotation == list[Path]
            kind = Path if several else parameter.annotation
            parser.add_argument(f"--{name}", type=kind, nargs="*" if several else None)
    arguments = vars(parser.parse_args(options))
    receipt = arguments.pop("receipt")
    try:
        notes = run(json.loads(job), **arguments)
    except InputError as error:
        sys.exit(f"Error: {error}")
    if receipt:
        write_receipt(receipt, job, notes)
    gc.freeze()  # Or leaving would walk through all of them once more.


if __name__ == "__main__":
    main(*sys.argv[1:])
