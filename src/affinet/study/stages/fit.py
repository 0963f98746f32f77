"""Fit one method to a batch of datasets, but for the fits that the store already has."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from affinet.errors import InputError
from affinet.study.failures import replay_command
from affinet.study.fitting.environment import note_environment
from affinet.study.fitting.software import method_code, method_versions, modified_times
from affinet.study.fitting.store import REFIT, Store, fit_key, version_of
from affinet.study.fitting.worker import Worker, within_limits
from affinet.study.provenance import software, write_study
from affinet.study.records import Record, read_records, record_writer
from affinet.study.replicate import Method


def run(
    job: dict[str, Any],
    *,
    data: Path,
    truth: Path,
    fits: Path,
    folder: Path,
    context: str,
    log: Path,
    mem: float,
) -> dict[str, Any]:
    """``context`` is from `Study.fit_context`, and ``mem`` the megabytes that the job was given."""
    planned = json.loads(context)
    write_study(folder, planned["study"])
    method = Method(**job["method"])
    note_environment(folder, method)
    options = [method.options | variant["options"] for variant in job["variants"]]
    versions = method_versions(method, job["libraries"])
    place = folder / "store" / method.name / version_of(method, job["code"], versions)
    keys = [
        [fit_key(place.name, dataset.seed, each, packed) for each in options]
        for dataset, packed in _inputs(method, data, truth)
    ]
    store = Store(place, [key for row in keys for key in row], lambda: software(versions))
    if REFIT not in os.environ:
        store.load()
    with (
        closing(store),
        log.open("a", buffering=1, encoding="utf-8") as output,
        closing(Fitter(method, job["code"], planned["times"], store, output, mem)) as fitter,
        record_writer(fits) as write,
    ):
        for row, (dataset, packed) in zip(keys, _inputs(method, data, truth), strict=True):
            done: dict[bytes, Record] = {}
            for key, chosen, variant in zip(row, options, job["variants"], strict=True):
                if not dataset.error and key not in done:
                    done[key] = fitter.fit(key, dataset.seed, chosen, packed)
                    if done[key].error:
                        command = replay_command(
                            folder, method.names[0], dataset.seed, variant["levels"]
                        )
                        print(f"{done[key].error}\n  Replay: {command}", file=output)
                write(done.get(key, dataset))
        print(f"{method.name}: {fitter.new} fitted, {fitter.kept} from {place}", file=output)
    return {f"fit/{name}": running for name, running in store.software.items()}


class Fitter:
    """Takes a fit from the store, or else has it made and stored."""

    def __init__(
        self,
        method: Method,
        code: str,
        times: dict[str, int],
        store: Store,
        output: IO[str],
        granted_mb: float,
    ) -> None:
        self._method, self._code, self._store, self._granted_mb = method, code, store, granted_mb
        self._worker = Worker(method, output)
        self.close = self._worker.close
        self._times = times
        self.new = self.kept = 0

    def fit(self, key: bytes, seed: int, options: dict[str, Any], packed: list[bytes]) -> Record:
        for stored in self._store.fits(key):
            if usable := within_limits(stored, self._method, self._granted_mb):
                self.kept += 1
                return usable
        made = replace(self._worker.fit(seed, options, packed), granted_mb=self._granted_mb)
        self._check_source()
        self.new += 1
        made = self._store.add(key, made)
        return within_limits(made, self._method, self._granted_mb) or made

    def _check_source(self) -> None:
        """An edited method's fits must not be stored as those of the method that was planned."""
        # By the end of its first fit, a worker has read the source that it will go on running.
        watched = self._times if self._worker.fits_since_start == 1 else self._method.depends_on
        if (times := modified_times(watched)).items() - self._times.items():
            if method_code(self._method).digest != self._code:
                raise InputError(f"{self._method.name} was edited during the run. Run again.")
            self._times |= times


def _inputs(method: Method, data: Path, truth: Path) -> Iterator[tuple[Record, list[bytes]]]:
    """Each dataset, and what the method gets of it. Only an oracle's job opens the truth."""
    files = [data, truth] if method.sees_truth else [data]
    for records in zip(*map(read_records, files), strict=True):
        yield records[0], [record.packed for record in records]
