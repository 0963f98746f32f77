"""A results folder that may also hold the user's own files.

``summary.json`` lists each result with its hash. Only a file that still has that hash is ever
replaced or removed.
"""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from affinet.errors import InputError
from affinet.io.atomic import atomic_path

SUMMARY = "summary.json"
FORMAT = "affinet-summary"
FORMAT_VERSION = 1

# Lists the new results while they move in, so that an interrupted move can be redone.
_PENDING = ".affinet-pending.json"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_clashes(folder: Path, names: Iterable[str]) -> None:
    """Stop if writing these names would overwrite anything but earlier results."""
    ours = _earlier_results(folder)
    for name in names:
        path = folder / name
        blocked = [above for above in path.parents if above.exists() and not above.is_dir()]
        if blocked or (os.path.lexists(path) and name not in ours):
            raise InputError(
                f"{blocked[0] if blocked else path} is in the way: affinet did not write it, or it "
                "has been edited since. Move it, or choose another --out."
            )


@contextlib.contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A place for drafts on the folder's own disk. A run that fails leaves nothing behind."""
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as drafts:
            yield Path(drafts)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    finally:
        if is_new:
            with contextlib.suppress(OSError):
                folder.rmdir()


def publish(drafts: Path, folder: Path, summary: dict[str, Any]) -> None:
    """Move the drafts in, drop earlier results that they do not replace, and add the summary."""
    paths = sorted(path for path in drafts.rglob("*") if path.is_file())
    files = {path.relative_to(drafts).as_posix(): sha256(path) for path in paths}
    refuse_clashes(folder, [*files, SUMMARY])
    for name in _earlier_results(folder) - {SUMMARY}:
        (folder / name).unlink()
    record = {"format": FORMAT, "format_version": FORMAT_VERSION, **summary, "files": files}
    with atomic_path(folder / _PENDING) as draft:
        text = json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False)
        draft.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")
    (folder / SUMMARY).unlink(missing_ok=True)
    for name in files:
        with atomic_path(folder / name) as draft:
            (drafts / name).replace(draft)
    (folder / _PENDING).replace(folder / SUMMARY)


def _earlier_results(folder: Path) -> set[str]:
    ours = set()
    for listing in SUMMARY, _PENDING:
        try:
            record = json.loads((folder / listing).read_bytes())
            files = dict(record["files"]) if record["format"] == FORMAT else None
        except (OSError, ValueError, KeyError, TypeError):
            continue
        if files is None:
            continue
        if listing == SUMMARY:
            ours.add(SUMMARY)
        for name, digest in files.items():
            path = folder / name
            inside = not Path(name).is_absolute() and ".." not in Path(name).parts
            if inside and path.is_file() and sha256(path) == digest:
                ours.add(name)
    return ours
