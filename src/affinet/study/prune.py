"""Free the disk of stored fits. By default, of those by other versions of a study's methods."""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from affinet.errors import InputError
from affinet.io.atomic import atomic_path
from affinet.study.fitting.store import Segment, frame, segments
from affinet.study.fitting.worker import within_limits
from affinet.study.provenance import read_study
from affinet.study.receipts import LOCK
from affinet.study.records import Record, read_records
from affinet.study.replicate import Method


def main() -> None:
    parser = argparse.ArgumentParser("python -m affinet.study.prune", description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+", help="folders, such as results/my_study")
    for flag, text in {
        "--unused": "remove every fit that is not behind the study's present tables",
        "--failed": "remove only the failed fits, so that the next run tries them again",
        "--dry-run": "say what would go, and remove nothing",
    }.items():
        parser.add_argument(flag, action="store_true", help=text)
    folders, *flags = vars(parser.parse_args()).values()
    # So that results/* can be given.
    studies = [folder for folder in folders if (folder / "store").is_dir()]
    try:
        if not studies:
            raise InputError(f"{folders[0]} is not the folder of a study with stored fits")
        with FileLock(LOCK, timeout=0):
            for folder in studies:
                print(prune(folder, *flags))
    except Timeout:
        parser.error("a run is using this directory. Wait for it to end")
    except InputError as error:
        parser.error(str(error))


def prune(folder: Path, unused: bool, failed: bool, dry_run: bool) -> str:
    batches = _batch_files(folder) if unused or not failed else {}
    used = {fit.key for files in batches.values() for path in files for fit in read_records(path)}
    settings = folder / "study.json"
    methods = {m["name"]: m for m in read_study(settings)["methods"]} if settings.exists() else {}
    count = size = 0
    for version in folder.glob("store/*/*"):
        files = list(map(Segment, segments(version)))
        replaced = version.parent.name in batches and not any(
            key.decode() in used for segment in files for key, _ in segment.places()
        )
        method = Method(**methods.get(version.parent.name, {"name": version.parent.name}))

        def goes(fit: Record, replaced: bool = replaced, method: Method = method) -> bool:
            return replaced or (failed and _failed(fit, method)) or (unused and fit.key not in used)

        for segment in files:
            removed = _rewrite(segment, goes, dry_run)
            count, size = count + len(removed), size + sum(removed)
        if not dry_run and not segments(version):
            shutil.rmtree(version)
    if not dry_run:
        if unused:
            _remove_other_batches(folder, batches)
        if failed and count:
            for pattern in "batches/*/fits/*.receipt", ".receipts/collect":
                for receipt in folder.glob(pattern):
                    receipt.unlink()
    verb = "would remove" if dry_run else "removed"
    return f"{folder}: {verb} {count:,} fits, {size / 1e6:,.1f} MB"


def _failed(fit: Record, method: Method) -> bool:
    """It raised, was stopped, or ended past one of the method's limits."""
    judged = within_limits(fit, method, 0)
    return judged is None or bool(judged.error)


def _batch_files(folder: Path) -> dict[str, list[Path]]:
    """For each method, the files of the fits behind the tables."""
    settings, provenance = folder / "study.json", folder / "provenance.json"
    if settings.exists() and provenance.exists() and read_study(settings) == read_study(provenance):
        study = read_study(settings)
        files = {
            name: [folder / f"batches/{n}/fits/{name}.records" for n in range(study["batches"])]
            for name in study["fit_behind"].values()
        }
        if all(path.exists() for paths in files.values() for path in paths):
            return files
    raise InputError(f"{folder} is unfinished or lacks its batches, so its fits may yet be needed")


def _rewrite(segment: Segment, goes: Callable[[Record], bool], dry_run: bool) -> list[int]:
    """Leave out some of a segment's fits, and return their sizes."""
    kept, removed = [], []
    for key, place in segment.places():
        fit = segment.read(place)
        if fit is None or goes(fit):
            removed.append(len(frame(key, fit)) if fit else 0)
        else:
            kept.append((key, place))
    if not dry_run and not kept:
        segment.path.unlink()
    elif not dry_run and removed:
        with atomic_path(segment.path) as draft, draft.open("wb") as file:
            file.writelines([segment.head[0], b" ".join(key for key, _ in kept), b"\n"])
            file.writelines(frame(key, fit) for key, place in kept if (fit := segment.read(place)))
    return removed


def _remove_other_batches(folder: Path, batches: dict[str, list[Path]]) -> None:
    """Those of a larger study, or of a method that has left it."""
    files = {path.with_suffix("") for paths in batches.values() for path in paths}
    for batch in set(folder.glob("batches/*")) - {path.parents[1] for path in files}:
        shutil.rmtree(batch)
    for path in folder.glob("batches/*/fits/*"):
        if path.with_suffix("") not in files:
            path.unlink()


if __name__ == "__main__":
    main()
