"""A user's working directory, with the toy study, in which tests run the real workflow."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[2]
TABLES = "replicates", "summary", "differences", "failures", "seeds", "draws"
# Collecting garbage takes two fifths of a short run.
SNAKEMAKE = """
import atexit, gc
gc.disable()
atexit.register(gc.freeze)
from snakemake.cli import main
main()
"""

TOY = """
only: [toy]
methods:
  plain: {function: toy.held}
  noisy: {function: toy.average, options: {noise: 0.5}}
estimands:
  location: {function: toy.location, description: The mean.}
studies:
  toy:
    generator: {function: toy.normal}
    factors: {mean: [0, 0.5]}
    replicates: 12
    methods: [plain, noisy]
    estimands: [location]
    comparisons: [[noisy, plain]]
"""


class Project:
    def __init__(self, folder, config=TOY):
        self.folder, self.checkout, self.config = folder, ROOT, yaml.safe_load(config)
        shutil.copy(Path(__file__).with_name("toy.py"), folder)

    @property
    def study(self):
        return self.config["studies"]["toy"]

    def copy_to(self, folder):
        """The same project with its results, for a test that goes on to change it."""
        copy = Project(folder, yaml.safe_dump(self.config, sort_keys=False))
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return copy

    def start(self, *arguments):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        command = [sys.executable, "-c", SNAKEMAKE, "--configfile", "config.yaml", "--cores", "1"]
        return subprocess.Popen(
            [*command, "--snakefile", self.checkout / "Snakefile", *arguments],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True):
        return finish(self.start(*arguments), succeeds)

    def pending(self):
        """The rule and the wildcards of each job that a run would start."""
        jobs = re.split(r"^(?:local)?rule ", self.run("--dry-run"), flags=re.MULTILINE)[1:]
        return [
            {"rule": job.partition(":")[0], **dict(re.findall(r"(\w+)=([\w.]+)", job))}
            for job in jobs
        ]

    def table(self, name, study="toy"):
        return pd.read_csv(self.folder / "results" / study / f"{name}.csv")

    def tables(self, study="toy"):
        return {n: (self.folder / "results" / study / f"{n}.csv").read_bytes() for n in TABLES}

    def calls(self):
        """How many fits the toy methods have made."""
        return len((self.folder / "calls").read_text())

    def log(self):
        """What Snakemake said of each job in the last run."""
        return max(self.folder.glob(".snakemake/log/*")).read_text()

    def start_and_hold(self, *arguments):
        """A run that is stuck in the middle of a fit, and the cluster's id for that job."""
        (self.folder / "hold").touch()
        process, waiting = self.start(*arguments), self.folder / "waiting"
        while not (waiting.exists() and waiting.read_text()):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.1)
        return process, waiting.read_text()

    def release(self):
        (self.folder / "hold").unlink()


def finish(process, succeeds=True):
    output, _ = process.communicate(timeout=1200)
    assert (process.returncode == 0) == succeeds, output
    return output
