"""A network's degrees, clustering, reciprocity and values, beside those that its fit simulates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from affinet._numerics.compilation import kernel
from affinet.blockmodel.tie_model import TieModel
from affinet.checks import whole_number
from affinet.data.matrices import csr
from affinet.data.validated import Adjacency, TwoMode
from affinet.errors import argument
from affinet.predictive import Check, Comparison

_FEWEST_REPLICATES = 20
# By default, replicates in this range hold about this many ties in all.
_USUAL_REPLICATES, _TIES_SIMULATED = (40, 200), 3_000_000
# Where paths of two ties are more than this, clustering is taken over a sample of the nodes.
_MOST_PATHS = 10_000_000
_QUANTILES = np.array([1, *range(5, 100, 5), 99]) / 100

_REASONS = {
    "clustering": "A block model draws ties independently, so it closes only the triangles and "
    "squares that dense blocks imply.",
    "reciprocity": "A block model draws a tie and its return independently.",
}

Network = Adjacency | TwoMode


def check(
    models: Sequence[TieModel],
    draw: Callable[[], Sequence[sparse.csr_array]],
    replicates: int | None,
    rng: np.random.Generator,
) -> Check:
    """``draw`` simulates the observed ties of every network once."""
    networks = [model.network for model in models]
    if replicates is None:
        size = sum(model.simulated_size for model in models)
        replicates = int(np.clip(_TIES_SIMULATED // size, *_USUAL_REPLICATES))
    replicates = whole_number("replicates", replicates, _FEWEST_REPLICATES)
    gauges = [_Gauge(network, rng) for network in networks]
    simulated = [list(map(_Gauge.measure, gauges, draw())) for _ in range(replicates)]
    comparisons, advice = {}, {}
    for level, gauge in enumerate(gauges):
        for name, observed in gauge.measure(gauge.network.ties).items():
            title = f"Level {level}: {name}" if len(networks) > 1 else name.capitalize()
            values = np.array([each[level][name] for each in simulated])
            comparisons[title] = Comparison(observed, values, **gauge.axes.get(name, {}))
            advice[title] = _advice(name, models[level], comparisons[title])
    # A complete network of values, say, has nothing to check in its degrees.
    varying = {
        name: each for name, each in comparisons.items() if np.any(each.simulated != each.observed)
    }
    found = Check(varying or comparisons)
    gaps = [_gap(name, comparisons[name]) for name in found.misfits]
    sentences = [*gaps, *dict.fromkeys(advice[name] for name in found.misfits)]
    return replace(found, advice="".join(f"\n{each}" for each in sentences if each))


class _Gauge:
    """Measures any ties on the same nodes, and at the same points of each curve."""

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self.network, ties = network, network.ties
        self.axes: dict[str, dict[str, Any]] = {}
        for name, degrees in self._degrees(ties).items():
            points = np.unique(np.geomspace(1, max(degrees.max(), 2), 25).round())
            labels = {"x_label": "Degree", "y_label": "Nodes with at least that degree"}
            self.axes[name] = {"x": points, "log": True, "log_x": points[-1] > 30, **labels}
        labels = {"x_label": "Quantile", "y_label": "Value of a tie"}
        is_wide = bool(ties.nnz) and ties.data.max() > 100 * ties.data.min() > 0
        self.axes["values"] = {"x": _QUANTILES, "log": is_wide, **labels}
        paths = (np.diff(self._steps(ties)[1].indptr).astype(float) ** 2).sum()
        chance = max(_MOST_PATHS / max(paths, 1), 200 / ties.shape[0])
        self._sample = np.flatnonzero(rng.random(ties.shape[0]) < chance)

    def measure(self, ties: sparse.csr_array) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, degrees in self._degrees(ties).items():
            found[name] = len(degrees) - np.searchsorted(np.sort(degrees), self.axes[name]["x"])
            found[f"spread of {name}"] = degrees.std()
        there, back = self._steps(ties)
        found["clustering"] = self._clustering(there, back)
        if isinstance(self.network, Adjacency) and self.network.directed:
            found["reciprocity"] = (2 * ties.nnz - there.nnz) / max(ties.nnz, 1)
        if self.network.family != "bernoulli":
            found["values"] = np.quantile(ties.data if ties.nnz else [0], _QUANTILES)
            found["spread of summed values"] = ties.sum(axis=1).std()
        return found

    def _degrees(self, ties: sparse.csr_array) -> dict[str, np.ndarray]:
        sent = np.diff(ties.indptr)
        if not self.network.directed:
            return {"degrees": sent}
        two_mode = isinstance(self.network, TwoMode)
        names = ("row degrees", "column degrees") if two_mode else ("out-degrees", "in-degrees")
        return {names[0]: sent, names[1]: np.bincount(ties.indices, minlength=ties.shape[1])}

    def _steps(self, ties: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The first and the second step of a path from a row, whatever the ties' direction."""
        if not self.network.directed:
            return ties, ties
        ties = csr(np.ones(ties.nnz), ties.indices, ties.indptr, ties.shape)
        if isinstance(self.network, TwoMode):
            return ties, ties.T.tocsr()
        return (either := ties + ties.T), either

    def _clustering(self, there: sparse.csr_array, back: sparse.csr_array) -> float:
        """Watts and Strogatz's mean over nodes, or with two modes Robins and Alexander's ratio."""
        parts = (np.asarray(part, np.int32) for each in (there, back) for part in _rows(each))
        paths, squares, triangles = _closures(self._sample, there is back, *parts)
        degrees = np.diff(there.indptr)[self._sample].astype(float)
        if there is back:
            return float(np.mean(triangles / np.maximum(degrees * (degrees - 1), 1)))
        return float(squares.sum() / max(paths @ (degrees - 1), 1))


def _rows(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    return matrix.indptr, matrix.indices


@kernel
def _closures(
    nodes: np.ndarray,
    one_mode: bool,
    starts: np.ndarray,
    partners: np.ndarray,
    back_starts: np.ndarray,
    back_partners: np.ndarray,
) -> np.ndarray:
    """For each node, its paths of two ties, and twice the squares and triangles that they close."""
    found = np.zeros((3, len(nodes)))
    arrivals, reached_from = np.zeros(len(starts), np.int32), np.zeros(len(starts), np.int32)
    for at in range(len(nodes)):
        node, paths, squares = nodes[at], 0, 0
        for middle in partners[starts[node] : starts[node + 1]]:
            for end in back_partners[back_starts[middle] : back_starts[middle + 1]]:
                earlier = arrivals[end] * (reached_from[end] == node) * (end != node)
                arrivals[end], reached_from[end] = earlier + 1, node
                paths += end != node
                squares += 2 * earlier
        found[0, at], found[1, at] = paths, squares
        if one_mode:
            for end in partners[starts[node] : starts[node + 1]]:
                found[2, at] += arrivals[end] * (reached_from[end] == node)
    return found


def _gap(name: str, comparison: Comparison) -> str:
    if comparison.is_curve:
        return ""
    observed, expected = (
        f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        for value in (comparison.observed, comparison.simulated.mean())
    )
    return f"{name} is {observed} in the data and {expected} under the fit."


def _advice(name: str, model: TieModel, comparison: Comparison) -> str:
    if "degrees" in name:
        is_wider = not comparison.is_curve and comparison.observed > comparison.simulated.mean()
        remedy = f"Nodes of one block differ in degree: try {argument('degree_correction', True)}."
        return remedy if is_wider and model.propensities is None else ""
    if "values" not in name:
        return _REASONS[name]
    if model.network.family == "poisson":
        return f"The counts are not Poisson: try {argument('family', 'weighted')}."
    return "A tie's value depends only on the two blocks."
