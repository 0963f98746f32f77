"""What merging two blocks of one network would gain, from block statistics alone.

Under the fitted rule, the gain is the change in the ties' maximized log-likelihood.

Under the nested rule, the parameters are integrated out. The blocks' matrix of ties then comes
from a coarser one, and so on up to a single cell: undoing a merge shares each cell's ties among
its parts uniformly at random. This is the nested model of Peixoto (2014) with one level for each
merge, so a merge's gain is its own Bayes factor, whatever lies above it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel, routine, step
from affinet.blockmodel.families import (
    NEGLIGIBLE,
    NORMAL,
    POISSON,
    likelihood,
    located,
    log_factorial,
    placement,
)
from affinet.blockmodel.graph import EXPOSURE, MASS, TOTAL, Graph
from affinet.blockmodel.tally import Tally, cell


class Rule(NamedTuple):
    """How to score merges in one layer. The last two fields concern the values of weighted ties."""

    layer: int
    nested: bool
    precision: float = 1.0
    concentration: float = 1.0


class Blocks(NamedTuple):
    """One layer's statistics, in a copy that merges change. Sides keep the graph's numbers."""

    sides: np.ndarray
    first_side: np.ndarray
    n_blocks: np.ndarray
    cells: np.ndarray
    masses: np.ndarray  # (side, block)
    degrees: np.ndarray  # likewise
    sizes: np.ndarray  # (set, block)


@kernel
def copy_blocks(graph: Graph, tally: Tally, layer: int) -> Blocks:
    sides, _, width = tally.factors.shape
    blocks = Blocks(
        graph.sides,
        graph.first_side,
        np.zeros(len(tally.n_blocks), np.int64),
        np.empty((sides, 2, width, width)),
        np.empty((sides, width)),
        np.zeros((sides, width)),
        np.empty((len(tally.n_blocks), width)),
    )
    for number in range(sides):
        side = graph.sides[number]
        if side.layer != layer:
            continue
        blocks.n_blocks[side.own] = tally.n_blocks[side.own]
        for q in range(tally.n_blocks[side.own]):
            blocks.masses[number, q] = tally.factors[number, MASS, q]
            blocks.sizes[side.own, q] = (
                tally.members[side.own, 0, q] + tally.members[side.own, 1, q]
            )
            source, target, degree = tally.cells[number], blocks.cells[number], 0.0
            for r in range(np.uint64(tally.n_blocks[side.other])):
                total = source[TOTAL, q, r]
                # Soft counts can round below zero.
                total = total if side.family == NORMAL or total > NEGLIGIBLE else 0.0
                target[TOTAL, q, r], target[EXPOSURE, q, r] = total, source[EXPOSURE, q, r]
                degree += total
            blocks.degrees[number, q] = degree
    return blocks


@kernel
def merge_gains(graph: Graph, tally: Tally, rule: Rule, own: int, pairs: np.ndarray) -> np.ndarray:
    """The gain from merging each of these pairs of one set's blocks, and no other."""
    blocks, gains = copy_blocks(graph, tally, rule.layer), np.empty(len(pairs))
    for at in range(len(pairs)):
        gains[at] = gain(blocks, rule, own, pairs[at, 0], pairs[at, 1])
    return gains


@routine
def gain(blocks: Blocks, rule: Rule, own: int, q: int, r: int) -> float:
    found = 0.0
    for number in range(blocks.first_side[own], blocks.first_side[own + 1]):
        side = blocks.sides[number]
        if side.layer != rule.layer:
            continue
        if rule.nested and side.factorizes:
            found += _outer_gain_by_margins(blocks, number, q, r)
        else:
            found += _outer_gain(blocks, rule, number, q, r)
        if side.square and side.leads:
            found += _inner_gain(side, blocks.cells[number], rule, q, r)
    if rule.nested:
        a, b = max(blocks.sizes[own, q], 0.0), max(blocks.sizes[own, r], 0.0)
        found += log_factorial(a + b) - log_factorial(a) - log_factorial(b)
    return found


@step
def _score(side: Any, rule: Rule, total: float, exposure: float, is_inner: bool = False) -> float:
    if not rule.nested:
        return likelihood(side.family, total, exposure) * (
            rule.precision if side.family == NORMAL else 1.0
        )
    if side.family == NORMAL:
        return located(total, max(exposure, 0.0), rule.precision, rule.concentration)
    # Between blocks, Poisson's placement is close to Bernoulli's and far cheaper. It only ranks.
    return placement(side.family if is_inner else POISSON, total, exposure)


@step
def _outer_gain(blocks: Blocks, rule: Rule, number: int, q: int, r: int) -> float:
    """From pooling the two blocks' cells with each other block."""
    side, found = blocks.sides[number], 0.0
    totals, exposures = blocks.cells[number, TOTAL], blocks.cells[number, EXPOSURE]
    is_split = rule.nested and side.family != NORMAL
    for t in range(blocks.n_blocks[side.other]):
        a, b, u, v = totals[q, t], totals[r, t], exposures[q, t], exposures[r, t]
        is_empty = (u + v if side.family == NORMAL else a + b) == 0
        if is_empty or (side.square and t in (q, r)):
            continue
        found += _score(side, rule, a + b, u + v) - _score(side, rule, a, u)
        found += (math.log(a + b + 1) if is_split else 0.0) - _score(side, rule, b, v)
    return found


@step
def _outer_gain_by_margins(blocks: Blocks, number: int, q: int, r: int) -> float:
    """The same under the nested rule, without a logarithm for each cell."""
    side, totals = blocks.sides[number], blocks.cells[number, TOTAL]
    found = first = second = 0.0
    for t in range(np.uint64(blocks.n_blocks[side.other])):
        a, b = totals[q, t], totals[r, t]
        if a + b > 0 and not (side.square and (np.int64(t) == q or np.int64(t) == r)):
            found += log_factorial(a + b + 1) - log_factorial(a) - log_factorial(b)
            first, second = first + a, second + b
    u, v = max(blocks.masses[number, q], NEGLIGIBLE), max(blocks.masses[number, r], NEGLIGIBLE)
    return found + first * math.log(u / (u + v)) + second * math.log(v / (u + v))


@step
def _inner_gain(side: Any, cells: np.ndarray, rule: Rule, q: int, r: int) -> float:
    """From pooling the three or four cells within and between the two blocks."""
    found = pooled = exposed = 0.0
    for part in range(4 - side.symmetric):
        total, exposure = cell(side, cells, q if part < 2 else r, r if part % 3 else q)
        found -= _score(side, rule, total, exposure, True)
        pooled, exposed = pooled + total, exposed + exposure
    if rule.nested and side.family != NORMAL:
        found += _log_ways(pooled, 4 - side.symmetric)
    return found + _score(side, rule, pooled, exposed, True)


@step
def _log_ways(ties: float, parts: int) -> float:
    """In which a cell's ties can be shared among its parts."""
    return log_factorial(ties + parts - 1) - log_factorial(ties) - log_factorial(parts - 1.0)


@routine
def merge(blocks: Blocks, layer: int, own: int, kept: int, absorbed: int) -> float:
    """Pool two blocks, and put the set's last block in the gap. Returns the log ways to undo it."""
    last, log_ways = blocks.n_blocks[own] - 1, 0.0
    for number in range(blocks.first_side[own], blocks.first_side[own + 1]):
        side = blocks.sides[number]
        if side.layer != layer:
            continue
        for kind in range(2):
            for t in range(blocks.n_blocks[side.other]):
                _pool(blocks.cells[number, kind, :, t], kept, absorbed, last)
        _pool(blocks.masses[number], kept, absorbed, last)
        _pool(blocks.degrees[number], kept, absorbed, last)
    for number in range(len(blocks.sides)):
        side = blocks.sides[number]
        if side.layer == layer and side.other == own:
            for kind in range(2):
                for t in range(blocks.n_blocks[side.own]):
                    _pool(blocks.cells[number, kind, t], kept, absorbed, last)
    _pool(blocks.sizes[own], kept, absorbed, last)
    blocks.n_blocks[own] = last
    for number in range(blocks.first_side[own], blocks.first_side[own + 1]):
        side = blocks.sides[number]
        if side.layer == layer and side.family != NORMAL:
            for t in range(blocks.n_blocks[side.other]):
                ties = cell(side, blocks.cells[number], kept, t)[TOTAL]
                if side.square and t == kept:
                    log_ways += _log_ways(ties, 4 - side.symmetric) if side.leads else 0.0
                elif ties > 0:
                    log_ways += _log_ways(ties, 2)
    return log_ways


@step
def _pool(values: np.ndarray, kept: int, absorbed: int, last: int) -> None:
    values[kept] += values[absorbed]
    values[absorbed] = values[last]
