"""A posterior sample in the form that the installed ArviZ takes."""

import importlib.metadata
from typing import Any

import numpy as np
import pandas as pd

from affinet.data.validated import Attendance
from affinet.manet.draws import AXES


def to_arviz(
    draws: dict[str, np.ndarray], data: Attendance, axes: dict[str, Any], warning: str | None
) -> Any:
    try:
        import xarray
    except ImportError as error:
        raise ImportError("Export to ArviZ needs: pip install 'affinet[arviz]'") from error
    chains, kept, _ = draws["weights"].shape
    labels = axes | {
        "chain": range(chains),
        "draw": range(kept),
        "actor": _sortable(data.actors),
        "event": _sortable(data.events),
    }

    def labelled(values: np.ndarray, *dimensions: str) -> Any:
        return xarray.DataArray(values, {name: labels[name] for name in dimensions}, dimensions)

    posterior = {name: labelled(draws[name], "chain", "draw", *AXES[name]) for name in draws}
    observed = np.where(data.values < 0, np.float32(np.nan), data.values)
    groups: dict[str, Any] = {
        "posterior": xarray.Dataset(posterior),
        "observed_data": xarray.Dataset({"attended": labelled(observed, "actor", "event")}),
    }
    exported: Any
    # ArviZ 0.x, the last for Python 3.11, cannot read a DataTree, and 1.x has nothing else.
    if any(
        each.version.startswith("0.") for each in importlib.metadata.distributions(name="arviz")
    ):
        import arviz

        exported = arviz.InferenceData(**groups)
    else:
        exported = xarray.DataTree.from_dict(groups)
    if warning:
        exported.attrs["warning"] = warning
    return exported


def _sortable(labels: pd.Index) -> np.ndarray:
    """ArviZ sorts labels, so those of mixed classes become text. 7 and "7" must stay apart."""
    if labels.inferred_type.startswith("mixed"):
        texts = labels.map(str)
        labels = texts if texts.is_unique else labels.map(repr)
    return labels.to_numpy()
