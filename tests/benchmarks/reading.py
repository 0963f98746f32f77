"""Reading lists of ties, against pandas alone: `python -m tests.benchmarks.reading`."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from affinet import read_network
from affinet.data.networks import as_hierarchy
from tests.benchmarks.measure import isolated, report, timed

SIZES = 1_000_000, 10_000_000
# The spelling of a label, what comes first, and the separator.
LAYOUTS = {
    "names.csv": ("P{}", "from,to", ","),
    "names.csv.gz": ("P{}", "from,to", ","),
    "snap.txt": ("{}", "# Made up", " "),
    "emails.csv": ("person{}@example.org", "from,to", ","),
}


def prepare(path, n_ties):
    """Random ties, ten for each node."""
    spelling, first, separator = LAYOUTS[path.name]
    labels = np.array(list(map(spelling.format, range(n_ties // 10))), dtype=object)
    ends = labels[np.random.default_rng(0).integers(len(labels), size=(2, n_ties))]
    data = "\n".join([first, *map(separator.join, zip(*ends, strict=True)), ""]).encode()
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)


def ours(path):
    return timed(lambda: as_hierarchy([read_network(path, directed=True)], []))[1]


def pandas_alone(path):
    def read():
        frame = pd.read_csv(path, sep=LAYOUTS[path.name][2], dtype=str, header=None, skiprows=1)
        return pd.factorize(pd.concat([frame[0], frame[1]]))

    return timed(read)[1]


def main():
    rows = []
    for name in LAYOUTS:
        with tempfile.TemporaryDirectory() as folder:
            path, seconds = Path(folder) / name, []
            for n_ties in SIZES:
                isolated(prepare, path, n_ties)
                seconds.append(min(isolated(ours, path) for _ in range(2)))
            (small, _), (large, megabytes) = seconds
            baseline, _ = isolated(pandas_alone, path)
        rows.append(
            {"file": name, "s": large, "MB": megabytes, "pandas s": baseline}
            | {"against pandas": large / baseline, "against a tenth": large / small}
        )
    report(f"From a file of {SIZES[1]:,} ties to a checked network, in CPU seconds", rows)


if __name__ == "__main__":
    main()
