"""What a study's tables were computed with, as recorded by the jobs that computed them."""

import json
import platform
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import affinet
from affinet.io.atomic import atomic_path
from affinet.study.fitting.guest.libraries import versions
from affinet.study.receipts import digest

FORMAT = 2


def software(libraries: dict[str, str]) -> dict[str, Any]:
    """What is running now. ``project`` is the repository that the workflow runs in."""
    return {
        "affinet": affinet.__version__,
        **_commit(Path(affinet.__file__).parent, "__init__.py"),
        "project": _commit(Path.cwd()),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "versions": libraries,
    }


def software_id(running: dict[str, Any]) -> str:
    """It starts with a letter, or a spreadsheet would take some for numbers."""
    return f"s{digest(running)[:10]}"


def stage_notes(stage: str, modules: list[str]) -> dict[str, Any]:
    """A job's software, for its receipt. Its libraries need not be those that the plan saw."""
    running = software(versions(modules))
    return {f"{stage}/{software_id(running)}": running}


def write_provenance(
    path: Path, study: dict[str, Any], notes: dict[str, Any], fits: dict[str, Counter[str]]
) -> None:
    """``notes`` has the software by ``stage/id``, and ``fits`` each method's count of each id."""
    stages: dict[str, list[str]] = {"simulate": [], "fit": [], "score": []}
    known = {}
    for key in sorted(notes):
        stage, _, name = key.partition("/")
        stages[stage].append(name)
        known[name] = notes[key]
    scripts = {method["name"] for method in study["methods"] if method["script"]}
    ours = [name for m in fits if study["fit_behind"][m] not in scripts for name in fits[m]]
    used = {name for counts in fits.values() for name in counts}
    libraries = {
        library: version
        for name in [*stages["score"], *stages["simulate"], *sorted(ours)]
        for library, version in known[name]["versions"].items()
    }
    record = {
        "format": FORMAT,
        **software(dict(sorted(libraries.items()))),
        "seeds": {"master": study["design"]["seed"], "derived": "seeds.csv"},
        "config": study,
        "datasets": stages["simulate"],
        "fits": fits,
        "scores": stages["score"],
        "software": {
            name: known[name] for name in sorted(known.keys() - set(stages["fit"]) | used)
        },
    }
    _write_json(path, record)
    write_study(path.parent, study)


def write_study(folder: Path, study: dict[str, Any]) -> None:
    """Each fit job does this first, so that a fit can be replayed if the run never finishes."""
    _write_json(folder / "study.json", {"config": study})


def _write_json(path: Path, record: dict[str, Any]) -> None:
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def read_study(path: Path) -> dict[str, Any]:
    """The settings in a study.json or a provenance.json."""
    return json.loads(path.read_text(encoding="utf-8"))["config"]


def _commit(folder: Path, *tracked: str) -> dict[str, Any]:
    """The commit that a folder is checked out from, if git tracks these files in it."""

    def git(*arguments: str) -> bytes:
        command = ["git", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout.strip()

    try:
        for name in tracked:
            git("ls-files", "--error-unmatch", name)
        changes = git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
        return {"commit": git("rev-parse", "HEAD").decode(), "uncommitted_changes": bool(changes)}
    except (OSError, subprocess.CalledProcessError):
        return {"commit": None, "uncommitted_changes": None}
