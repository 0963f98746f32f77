"""A finished job leaves a receipt with the hash of its settings.

So the results say for themselves whether they are current, whatever Snakemake remembers.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from affinet.io.atomic import atomic_path

# Held by a run, in its working directory.
LOCK = ".snakemake/affinet.lock"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def write_receipt(path: Path, job: str, notes: Any) -> None:
    """``notes`` is whatever the job passes on to later ones."""
    with atomic_path(path) as draft:
        draft.write_text(json.dumps({"job": digest(job), "notes": notes}), encoding="utf-8")


def receipt_digest(path: Path) -> str | None:
    """The digest of the job that left this receipt, if one did."""
    try:
        return json.loads(path.read_bytes())["job"]
    except (FileNotFoundError, ValueError):
        return None


def merged_notes(paths: list[Path]) -> dict[str, Any]:
    return {key: note for p in paths for key, note in json.loads(p.read_bytes())["notes"].items()}
