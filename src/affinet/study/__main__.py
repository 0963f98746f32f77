"""One workflow job: ``python -m affinet.study STAGE JOB --name PATH ...``.

JOB is JSON. The options are the keyword-only arguments of the stage's ``run``.
"""

import argparse
import gc
import importlib
import inspect
import json
import sys
from pathlib import Path

from affinet.errors import InputError


def main(stage: str, job: str, *options: str) -> None:
    # Imports make many objects and no garbage, so collecting less often shortens start-up.
    gc.set_threshold(50_000)
    run = importlib.import_module(f"affinet.study.stages.{stage}").run
    parser = argparse.ArgumentParser(f"python -m affinet.study {stage}")
    for name, parameter in inspect.signature(run).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY:
            several = parameter.annotation == list[Path]
            parser.add_argument(f"--{name}", type=Path, nargs="*" if several else None)
    try:
        run(json.loads(job), **vars(parser.parse_args(options)))
    except InputError as error:
        sys.exit(f"Error: {error}")
    gc.freeze()  # Or leaving would walk through all of them once more.


if __name__ == "__main__":
    main(*sys.argv[1:])
