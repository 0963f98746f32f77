"""What the store and the worker cost: `uv run python -m tests.benchmarks.store`."""

import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

from affinet.study.fitting.guest.arrays import as_arrays, pack
from affinet.study.fitting.store import Store, fit_key
from affinet.study.fitting.worker import Worker
from affinet.study.records import Record
from affinet.study.replicate import Method

JOBS, FITS_EACH, IDLE_FITS = 2000, 500, 5000


def idle(data, rng):
    return {"mean": 0.0}


def keys_of(job):
    return [fit_key("version", job * FITS_EACH + fit, {}, []) for fit in range(FITS_EACH)]


def cpu_seconds():
    return sum(os.times()[:4])


def main():
    packed = pack(as_arrays({"blocks": range(10)}))
    with closing(Worker(Method("idle", "tests.benchmarks.store.idle"))) as worker:
        worker.fit(0, {}, [packed])
        start = time.process_time()
        inside = sum(worker.fit(seed, {}, [packed]).seconds for seed in range(IDLE_FITS))
        each = (time.process_time() - start + inside) / IDLE_FITS
    print(f"A fit's trip through the worker: {1000 * each:.2f} ms")

    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), cpu_seconds()
        for job in range(JOBS):
            with closing(Store(folder, keys := keys_of(job), dict)) as store:
                for key in keys:
                    store.add(key, Record(0, packed))
        files, seconds = len(list(folder.iterdir())), cpu_seconds() - start
        print(f"Storing {JOBS * FITS_EACH:,} fits: {files:,} files, {seconds:.0f} s")

        start, store = cpu_seconds(), Store(folder, keys := keys_of(JOBS // 2), dict)
        store.load()
        found = sum(1 for key in keys for _ in store.fits(key))
        print(f"Finding one job's {found} among them: {cpu_seconds() - start:.2f} s")


if __name__ == "__main__":
    main()
