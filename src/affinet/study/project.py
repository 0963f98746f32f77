"""The files that ship beside the library, and a user's study project made from them."""

import contextlib
import os
import re
from pathlib import Path

from affinet.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the checkout's files inside the package.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = str(SHIPPED / "workflow/Snakefile")
CONFIG = str(SHIPPED / "config/config.yaml")
JOB_PATH = _PACKAGE / "study/job_path"

_COPIED = [
    "config/config.yaml",
    "config/README.md",
    "docs/clusters.md",
    "docs/extending.md",
    "docs/tables-and-figures.md",
    "docs/workflow.md",
    "envs/affinet.yaml",
    "examples/README.md",
    "examples/*.R",
    "examples/*.py",
    "examples/*.yaml",
    "examples/*/*.csv",
    "profiles/*/*",
    "results/README.md",
]
_LINK = re.compile(r"\[([^\]]+)\]\(([^):#]+)(?:#[^)]*)?\)")


def create_project(folder: Path) -> list[Path]:
    """Write a project that runs the installed workflow, and return the paths of its files.

    The folder may exist. If any of the files does, or one cannot be written, it is left as it was.
    """
    sources = {folder / "Snakefile": SHIPPED / "workflow/template/Snakefile"} | {
        folder / source.relative_to(SHIPPED): source
        for pattern in _COPIED
        for source in sorted(SHIPPED.glob(pattern))
    }
    if taken := [path for path in sources if os.path.lexists(path)]:
        raise InputError(f"{taken[0]} already exists, so nothing was written. Name a new folder.")
    try:
        with contextlib.ExitStack() as undo:
            for path, source in sources.items():
                _write_new(path, _content(source, set(sources.values())), undo)
                if source.suffix == ".sh":
                    mode = path.stat().st_mode
                    path.chmod(mode | (mode & 0o444) >> 2)  # Whoever may read it may run it.
            undo.pop_all()
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    return list(sources)


def _content(source: Path, copied: set[Path]) -> bytes:
    """A file's bytes. A page's links to what the project lacks become plain text."""
    if source.suffix != ".md":
        return source.read_bytes()

    def kept(link: re.Match[str]) -> str:
        return link[0] if Path(os.path.normpath(source.parent / link[2])) in copied else link[1]

    return _LINK.sub(kept, source.read_text("utf-8")).encode()


def _write_new(path: Path, content: bytes, undo: contextlib.ExitStack) -> None:
    for parent in reversed(path.parents):
        if not parent.is_dir():
            parent.mkdir()
            undo.callback(parent.rmdir)
    with path.open("xb") as file:
        undo.callback(path.unlink)
        file.write(content)
