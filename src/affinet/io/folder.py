"""A results folder that may also hold the user's own files.

``summary.json`` lists each result with its hash. Only a file that still has that hash is ever
replaced or removed, and at every moment the files that it lists are one whole set.
"""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from affinet.errors import InputError
from affinet.io.atomic import atomic_path

SUMMARY = "summary.json"
FORMAT = "affinet-summary"
FORMAT_VERSION = 1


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
                "has been edited since. Move it, or choose another folder."
            )


@contextlib.contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A place for drafts on the folder's own disk. A run that fails leaves nothing behind."""
    is_new, work = not folder.exists(), folder / f".draft-{os.urandom(6).hex()}"
    try:
        # A lock outlives no process, so a draft whose lock is free was left by a killed run.
        for stale in filter(Path.is_dir, folder.glob(".draft-*")):
            with filelock.FileLock(stale / "lock", timeout=0):
                pass
            shutil.rmtree(stale, ignore_errors=True)
        # Unlike a temporary directory, this one passes on the folder's permissions.
        (work / "new").mkdir(parents=True)
        with filelock.FileLock(work / "lock"):
            yield work / "new"
    except filelock.Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait, or choose another.") from None
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    finally:
        shutil.rmtree(work, ignore_errors=True)
        if is_new:
            with contextlib.suppress(OSError):
                folder.rmdir()


def publish(drafts: Path, folder: Path, summary: dict[str, Any]) -> None:
    """Replace the earlier results by the drafts, and add the summary.

    The new set stays whole in a subfolder, to which an interim summary points, until its copies
    are all in place. If a step fails, the earlier set is put back and the subfolder is kept.
    """
    paths = sorted(path for path in drafts.rglob("*") if path.is_file())
    files = {path.relative_to(drafts).as_posix(): sha256(path) for path in paths}
    record = {"format": FORMAT, "format_version": FORMAT_VERSION, **summary}
    _write_json({**record, "files": files}, drafts / SUMMARY)
    refuse_clashes(folder, [*files, SUMMARY])
    earlier, work = _earlier_results(folder), drafts.parent
    kept = folder / work.name.replace(".draft", "new-results")
    interim = {
        "files": {f"{kept.name}/{name}": sha256(drafts / name) for name in [*files, SUMMARY]},
        "replacing": [*earlier.items(), *files.items()],
    }
    _write_json(record | interim, work / "interim")
    if had_summary := earlier.pop(SUMMARY, None):
        shutil.copyfile(folder / SUMMARY, work / SUMMARY)
    shutil.copytree(drafts, work / "copy", copy_function=_copy_to_disk)
    drafts.replace(kept)

    # Each step is a source, a target, and the name that it changes in the folder.
    steps = [
        (work / "interim", folder / SUMMARY, SUMMARY),
        *((folder / name, work / "old" / name, name) for name in earlier),
        *((work / "copy" / name, folder / name, name) for name in [*files, SUMMARY]),
    ]
    for done, (source, target, name) in enumerate(steps):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
        except (OSError, KeyboardInterrupt) as error:
            # If undoing fails too, the interim summary stays, and is still true.
            with contextlib.suppress(OSError):
                for before, after, _ in reversed(steps[1 : done + 1]):
                    if not before.exists():
                        after.replace(before)
                if had_summary:
                    (work / SUMMARY).replace(folder / SUMMARY)
                else:
                    (folder / SUMMARY).unlink()
            if not isinstance(error, OSError):
                raise
            raise InputError(
                f"Cannot replace {folder / name}: {error.strerror}. Close it if it is open in "
                f"another program. The new results are in {kept}."
            ) from None
    kept.replace(drafts)
    for emptied in sorted({above for name in earlier for above in Path(name).parents[:-1]})[::-1]:
        with contextlib.suppress(OSError):
            (folder / emptied).rmdir()


def _write_json(record: dict[str, Any], path: Path) -> None:
    text = json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False)
    with atomic_path(path) as draft:
        draft.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")


def _copy_to_disk(source: str, target: str) -> None:
    with atomic_path(target) as draft:
        shutil.copyfile(source, draft)


def _earlier_results(folder: Path) -> dict[str, str]:
    """The hashes of the summary, and of the files that it lists and that are unchanged."""
    try:
        record = json.loads((folder / SUMMARY).read_bytes())
        listed = [*record["files"].items(), *record.get("replacing", ())]
        entries = [(Path(name), digest) for name, digest in listed]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    if record.get("format") != FORMAT:
        return {}
    return {SUMMARY: sha256(folder / SUMMARY)} | {
        name.as_posix(): digest
        for name, digest in entries
        if not name.is_absolute() and ".." not in name.parts
        if (folder / name).is_file() and sha256(folder / name) == digest
    }
