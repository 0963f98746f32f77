"""What a study's tables were computed with."""

import json
import platform
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

import affinet
from affinet.io.atomic import atomic_path

FORMAT = 1


def write_provenance(path: Path, study: dict[str, Any]) -> None:
    """Record the study's settings, beside the software that is running now."""
    record = {
        "format": FORMAT,
        "affinet": affinet.__version__,
        **_commit(Path(affinet.__file__).parent),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "seeds": {"master": study["design"]["seed"], "derived": "seeds.csv"},
        "config": study,
        "versions": dict(sorted((one.name, one.version) for one in metadata.distributions())),
    }
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def read_study(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))["config"]


def _commit(package: Path) -> dict[str, Any]:
    """The commit that the package is checked out from. An installed copy has none."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(package), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        git("ls-files", "--error-unmatch", "__init__.py")
        changes = git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
        return {"commit": git("rev-parse", "HEAD"), "uncommitted_changes": bool(changes)}
    except (OSError, subprocess.CalledProcessError):
        return {"commit": None, "uncommitted_changes": None}
