"""Variational EM (Chabert-Liddell et al., 2020), for any node sets and relations.

The expected log-likelihood is a sum over related pairs of nodes, and each term is
τ[i] · table · τ[j]. For a binary network, the table of a tie is logit α and that of an observed
dyad is log(1 − α). For an affiliation it is log γ.

So one rule serves every relation. Sum τ over a node's partners. That sum times the table is the
evidence on the node's block, and that sum times the node's own τ is its part of the sufficient
statistics. Nodes move one at a time, so no step can lower the bound.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel, step
from affinet._numerics.rows import (
    add_outer,
    add_product,
    add_scaled,
    aligned_zeros,
    assign,
    combine,
    gather,
    softmax,
)
from affinet.blockmodel.families import MIXING, NORMAL, estimate
from affinet.blockmodel.graph import EXPOSURE, MASS, SILENT, TOTAL, Graph
from affinet.blockmodel.tally import Smoothing, Tally, empty_tally, maximize, own_exposure

MAX_SWEEPS = 1000
# A run is given up if this many more sweeps, each as good as the last, would not be enough.
_PATIENCE = 16
# The kernel returns to Python, and its clock, after about this many operations on blocks.
_WORK_PER_CALL = 200_000_000

_COUNT, _MOVE, _EXPLAIN = range(3)
_NOTHING, _NO_RESIDUALS = np.empty((0, 0)), np.empty((0, 0, 0))


class Run(NamedTuple):
    tally: Tally
    bounds: np.ndarray
    entropy: float
    converged: bool


class _State(NamedTuple):
    """The last axis of each array is padded. A kind is TOTAL or EXPOSURE."""

    probabilities: np.ndarray  # τ, (node, block)
    field: np.ndarray  # empty, or further log odds for each node
    counts: np.ndarray  # (side, kind, partner's block, own block), as the side's nodes add them
    tables: np.ndarray  # likewise
    shares: np.ndarray  # log π, (set, group, block)
    sums: np.ndarray  # of the current node: (side, kind, partner's block)
    rows: np.ndarray  # of the current node: its new τ, and the change
    residuals: np.ndarray


def maximize_bound(
    graph: Graph,
    n_blocks: tuple[int, ...],
    probabilities: np.ndarray,
    smoothing: Smoothing,
    tolerance: float,
    needed: float = -math.inf,
    *,
    field: np.ndarray = _NOTHING,
    most_sweeps: int = MAX_SWEEPS,
    is_late: Callable[[], bool] = bool,
) -> Run:
    """Improve τ in place, until a sweep gains under ``tolerance`` or ``needed`` is out of reach."""
    state, tally = _new_state(graph, n_blocks, probabilities, field, _NO_RESIDUALS)
    width = probabilities.shape[1]
    stride = 1 + _WORK_PER_CALL // (width * (len(graph.partners) + probabilities.size))
    bounds, done = np.empty(most_sweeps), 0
    while True:
        room = bounds[: done + stride]
        done, entropy, has_ended = _run(
            graph, state, tally, smoothing, room, done, tolerance, needed
        )
        if has_ended or done == most_sweeps or is_late():
            return Run(tally, bounds[:done].copy(), entropy, has_ended)


def residuals(
    graph: Graph, n_blocks: tuple[int, ...], probabilities: np.ndarray, smoothing: Smoothing
) -> np.ndarray:
    """Nodes × their sides × blocks: how far a node's ties to each block are from the expected."""
    found = np.zeros((len(probabilities), np.diff(graph.first_side).max(), max(n_blocks)))
    state, tally = _new_state(graph, n_blocks, probabilities, _NOTHING, found)
    _run(graph, state, tally, smoothing, np.empty(1), 0, 0.0, 0.0)
    return found


def _new_state(
    graph: Graph,
    n_blocks: tuple[int, ...],
    probabilities: np.ndarray,
    field: np.ndarray,
    found: np.ndarray,
) -> tuple[_State, Tally]:
    sides, sets, width = len(graph.sides), len(n_blocks), probabilities.shape[1]
    # One allocation, as a search makes many states. Its last third has room for the vectors.
    counts, tables, rest = aligned_zeros(3, sides, 2, width, width)
    pairs = rest.reshape(-1, 2, width)
    shares, sums, rows = pairs[:sets], pairs[sets : sets + sides], pairs[sets + sides]
    state = _State(probabilities, field, counts, tables, shares, sums, rows, found)
    return state, empty_tally(graph, n_blocks, width)


@kernel
def _run(
    graph: Graph,
    state: _State,
    tally: Tally,
    smoothing: Smoothing,
    bounds: np.ndarray,
    done: int,
    tolerance: float,
    needed: float,
) -> tuple[int, float, bool]:
    if done == 0:
        _count_nodes(graph, state, tally)
    entropy = 0.0
    # The first pass leaves τ as it is, and only counts.
    for sweep in range(done if done else -1, len(bounds)):
        task = _COUNT if sweep < 0 else _EXPLAIN if state.residuals.size else _MOVE
        entropy = _sweep(graph, state, tally, task)
        _collect(graph, state, tally)
        bound = entropy + maximize(graph, tally, smoothing, state.tables, state.shares)
        if sweep >= 0:
            bounds[sweep] = bound
        if sweep > 0:
            gain = bound - bounds[sweep - 1]
            if gain < tolerance or bound + _PATIENCE * gain < needed:
                return sweep + 1, entropy, True
    return len(bounds), entropy, False


@step
def _sweep(graph: Graph, state: _State, tally: Tally, task: int) -> float:
    """The VE step: visit each node, keep the counts current, and return the entropy of τ."""
    entropy, change = 0.0, state.rows[1]
    for own in range(len(tally.n_blocks)):
        sides = range(graph.first_side[own], graph.first_side[own + 1])
        for node in range(graph.first[own], graph.first[own + 1]):
            for number in sides:
                _sum_over_partners(graph, state, tally, number, node)
            if task == _EXPLAIN:
                _explain(graph, state, tally, own, node)
                continue
            if task == _MOVE:
                entropy += _move(graph, state, tally, own, node)
                _add_node(graph, tally, own, node, change)
            else:
                # Each pair is met from both ends.
                assign(change, state.probabilities[node], 0.5)
            for number in sides:
                side = graph.sides[number]
                for kind in range(1 + (side.family != MIXING)):
                    counts, sums = state.counts[number, kind], state.sums[number, kind]
                    add_outer(counts, sums, change, tally.n_blocks[side.other])
    return entropy


@step
def _sum_over_partners(graph: Graph, state: _State, tally: Tally, number: int, node: int) -> None:
    """τ summed over the node's ties, and over its observed dyads."""
    side, tau, start = graph.sides[number], state.probabilities, graph.start
    ties, dyads, at = state.sums[number, TOTAL], state.sums[number, EXPOSURE], side.offset + node
    weights = graph.weights if side.weighted else graph.weights[:0]
    gather(ties, tau, graph.partners, weights, start[TOTAL, at], start[TOTAL, at + 1])
    if side.family == MIXING:
        return
    others, listed = tally.factors[side.opposite], state.rows[0]
    itself = own_exposure(graph, side, node)
    combine(dyads, others[MASS], graph.factors[MASS, at], tau[node], -itself)
    if not side.factorizes:
        begin, end = start[EXPOSURE, at], start[EXPOSURE, at + 1]
        gather(listed, tau, graph.partners, graph.weights, begin, end)
        add_scaled(dyads, listed, 1.0)
        add_scaled(dyads, others[SILENT], -graph.factors[SILENT, at])


@step
def _move(graph: Graph, state: _State, tally: Tally, own: int, node: int) -> float:
    """Set a node's τ to the best one given all the others. Returns its entropy."""
    tau, score, change = state.probabilities[node], state.rows[0], state.rows[1]
    assign(score, state.shares[own, graph.group[node]], 1.0)
    if len(state.field):
        add_scaled(score, state.field[node], 1.0)
    for number in range(graph.first_side[own], graph.first_side[own + 1]):
        side = graph.sides[number]
        for kind in range(1 + (side.family != MIXING)):
            sums, table = state.sums[number, kind], state.tables[number, kind]
            add_product(score, sums, table, tally.n_blocks[side.other])
    entropy = softmax(score)
    combine(change, score, 1.0, tau, -1.0)
    assign(tau, score, 1.0)
    return entropy


@step
def _count_nodes(graph: Graph, state: _State, tally: Tally) -> None:
    for own in range(len(tally.n_blocks)):
        for node in range(graph.first[own], graph.first[own + 1]):
            _add_node(graph, tally, own, node, state.probabilities[node])


@step
def _add_node(graph: Graph, tally: Tally, own: int, node: int, row: np.ndarray) -> None:
    add_scaled(tally.members[own, graph.group[node]], row, 1.0)
    for number in range(graph.first_side[own], graph.first_side[own + 1]):
        at = graph.sides[number].offset + node
        for factor in range(2):
            if graph.factors[factor, at]:
                add_scaled(tally.factors[number, factor], row, graph.factors[factor, at])


@step
def _collect(graph: Graph, state: _State, tally: Tally) -> None:
    """A cell's statistics are what the nodes at both of its ends have added."""
    for number in range(len(graph.sides)):
        side = graph.sides[number]
        for kind in range(2):
            own, other = state.counts[number, kind], state.counts[side.opposite, kind]
            for q in range(tally.n_blocks[side.own]):
                for r in range(tally.n_blocks[side.other]):
                    tally.cells[number, kind, q, r] = own[r, q] + other[q, r]


@step
def _explain(graph: Graph, state: _State, tally: Tally, own: int, node: int) -> None:
    """Pearson's residuals, for a node that is wholly in one block."""
    block = 0
    while state.probabilities[node, block] == 0:
        block += 1
    for number in range(graph.first_side[own], graph.first_side[own + 1]):
        side, cells, sums = graph.sides[number], tally.cells[number], state.sums[number]
        for r in range(tally.n_blocks[side.other]):
            mean = estimate(side.family, cells[TOTAL, block, r], cells[EXPOSURE, block, r])
            expected = mean * sums[EXPOSURE, r]
            variance = sums[EXPOSURE, r] if side.family == NORMAL else expected
            excess = (sums[TOTAL, r] - expected) / math.sqrt(max(variance, 0.0) + 0.5)
            state.residuals[node, number - graph.first_side[own], r] = excess
