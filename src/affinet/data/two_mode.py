"""A two-mode network with any values, for the latent block model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from affinet.data.attendance import graph_matrix
from affinet.data.edges import is_graph
from affinet.data.matrices import Matrix, as_matrix, is_tie, select
from affinet.data.validated import Attendance, Family, TwoMode


def as_two_mode(data: Any, family: Family | None = None) -> TwoMode:
    """Check a rows × columns matrix, a two-mode graph or an attendance. NaN is unobserved."""
    if isinstance(data, TwoMode):
        if family in (None, data.family):
            return data
        values = data.ties + data.unobserved * np.nan
        data = Matrix(sparse.csr_array(values), data.rows, data.columns, "the matrix")
    elif isinstance(data, Attendance):
        data = pd.DataFrame(
            np.where(data.values < 0, np.nan, data.values), data.actors, data.events
        )
    matrix = graph_matrix(data, family) if is_graph(data) else as_matrix(data, "the matrix")
    matrix, family = matrix.in_family(family)
    values = matrix.values
    unobserved = select(values, np.isnan(values.data))
    unobserved.data[:] = 1
    rows, columns = (
        pd.RangeIndex(size) if labels is None else labels
        for labels, size in zip((matrix.rows, matrix.columns), values.shape, strict=True)
    )
    return TwoMode(rows, columns, select(values, is_tie(values.data)), unobserved, family)
