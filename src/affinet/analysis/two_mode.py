"""The latent block model of a two-mode network, from a file."""

from typing import Any

import numpy as np

import affinet
from affinet.analysis.blocks_command import Bipartite
from affinet.analysis.blocks_outcome import outcome_of
from affinet.analysis.outcome import Outcome, Progress, note_counts, note_lookalikes
from affinet.blockmodel.settings import BlockSettings
from affinet.data.settings import TwoModeReading
from affinet.data.two_mode import as_two_mode
from affinet.io.files import read_bipartite, read_blocks
from affinet.io.tables import Note


def analyse_two_mode(
    options: Bipartite, note: Note, threads: int | None, progress: Progress | None
) -> Outcome:
    """Read, fit and tabulate."""
    matrix = read_bipartite(options.matrix, **options.keywords(TwoModeReading), note=note)
    network = as_two_mode(matrix, options.family)
    ties = network.ties
    counts = {
        "rows": len(network.rows),
        "columns": len(network.columns),
        "ties": ties.nnz,
        "unobserved_cells": network.unobserved.nnz,
        "empty_rows": int((np.diff(ties.indptr) == 0).sum()),
        "empty_columns": len(network.columns) - len(np.unique(ties.indices)),
    }
    note_counts(counts, note)
    note_lookalikes(network.rows, "the rows", note)
    note_lookalikes(network.columns, "the columns", note)

    start: Any = None
    if options.start:
        start = read_blocks(options.start, [network.rows, network.columns], options.encoding, note)
    running: dict[str, Any] = {"seed": options.seed, "threads": threads, "progress": progress}
    fit = affinet.fit_bipartite(network, start=start, **options.keywords(BlockSettings), **running)
    return outcome_of(fit, options, counts, {"family": network.family}, [], note, threads)
