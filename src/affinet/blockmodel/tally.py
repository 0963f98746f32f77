"""The block statistics from which every criterion, merge and move is scored."""

import math
from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel, step
from affinet.blockmodel.families import (
    MIXING,
    NEGLIGIBLE,
    NORMAL,
    estimate,
    natural,
    with_spread,
)
from affinet.blockmodel.graph import AFFILIATED, EXPOSURE, MASS, SILENT, TOTAL, Graph

IMPOSSIBLE = -1e30
# Where the blocks of a set's affiliated nodes come from: γ, π, or the colleague effect's field.
BY_MIXING, BY_PROPORTIONS, BY_FIELD = range(3)


class Tally(NamedTuple):
    """Sums over ordered pairs of nodes, so an undirected tie within a block counts twice."""

    n_blocks: np.ndarray  # by set
    cells: np.ndarray  # (side, TOTAL or EXPOSURE, own block, partner's block)
    factors: np.ndarray  # (side, MASS or SILENT, own block)
    members: np.ndarray  # (set, group, block)


class Smoothing(NamedTuple):
    """Pseudo-observations that draw estimates towards a prior. Zeros leave maximum likelihood."""

    cells: np.ndarray  # (side, between or within blocks, TOTAL or EXPOSURE)
    shares: np.ndarray  # (set, group)
    source: np.ndarray  # by set: BY_MIXING, BY_PROPORTIONS or BY_FIELD


def no_smoothing(graph: Graph) -> Smoothing:
    sets = len(graph.first) - 1
    source = np.full(sets, BY_PROPORTIONS)
    source[graph.sides["own"][(graph.sides["family"] == MIXING) & graph.sides["leads"]]] = BY_MIXING
    return Smoothing(np.zeros((len(graph.sides), 2, 2)), np.zeros((sets, 2)), source)


def empty_tally(graph: Graph, n_blocks: tuple[int, ...], width: int) -> Tally:
    sides = len(graph.sides)
    return Tally(
        np.array(n_blocks),
        np.zeros((sides, 2, width, width)),
        np.zeros((sides, 2, width)),
        np.zeros((len(n_blocks), 2, width)),
    )


def count(graph: Graph, blocks: np.ndarray, n_blocks: tuple[int, ...]) -> Tally:
    """The statistics of a hard partition. ``blocks`` runs through all sets."""
    tally = empty_tally(graph, n_blocks, max(n_blocks))
    _count(graph, blocks, tally)
    return tally


@kernel
def _count(graph: Graph, blocks: np.ndarray, tally: Tally) -> None:
    for own in range(len(tally.n_blocks)):
        for node in range(graph.first[own], graph.first[own + 1]):
            tally.members[own, graph.group[node], blocks[node]] += 1
    for number in range(len(graph.sides)):
        side, cells = graph.sides[number], tally.cells[number]
        for node in range(graph.first[side.own], graph.first[side.own + 1]):
            at, block = side.offset + node, blocks[node]
            for kind in range(1 + side.listed):
                row, weighted = cells[kind, block], kind == EXPOSURE or side.weighted
                begin, end = np.uint64(graph.start[kind, at]), np.uint64(graph.start[kind, at + 1])
                for entry in range(begin, end):
                    partner = np.uint16(blocks[graph.partners[entry]])
                    row[partner] += graph.weights[entry] if weighted else 1.0
            for factor in range(2):
                tally.factors[number, factor, block] += graph.factors[factor, at]
            cells[EXPOSURE, block, block] -= own_exposure(graph, side, node)
    for number in range(len(graph.sides)):
        side = graph.sides[number]
        own, other = tally.factors[number], tally.factors[side.opposite]
        for q in range(tally.n_blocks[side.own] * side.complete):
            row, mass, silent = tally.cells[number, EXPOSURE, q], own[MASS, q], own[SILENT, q]
            for r in range(np.uint64(tally.n_blocks[side.other])):
                row[r] += mass * other[MASS, r] - silent * other[SILENT, r]


@step
def own_exposure(graph: Graph, side: Any, node: int) -> float:
    """What a product of the blocks' factors would wrongly count for a node with itself."""
    if not side.square:
        return 0.0
    at, opposite = side.offset + node, graph.sides[side.opposite].offset + node
    return graph.factors[MASS, at] * graph.factors[MASS, opposite] - graph.factors[SILENT, at] ** 2


@step
def cell(side: Any, cells: np.ndarray, q: int, r: int) -> tuple[float, float]:
    """A pair of blocks' total and exposure, with each dyad counted once."""
    once = 0.5 if side.symmetric and q == r else 1.0
    return once * cells[TOTAL, q, r], once * max(cells[EXPOSURE, q, r], 0.0)


def likelihood_of(graph: Graph, tally: Tally, smoothing: Smoothing) -> float:
    """The complete log-likelihood, maximized over the parameters, less the layers' constants."""
    return maximize(
        graph, tally, smoothing, np.empty_like(tally.cells), np.empty_like(tally.members)
    )


@kernel
def maximize(
    graph: Graph, tally: Tally, smoothing: Smoothing, tables: np.ndarray, shares: np.ndarray
) -> float:
    """The M step. Returns the complete log-likelihood, and fills in its terms.

    ``tables[side, kind, partner's block, own block]`` is the log-likelihood of a unit of that
    statistic, and ``shares`` has the log proportions.
    """
    found = 0.0
    for number in range(len(graph.sides)):
        if graph.sides[number].leads:
            found += _maximize_relation(graph, tally, smoothing, number, tables)
    for own in range(len(tally.n_blocks)):
        for group in range(2):
            is_used = group != AFFILIATED or smoothing.source[own] == BY_PROPORTIONS
            counts, extra = tally.members[own, group], smoothing.shares[own, group]
            part = _normalize(counts, extra, tally.n_blocks[own], shares[own, group], is_used)
            found += part if is_used else 0.0
    return found


@step
def _maximize_relation(
    graph: Graph, tally: Tally, smoothing: Smoothing, number: int, tables: np.ndarray
) -> float:
    """α or γ: the total between two blocks, over their exposure."""
    side, cells = graph.sides[number], tally.cells[number]
    rows, columns = tally.n_blocks[side.own], tally.n_blocks[side.other]
    if side.family == MIXING:
        for r in range(columns):
            members = 0.0
            for q in range(rows):
                members += cells[TOTAL, q, r]
            for q in range(rows):
                cells[EXPOSURE, q, r] = members
    found = exposed = 0.0
    for q in range(rows):
        for r in range(q * side.symmetric, columns):
            total, exposure = cell(side, cells, q, r)
            exposed += exposure
            extra = smoothing.cells[number, int(side.square and q == r)]
            total, exposure = total + extra[TOTAL], exposure + extra[EXPOSURE]
            is_unknown = side.family == MIXING and exposure < NEGLIGIBLE
            mean = 1 / rows if is_unknown else estimate(side.family, total, exposure)
            terms = natural(side.family, mean)
            found += total * terms[TOTAL] + exposure * terms[EXPOSURE]
            for kind in range(2):
                tables[number, kind, r, q] = tables[side.opposite, kind, q, r] = terms[kind]
    found, scale = with_spread(side.family, found, exposed)
    if side.family == MIXING and smoothing.source[side.own] != BY_MIXING:
        found = scale = 0.0
    if side.family == NORMAL or scale == 0:
        for kind in range(2):
            for q in range(rows):
                for r in range(columns):
                    tables[number, kind, r, q] *= scale
                    if not side.symmetric:
                        tables[side.opposite, kind, q, r] *= scale
    return found


@step
def _normalize(
    counts: np.ndarray, extra: float, size: int, logs: np.ndarray, is_used: bool
) -> float:
    """π, which is even if there is nobody to count. Returns its log-likelihood."""
    total = found = 0.0
    for q in range(size):
        total += max(counts[q], 0.0) + extra
    for q in range(size):
        share = estimate(MIXING, counts[q] + extra, total) if total > NEGLIGIBLE else 1 / size
        logs[q] = math.log(share) if is_used else 0.0
        found += (counts[q] + extra) * logs[q]
    for q in range(size, len(logs)):
        logs[q] = IMPOSSIBLE
    return found
