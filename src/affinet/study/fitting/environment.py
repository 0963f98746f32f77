"""Where Snakemake built a method's conda environment, so that a replay can run in it."""

import os
from pathlib import Path

from affinet.errors import InputError
from affinet.io.atomic import atomic_path
from affinet.study.replicate import Method


def note_environment(folder: Path, method: Method) -> None:
    """For a fit job, which runs in that environment."""
    if method.conda and (prefix := os.environ.get("CONDA_PREFIX")):
        with atomic_path(_note(folder, method)) as draft:
            draft.write_text(prefix, encoding="utf-8")


def enter_environment(folder: Path, method: Method) -> None:
    """Have the workers that start from now on find their interpreter there."""
    if not method.conda:
        return
    note = _note(folder, method)
    prefix = note.read_text(encoding="utf-8") if note.exists() else ""
    if not (prefix and Path(prefix, "bin").is_dir()):
        raise InputError(
            f"{method.name} runs in the conda environment of {method.conda}, which is not here. "
            f"Delete {folder / 'batches'} and run the study with --sdm conda to build it"
        )
    os.environ["CONDA_PREFIX"] = prefix
    os.environ["PATH"] = os.pathsep.join([str(Path(prefix, "bin")), *os.get_exec_path()])


def _note(folder: Path, method: Method) -> Path:
    return folder / f".{method.name}.conda"
