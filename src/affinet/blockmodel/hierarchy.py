"""Merging one network's blocks, best pair first, into a tree."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel, routine, step
from affinet.blockmodel.families import NEGLIGIBLE, NORMAL
from affinet.blockmodel.graph import TOTAL, Graph
from affinet.blockmodel.merging import Blocks, Rule, copy_blocks, gain, merge
from affinet.blockmodel.tally import Tally

# Up to this many blocks, every pair is scored. Beyond it, each block tries the few most alike.
_ALL_PAIRS = 12
_CANDIDATES, _STRONGEST_TIES = 5, 6
_UNSCORED, _NO_LIMIT = -1, 1 << 30


class Tree(NamedTuple):
    """Each row of ``merges`` is a node set, and one of its first blocks from each of two groups.

    Under the nested rule, ``log_prior`` is that of the tree, and of the finest matrix of ties
    given the coarsest.
    """

    merges: np.ndarray
    gains: np.ndarray
    log_prior: float


class _Choices(NamedTuple):
    """By set and block: its best partner, their gain, and how many merges had been made by then."""

    names: np.ndarray
    partners: np.ndarray
    gains: np.ndarray
    scored_at: np.ndarray
    # Scratch
    likeness: np.ndarray
    shortlist: np.ndarray


def limits_of(allowed: Sequence[range]) -> np.ndarray:
    return np.array([(counts.start, counts[-1]) for counts in allowed])


def agglomerate(
    graph: Graph, tally: Tally, rule: Rule, limits: np.ndarray | None = None, most: int = _NO_LIMIT
) -> Tree:
    """Up to ``most`` merges. Sets above their limits go first, and none falls below its own."""
    if limits is None:
        limits = np.array([(1, _NO_LIMIT)] * len(tally.n_blocks))
    return Tree(*_agglomerate(graph, tally, rule, limits, most))


@kernel
def _agglomerate(
    graph: Graph, tally: Tally, rule: Rule, limits: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, float]:
    blocks = copy_blocks(graph, tally, rule.layer)
    sets, width = blocks.sizes.shape
    choices = _Choices(
        np.empty((sets, width), np.int64),
        np.empty((sets, width), np.int64),
        np.empty((sets, width)),
        np.empty((sets, width), np.int64),
        np.empty(width),
        np.empty(max(_ALL_PAIRS, _STRONGEST_TIES), np.int64),
    )
    possible = 0
    for own in range(sets):
        possible += max(blocks.n_blocks[own] - limits[own, 0], 0)
        for q in range(width):
            choices.names[own, q], choices.partners[own, q] = q, _UNSCORED
    merges = np.empty((min(possible, most), 3), np.int64)
    gains, log_prior = np.empty(len(merges)), 0.0
    for made in range(len(merges)):
        own, q = _best_pair(blocks, rule, choices, limits, made)
        kept, absorbed = min(q, choices.partners[own, q]), max(q, choices.partners[own, q])
        merges[made, 0] = own
        merges[made, 1], merges[made, 2] = choices.names[own, kept], choices.names[own, absorbed]
        log_pairs = _log_pairs(blocks)
        gains[made] = choices.gains[own, q]
        if rule.nested:
            gains[made] += log_pairs + _saving(graph, blocks, own)
        log_prior -= log_pairs + merge(blocks, rule.layer, own, kept, absorbed)
        _renumber(choices, own, kept, absorbed, blocks.n_blocks[own])
    return merges, gains, log_prior


@step
def _log_pairs(blocks: Blocks) -> float:
    pairs = 0
    for count in blocks.n_blocks:
        pairs += count * (count - 1) // 2
    return math.log(pairs)


@step
def _saving(graph: Graph, blocks: Blocks, own: int) -> float:
    """What one block fewer adds to the log prior of a partition, with its labellings."""
    size, count = graph.first[own + 1] - graph.first[own], blocks.n_blocks[own]
    return math.log((size + count - 1) / (count - 1) / count)


@step
def _best_pair(
    blocks: Blocks, rule: Rule, choices: _Choices, limits: np.ndarray, made: int
) -> tuple[int, int]:
    """Other merges change a pair's gain a little, so the leader is scored again before it wins."""
    is_crowded = False
    for own in range(len(limits)):
        is_crowded |= blocks.n_blocks[own] > limits[own, 1]
    while True:
        leader, block, highest = -1, -1, -math.inf
        for own in range(len(limits)):
            count = blocks.n_blocks[own]
            for q in range(count if count > limits[own, int(is_crowded)] else 0):
                if choices.partners[own, q] == _UNSCORED:
                    _find_partner(blocks, rule, choices, own, q)
                    choices.scored_at[own, q] = made
                if choices.gains[own, q] > highest or leader < 0:
                    leader, block, highest = own, q, choices.gains[own, q]
        if choices.scored_at[leader, block] == made:
            return leader, block
        partner = choices.partners[leader, block]
        choices.gains[leader, block] = gain(blocks, rule, leader, block, partner)
        choices.scored_at[leader, block] = made


@step
def _renumber(choices: _Choices, own: int, kept: int, absorbed: int, last: int) -> None:
    partners = choices.partners[own]
    choices.names[own, absorbed] = choices.names[own, last]
    choices.gains[own, absorbed] = choices.gains[own, last]
    choices.scored_at[own, absorbed] = choices.scored_at[own, last]
    partners[absorbed], partners[kept] = partners[last], _UNSCORED
    for q in range(last):
        if partners[q] == kept or partners[q] == absorbed or last <= _ALL_PAIRS:
            partners[q] = _UNSCORED
        elif partners[q] == last:
            partners[q] = absorbed


@step
def _find_partner(blocks: Blocks, rule: Rule, choices: _Choices, own: int, q: int) -> None:
    count, shortlist = blocks.n_blocks[own], choices.shortlist
    if count > _ALL_PAIRS:
        _measure_likeness(blocks, rule.layer, choices, own, q)
        listed = _largest(choices.likeness, count, shortlist, _CANDIDATES)
    else:
        listed = count
        for r in range(count):
            shortlist[r] = r
    for r in shortlist[:listed]:
        if r != q:
            found = gain(blocks, rule, own, q, r)
            if choices.partners[own, q] == _UNSCORED or found > choices.gains[own, q]:
                choices.partners[own, q], choices.gains[own, q] = r, found


@step
def _measure_likeness(blocks: Blocks, layer: int, choices: _Choices, own: int, q: int) -> None:
    """How much of each block's ties a walk of one or two steps from q accounts for."""
    likeness, count = choices.likeness, np.uint64(blocks.n_blocks[own])
    for r in range(count):
        # Failing any tie, small blocks are the cheapest to merge.
        likeness[r] = NEGLIGIBLE / (1 + blocks.sizes[own, r])
    for number in range(blocks.first_side[own], blocks.first_side[own + 1]):
        side = blocks.sides[number]
        if side.layer != layer or side.family == NORMAL:
            continue
        ties, back = blocks.cells[number, TOTAL, q], blocks.cells[side.opposite, TOTAL]
        degrees, strongest = blocks.degrees[number], choices.shortlist
        listed = _largest(ties, blocks.n_blocks[side.other], strongest, _STRONGEST_TIES)
        for t in strongest[:listed]:
            share = ties[t] / blocks.degrees[side.opposite, t]
            for r in range(count):
                likeness[r] += share * back[t, r] / (degrees[r] + degrees[q])
        for r in range(count if side.square else np.uint64(0)):
            likeness[r] += ties[r] / (degrees[r] + degrees[q] + 1) / 2
    likeness[q] = 0.0


@routine
def _largest(values: np.ndarray, size: int, found: np.ndarray, most: int) -> int:
    """Write where the largest positive values are, in falling order. Returns how many."""
    listed, least = 0, 0.0
    for at in range(size):
        if values[np.uint64(at)] > least:
            listed = min(listed + 1, most)
            place = listed - 1
            while place > 0 and values[found[place - 1]] < values[at]:
                found[place] = found[place - 1]
                place -= 1
            found[place] = at
            least = values[found[most - 1]] if listed == most else 0.0
    return listed
