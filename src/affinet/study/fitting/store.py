"""Finished fits, each under a hash of what made it.

A folder holds the fits of one version of a method. Each job appends to a file of its own there,
a segment, so jobs need no locks and a million fits make a few thousand files. A segment starts
with two lines: the software that ran, and the keys that may follow. Each fit is written as it
ends, with a checksum, so that one cut short is just absent.
"""

import hashlib
import io
import json
import os
import struct
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from affinet.study.provenance import software_id
from affinet.study.receipts import digest
from affinet.study.records import Record, read_record
from affinet.study.replicate import Method

# Raise this when the same method would get other data or seeds, or a segment's layout changes.
FORMAT = 1
SYNC_SECONDS = 2
# Set in the environment of a run that was told to force its fits.
REFIT = "AFFINET_REFIT"

_FRAME = struct.Struct("<32sQI")


def version_of(method: Method, code: str, versions: dict[str, str]) -> str:
    """The name of a method's folder. Limits are left out, since they change no finished fit."""
    return digest(FORMAT, method.function, method.command, method.reports, code, versions)


def fit_key(version: str, seed: int, options: dict[str, Any], packed: list[bytes]) -> bytes:
    """The dataset counts by its bytes, so it does not matter how the generator was edited."""
    key = hashlib.sha256(json.dumps([version, seed, sorted(options.items())]).encode())
    for part in packed:
        key.update(part)
    return key.hexdigest()[:32].encode()


class Segment:
    """Reads one job's fits."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            self.head = file.readline(), file.readline()

    @property
    def software(self) -> dict[str, Any]:
        return json.loads(self.head[0])

    def places(self) -> Iterator[tuple[bytes, int]]:
        """Each fit's key and position."""
        with self.path.open("rb") as file:
            place, end = sum(map(len, self.head)), os.fstat(file.fileno()).st_size
            while place + _FRAME.size <= end:
                file.seek(place)
                key, size, _ = _FRAME.unpack(file.read(_FRAME.size))
                if place + _FRAME.size + size <= end:
                    yield key, place
                place += _FRAME.size + size

    def read(self, place: int) -> Record | None:
        """The fit, unless it is damaged."""
        with self.path.open("rb") as file:
            file.seek(place)
            key, size, checksum = _FRAME.unpack(file.read(_FRAME.size))
            body = file.read(size)
        return read_record(io.BytesIO(body)) if zlib.crc32(key + body) == checksum else None


def frame(key: bytes, record: Record) -> bytes:
    body = record.to_bytes()
    return _FRAME.pack(key, len(body), zlib.crc32(key + body)) + body


def segments(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob("[0-9]*.fits"), reverse=True)


class Store:
    """What a folder has for one job's keys, and that job's own segment."""

    def __init__(self, folder: Path, keys: list[bytes], describe: Callable[[], Any]) -> None:
        self.software: dict[str, Any] = {}
        self._folder, self._keys, self._describe = folder, set(keys), describe
        self._places: dict[bytes, list[tuple[Segment, int, Any]]] = defaultdict(list)
        self._file: BinaryIO | None = None
        self._id, self._synced = "", 0.0

    def load(self) -> None:
        for path in segments(self._folder):
            # A segment that cannot be read costs only its fits.
            with suppress(FileNotFoundError, ValueError):
                segment = Segment(path)
                if not self._keys.isdisjoint(segment.head[1].split()):
                    software = segment.software
                    for key, place in segment.places():
                        self._places[key].append((segment, place, software))

    def fits(self, key: bytes) -> Iterator[Record]:
        """Newest first. There are several if a limit was raised, or a refit forced."""
        for segment, place, software in self._places.get(key, []):
            if record := segment.read(place):
                self.software[record.software] = software
                yield record

    def add(self, key: bytes, record: Record) -> Record:
        """Keep a fit, and return it with its key and the name of its software."""
        file = self._file = self._file or self._start_segment()
        record = replace(record, key=key.decode(), software=self._id)
        file.write(frame(key, record))
        # Flushing survives a kill. Only syncing survives the machine, but it is slow.
        file.flush()
        if time.monotonic() - self._synced > SYNC_SECONDS:
            os.fsync(file.fileno())
            self._synced = time.monotonic()
        return record

    def close(self) -> None:
        if self._file:
            os.fsync(self._file.fileno())
            self._file.close()

    def _start_segment(self) -> BinaryIO:
        self._folder.mkdir(parents=True, exist_ok=True)
        # Counted and not timed, since the nodes' clocks may differ.
        number = max((int(path.name[:8]) for path in segments(self._folder)), default=0) + 1
        software = self._describe()
        self._id = software_id(software)
        self.software[self._id] = software
        file = (self._folder / f"{number:08}-{os.urandom(6).hex()}.fits").open("xb")
        file.write(b"%s\n%s\n" % (json.dumps(software).encode(), b" ".join(sorted(self._keys))))
        return file
