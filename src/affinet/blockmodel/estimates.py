"""From a solution's arrays to the levels that users see."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from affinet.blockmodel import dendrogram
from affinet.blockmodel.criteria import Solution
from affinet.blockmodel.families import NEGLIGIBLE, NORMAL
from affinet.blockmodel.graph import EXPOSURE, TOTAL
from affinet.blockmodel.hierarchy import agglomerate
from affinet.blockmodel.level import LEAST_EVIDENCE, Level, Side
from affinet.blockmodel.partition import stable_order
from affinet.blockmodel.search.hard import memberships_of
from affinet.blockmodel.structure import Layer
from affinet.data.validated import Adjacency, TwoMode

# Under the evidence, each cell gets this many ties at the rate of its cell in a coarser matrix.
_PRIOR_TIES, _COARSENING = 0.5, 3


class _Blocks(NamedTuple):
    """One node set's blocks in their final numbers. ``order`` lists the solution's numbers."""

    order: np.ndarray
    memberships: sparse.csr_array
    merges: np.ndarray
    group_proportions: np.ndarray


def levels_of(solution: Solution, threads: int = 1) -> tuple[Level, ...]:
    model, levels = solution.model, []
    sources = [(part, 0) for part in solution.parts] or [
        (solution, layer) for layer in range(len(model.layers))
    ]
    found = [_blocks_of(*source, threads) for source in sources]
    for level, (source, (own,)) in enumerate(zip(sources, found, strict=True)):
        network, affiliation = model.layers[level].network, model.affiliations[level]
        assert isinstance(network, Adjacency)
        mixing = None
        if affiliation is not None and level + 1 < len(found):
            staff = affiliation.totals.by_row.T @ own.memberships
            mixing = _shares((found[level + 1][0].memberships.T @ staff).toarray()).T
        learnt = solution.priors and solution.priors.mixings[level]
        levels.append(
            Level(
                network,
                own.memberships,
                mixing_matrix=mixing,
                group_proportions=own.group_proportions,
                merges=own.merges,
                host_concentration=learnt.concentration if learnt else np.inf,
                **_ties_of(*source, own, own),
            )
        )
    return tuple(levels)


def sides_of(solution: Solution, threads: int = 1) -> dict[str, Any]:
    """The fields of a `BipartiteFit` that describe the model."""
    network = solution.model.layers[0].network
    assert isinstance(network, TwoMode)
    rows, columns = _blocks_of(solution, 0, threads)
    ties = _ties_of(solution, 0, rows, columns)
    rates, propensities = ties.pop("connectivity_matrix"), ties.pop("propensities") or (None, None)
    levels = (
        Side(network.rows, rows.memberships, rates, rows.merges, propensities[0]),
        Side(network.columns, columns.memberships, rates.T, columns.merges, propensities[1]),
    )
    return {"levels": levels, "network": network, **ties}


def _blocks_of(solution: Solution, layer: int, threads: int) -> list[_Blocks]:
    model, state, found = solution.model, solution.state, []
    tree = solution.priors and solution.priors.trees[layer]
    tree = tree or agglomerate(model.graph, state.tally, model.fitted_rule(state.tally, layer))
    for own in model.sets[layer]:
        q = solution.n_blocks[own]
        order = stable_order(model.degrees(own), state.partition.blocks[own], q)
        merges = tree.merges[tree.merges[:, 0] == own, 1:]
        if solution.priors:
            order = order[dendrogram.leaves(np.argsort(order)[merges])]
        numbers = np.argsort(order)
        if state.probabilities is None:
            tau = memberships_of(model, state, own, threads)
            tau = sparse.csr_array((tau.data, numbers[tau.indices], tau.indptr), (tau.shape[0], q))
            tau.sort_indices()
        else:
            tau = _as_sparse(state.probabilities[model.rows[own]].take(order, axis=1))
        found.append(
            _Blocks(order, tau, numbers[merges], _shares(state.tally.members[own][:, order]))
        )
    return found


def _as_sparse(tau: np.ndarray) -> sparse.csr_array:
    size, q = tau.shape
    columns = np.tile(np.arange(q, dtype=np.int32), size)
    return sparse.csr_array((tau.ravel(), columns, np.arange(size + 1) * q), tau.shape)


def _shares(counts: np.ndarray) -> np.ndarray:
    """Along each row. They are even where there is nobody to count."""
    totals = counts.sum(axis=1, keepdims=True)
    shares = (counts / totals.clip(NEGLIGIBLE)).clip(1e-16)
    return np.where(totals > NEGLIGIBLE, shares, 1 / counts.shape[1])


def _ties_of(solution: Solution, number: int, rows: _Blocks, columns: _Blocks) -> dict[str, Any]:
    model, layer = solution.model, solution.model.layers[number]

    def cells(tally: Any, side: int) -> np.ndarray:
        found = tally.cells[side].take(rows.order, axis=1).take(columns.order, axis=2)
        if layer.counts.symmetric:
            found.reshape(2, -1)[:, :: len(rows.order) + 1] /= 2
        return found

    ties, dyads = cells(solution.state.tally, model.sides[number]).clip(0)
    if solution.priors:
        rates = _smoothed(ties, dyads, rows.merges, columns.merges, layer.counts.symmetric)
    else:
        rates = ties / dyads.clip(NEGLIGIBLE)
    fields: dict[str, Any] = {"propensities": None}
    if layer.counts.corrected:
        (sending, senders), (receiving, receivers) = (
            _propensities(layer, end, blocks.memberships)
            for end, blocks in enumerate((rows, columns))
        )
        fields["propensities"], rates = (sending, receiving), rates * np.outer(senders, receivers)
        plain = model.uncorrected
        dyads = cells(plain.count(solution.state.partition).tally, plain.sides[number])[EXPOSURE]
    elif layer.network.family != "poisson":
        rates = rates.clip(max=1)
    density = min(layer.ties / max(layer.dyads, 1), rates.max())
    fields["connectivity_matrix"] = np.where(dyads < LEAST_EVIDENCE, density, rates)
    fields["observed_dyads"] = dyads.clip(0)
    if len(layer.relations) > 1:
        side = model.side(number, NORMAL)
        scores, tied = cells(solution.state.tally, side)
        prior = solution.priors.smoothing.cells[side, 0, EXPOSURE] if solution.priors else 1e-6
        fields["value_locations"] = scores / (tied.clip(0) + prior)
        precision = model.fitted_rule(solution.state.tally, number).precision
        fields["value_spread"] = _spread(layer, precision)
    return fields


def _spread(layer: Layer, precision: float) -> float:
    """Of the scores themselves, which leave out the variance within their intervals."""
    scores = layer.relations[1].totals.by_row.data
    return float(np.sqrt(max(1 / precision - 1 + scores @ scores / max(len(scores), 1), 0)))


def _smoothed(
    ties: np.ndarray, dyads: np.ndarray, rows: np.ndarray, columns: np.ndarray, symmetric: bool
) -> np.ndarray:
    """Rates drawn towards those of ever coarser cuts, so that an empty cell is merely unlikely."""
    ordered = np.stack([ties, dyads]) * (1 + symmetric * np.eye(*ties.shape))
    rates = np.full(
        ties.shape, (ordered[TOTAL].sum() + NEGLIGIBLE) / max(ordered[EXPOSURE].sum(), NEGLIGIBLE)
    )
    for depth in range(int(np.log(max(ties.shape)) / np.log(_COARSENING) - 0.5), 0, -1):
        groups = [
            dendrogram.cut(merges, -(-(len(merges) + 1) // _COARSENING**depth))
            for merges in (rows, columns)
        ]
        first, second = (np.flatnonzero(np.diff(group, prepend=-1)) for group in groups)
        pooled = np.add.reduceat(np.add.reduceat(ordered, first, axis=1), second, axis=2)
        total, exposure = pooled.take(groups[0], axis=1).take(groups[1], axis=2)
        rates = (total + _PRIOR_TIES) / (exposure + _PRIOR_TIES / rates)
    return (ties + _PRIOR_TIES) / (dyads + _PRIOR_TIES / rates)


def _propensities(layer: Layer, end: int, tau: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each node's θ relative to its block's mean, and those means."""
    assert layer.propensities is not None
    assert layer.uncorrected is not None
    theta = layer.propensities[end]
    reach = layer.uncorrected.counts.reach(end, layer.propensities[1 - end]).clip(0)
    is_seen = 1.0 * (reach > NEGLIGIBLE)
    means = (tau.T @ theta) / (tau.T @ is_seen).clip(NEGLIGIBLE)
    # A node without ties gets half of one, or its block's mean as far as it was not observed.
    usual = np.where(is_seen, (tau @ means).clip(0.5), 1.0)
    per_unit = reach * layer.degrees[end].sum() / max(reach @ theta, NEGLIGIBLE)
    theta = np.where(theta > 0, theta, 1 / (2 * per_unit + 1 / usual))
    scale = tau @ ((tau.T @ (theta * is_seen)) / (tau.T @ is_seen).clip(NEGLIGIBLE))
    return np.where(is_seen, theta / scale.clip(NEGLIGIBLE), 1.0), means
