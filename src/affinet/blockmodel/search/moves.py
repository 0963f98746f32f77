"""Moving single nodes between the blocks of a hard partition.

A move is scored by the Poisson model with its rates integrated out under a flat prior. That needs
only the blocks that the node has ties to, so its cost does not grow with the number of blocks.
It takes gaps for non-ties, and an affiliation for a degree-corrected network. Moves only propose
partitions: the criterion judges them.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel, routine, step
from affinet._numerics.lanes import prefetch
from affinet.blockmodel.families import MIXING, NEGLIGIBLE, NORMAL, located, log_growth
from affinet.blockmodel.graph import EXPOSURE, MASS, TOTAL, Graph
from affinet.blockmodel.merging import Rule
from affinet.blockmodel.tally import Tally

# A partner's block is fetched this many entries before it is needed.
_READ_AHEAD = 48


class Walk(NamedTuple):
    """A partition in motion. The tally's totals, masses and values' exposures are kept current."""

    blocks: np.ndarray
    sizes: np.ndarray  # (set, block)
    degrees: np.ndarray  # (side, block)
    values: np.ndarray  # by side: the precision and the concentration of its normal scores
    is_heeded: np.ndarray  # by side


class Links(NamedTuple):
    """One node's ties, by side and by the partners' block."""

    sums: np.ndarray  # (side, block, TOTAL or EXPOSURE)
    touched: np.ndarray  # (side, rank): the blocks that it has ties to
    n_touched: np.ndarray
    degrees: np.ndarray


def new_walk(graph: Graph, tally: Tally, blocks: np.ndarray, rules: Sequence[Rule]) -> Walk:
    """``rules`` has each layer's."""
    values = np.array([rule[2:] for rule in rules])[graph.sides["layer"]]
    degrees, is_heeded = tally.cells[:, TOTAL].sum(axis=2), np.ones(len(graph.sides), bool)
    return Walk(blocks, tally.members.sum(axis=1), degrees, values, is_heeded)


@kernel
def new_links(tally: Tally) -> Links:
    sides, _, width = tally.factors.shape
    touched = np.zeros((sides, width + 1), np.uint32)
    return Links(np.zeros((sides, width, 2)), touched, np.zeros(sides, np.int64), np.zeros(sides))


@step
def sides_of(graph: Graph, own: int) -> range:
    return range(graph.first_side[own], graph.first_side[own + 1])


@step
def link(graph: Graph, walk: Walk, links: Links, own: int, node: int) -> None:
    """Make ``links`` this node's."""
    for number in sides_of(graph, own):
        side, sums, touched = graph.sides[number], links.sums[number], links.touched[number]
        for rank in range(np.uint64(links.n_touched[number])):
            sums[touched[rank], TOTAL] = sums[touched[rank], EXPOSURE] = 0.0
        at, found, degree = side.offset + node, np.uint64(0), 0.0
        end = graph.start[TOTAL, at + walk.is_heeded[number]]
        ahead = np.uint64(_READ_AHEAD if end + _READ_AHEAD <= len(graph.partners) else 0)
        for entry in range(np.uint64(graph.start[TOTAL, at]), np.uint64(end)):
            prefetch(walk.blocks, (graph.partners[entry + ahead],))
            block = touched[found] = np.uint16(walk.blocks[graph.partners[entry]])
            found += np.uint64(sums[block, EXPOSURE] == 0)
            weight = graph.weights[entry] if side.weighted else 1.0
            sums[block, TOTAL] += weight
            sums[block, EXPOSURE] += 1.0
            degree += weight
        links.n_touched[number], links.degrees[number] = found, degree


@step
def score(
    graph: Graph, tally: Tally, walk: Walk, links: Links, own: int, node: int, block: int
) -> float:
    """The gain from putting the node in a block, had it been in none. Nothing is written."""
    home = walk.blocks[node]
    is_home = 1.0 * (block == home)
    found = log_growth(walk.sizes[own, block] - is_home, 1.0)
    for number in sides_of(graph, own):
        side, cells = graph.sides[number], tally.cells[number]
        sums, back = links.sums[number], links.sums[side.opposite]
        if side.family == NORMAL:
            found += _values_score(side, cells, walk.values[number], links, number, home, block)
            continue
        row, returned = cells[TOTAL, block], back[block, TOTAL]
        skipped, left = (block, np.int64(home)) if side.square else (-1, -1)
        for rank in range(np.uint64(links.n_touched[number])):
            other = links.touched[number, rank]
            # Products, since a branch here would often be mispredicted.
            added = sums[other, TOTAL] * (other != skipped)
            before = row[other] - is_home * added - returned * ((other == left) & (block != home))
            found += log_growth(before, added)
        added = sums[block, TOTAL] + returned if side.square and side.leads else 0.0
        if added > 0:
            before, once = row[block] - is_home * added, 0.5 if side.symmetric else 1.0
            found += log_growth(once * before, once * added)
            found += (1 - once) * added * math.log(2)

        added = links.degrees[number]
        before = walk.degrees[number, block] - is_home * added
        if side.corrected or side.family == MIXING:
            found -= log_growth(before, added)
        else:
            mass = graph.factors[MASS, side.offset + node]
            others = tally.factors[number, MASS, block] - is_home * mass
            found += before * math.log(max(others, NEGLIGIBLE))
            found -= (before + added) * math.log(max(others + mass, NEGLIGIBLE))
    return found


@routine
def _values_score(
    side: Any,
    cells: np.ndarray,
    prior: np.ndarray,
    links: Links,
    number: int,
    home: int,
    block: int,
) -> float:
    sums, back, found = links.sums[number], links.sums[side.opposite], 0.0
    for rank in range(links.n_touched[number] + (side.square and side.leads)):
        is_within = rank == links.n_touched[number]
        other = block if is_within else np.int64(links.touched[number, rank])
        if side.square and other == block and not is_within:
            continue
        total = sums[other, TOTAL] + is_within * back[block, TOTAL]
        ties = sums[other, EXPOSURE] + is_within * back[block, EXPOSURE]
        before, tied = cells[TOTAL, block, other], cells[EXPOSURE, block, other]
        if block == home:
            before, tied = before - total, tied - ties
        elif side.square and other == home:
            before, tied = before - back[block, TOTAL], tied - back[block, EXPOSURE]
        once = 0.5 if is_within and side.symmetric else 1.0
        found += located(once * (before + total), once * (tied + ties), prior[0], prior[1])
        found -= located(once * before, once * tied, prior[0], prior[1])
    return found


@step
def move(
    graph: Graph, tally: Tally, walk: Walk, links: Links, own: int, node: int, block: int
) -> None:
    home, walk.blocks[node] = walk.blocks[node], block
    walk.sizes[own, home] -= 1
    walk.sizes[own, block] += 1
    for number in sides_of(graph, own):
        side = graph.sides[number]
        mass = graph.factors[MASS, side.offset + node]
        tally.factors[number, MASS, home] -= mass
        tally.factors[number, MASS, block] += mass
        walk.degrees[number, home] -= links.degrees[number]
        walk.degrees[number, block] += links.degrees[number]
        for kind in range(1 + (side.family == NORMAL)):
            cells, mirror = tally.cells[number, kind], tally.cells[side.opposite, kind]
            for rank in range(np.uint64(links.n_touched[number])):
                other = links.touched[number, rank]
                amount = links.sums[number, other, kind]
                cells[home, other] -= amount
                cells[block, other] += amount
                mirror[other, home] -= amount
                mirror[other, block] += amount
