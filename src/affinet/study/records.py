"""Files of named arrays, one record per dataset, which pass from stage to stage.

A record is a line of JSON, and then its packed arrays.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from affinet.errors import InputError
from affinet.io.atomic import atomic_path


@dataclass(frozen=True)
class Record:
    """What a stage made of one dataset: packed arrays, or else its error.

    The other fields are a fit's. ``seconds`` is its CPU time and ``wall`` its time on the clock.
    ``stopped`` names the limit that ended it, and ``granted_mb`` the memory that its job had.
    """

    seed: int
    packed: bytes = b""
    error: str = ""
    warning: str = ""
    key: str = ""
    software: str = ""
    seconds: float = 0.0
    wall: float = 0.0
    peak_mb: float = 0.0
    granted_mb: float = 0.0
    stopped: str = ""

    def to_bytes(self) -> bytes:
        header = {name: value for name, value in vars(self).items() if value}
        header |= {"seed": self.seed, "packed": len(self.packed)}
        return json.dumps(header).encode() + b"\n" + self.packed


def read_record(file: BinaryIO) -> Record:
    header = json.loads(file.readline())
    packed = file.read(header["packed"])
    if len(packed) < header["packed"]:
        raise ValueError("the record is cut short")
    return Record(**header | {"packed": packed})


@contextmanager
def record_writer(path: Path) -> Iterator[Callable[[Record], object]]:
    with atomic_path(path) as draft, draft.open("wb") as file:
        yield lambda record: file.write(record.to_bytes())


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        try:
            while file.peek(1):
                yield read_record(file)
        except ValueError:
            raise InputError(f"{path} is damaged. Delete its folder and run again.") from None
