"""Results that affinet 0.1 made. They do not say what made them, so they are set aside."""

import itertools
import json
import os
import shutil
from pathlib import Path

_SUFFIX = ".earlier"
_TABLES = "replicates", "summary", "differences", "failures", "seeds", "draws", "timings"
# The last two are how such results are known, so a move that is killed is finished later.
_RESULTS = *(f"{t}.csv" for t in _TABLES), "summary.html", "figures", "batches", "provenance.json"


def set_aside_study(folder: Path) -> None:
    provenance = folder / "provenance.json"
    if provenance.exists():
        is_earlier = json.loads(provenance.read_bytes())["format"] == 1
    else:
        batches = folder / "batches"
        is_earlier = any(batches.glob("*/fits/*.records")) and not any(batches.glob("*/*.receipt"))
    if is_earlier:
        place = _free_name(folder)
        place.mkdir()
        for table in folder.parent.glob("reproduction*.*"):
            if table.is_file():
                shutil.copy2(table, place)
        for name in _RESULTS:
            if (folder / name).exists():
                (folder / name).rename(place / name)
        _tell(folder, place)


def set_aside(folder: Path) -> None:
    _tell(folder, folder.rename(_free_name(folder)))


def _free_name(folder: Path) -> Path:
    names = (f"{folder.name}{_SUFFIX}{f'-{n}' * (n > 1)}" for n in itertools.count(1))
    return next(path for path in map(folder.with_name, names) if not os.path.lexists(path))


def _tell(folder: Path, place: Path) -> None:
    print(f"{folder} was made by an earlier version of affinet. It is now in {place}.")
