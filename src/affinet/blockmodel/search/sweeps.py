"""Passes over the nodes of a hard partition, each of which tries a few blocks."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from affinet._numerics.compilation import kernel, step
from affinet._numerics.threads import map_threads
from affinet.blockmodel.families import NORMAL
from affinet.blockmodel.graph import NO_LAYER, TOTAL, Graph
from affinet.blockmodel.merging import Rule
from affinet.blockmodel.search.moves import (
    Links,
    Walk,
    link,
    move,
    new_links,
    new_walk,
    score,
    sides_of,
)
from affinet.blockmodel.tally import Tally

# Blocks drawn for a node, in a sweep and for its memberships.
_DRAWS, _MEMBERSHIP_DRAWS = 6, 12
_MOST_MEMBERSHIPS, _LEAST_MEMBERSHIP = 8, 1e-4
# A node whose block leads by this much rests until a neighbour moves.
_SETTLED = 6.0
# From this many ties on, batches of nodes choose at once, so that threads can share them.
_WORTH_BATCHES, _BATCHES = 400_000, 32
_CHOOSE, _MOVE = 1, 2


class _Pass(NamedTuple):
    task: int
    temperature: float
    key: int
    draws: int
    is_awake: np.ndarray
    chosen: np.ndarray
    # Whether blocks 2q and 2q + 1 are the halves of a split, between which nodes should try.
    has_twins: bool
    # Empty, or by node: the best blocks, and their odds against the node's own.
    rivals: np.ndarray
    odds: np.ndarray


class _Candidates(NamedTuple):
    blocks: np.ndarray
    listed_for: np.ndarray  # by block: the last node to have listed it


class Sweeper:
    """Moves the nodes of one partition. ``blocks``, ``is_awake`` and the tally change in place."""

    def __init__(
        self,
        graph: Graph,
        tally: Tally,
        blocks: np.ndarray,
        is_awake: np.ndarray,
        rules: Sequence[Rule],
        threads: int,
    ) -> None:
        self._graph, self._tally, self._threads = graph, tally, threads
        self._walk = new_walk(graph, tally, blocks, rules)
        unused = np.empty((0, 0), np.int16), np.empty((0, 0), np.float32)
        self._pass = _Pass(0, 0.0, 0, _DRAWS, is_awake, blocks.copy(), False, *unused)

    def sweep(
        self,
        temperature: float,
        rng: np.random.Generator,
        has_twins: bool,
        is_late: Callable[[], bool],
    ) -> int:
        """Returns how many nodes moved. The number of threads does not change which."""
        size, key = len(self._walk.blocks), int(rng.integers(2**62))
        plan = self._pass._replace(temperature=temperature, key=key, has_twins=has_twins)
        if len(self._graph.partners) < _WORTH_BATCHES:
            return self._visit(plan._replace(task=_CHOOSE | _MOVE), 0, size)
        moved = 0
        for batch in range(_BATCHES):
            if is_late():
                break
            begin, end = size * batch // _BATCHES, size * (batch + 1) // _BATCHES
            self._choose(plan, begin, end)
            moved += self._visit(plan._replace(task=_MOVE), begin, end)
        return moved

    def memberships(self, nodes: slice) -> sparse.csr_array:
        """Each node's chances of its likeliest blocks, given its ties and the others' blocks."""
        shape = len(self._walk.blocks), _MOST_MEMBERSHIPS
        rivals, odds = np.zeros(shape, np.int16), np.zeros(shape, np.float32)
        self._walk.is_heeded[:] = self._graph.sides["layer"] != NO_LAYER
        plan = self._pass._replace(draws=_MEMBERSHIP_DRAWS, rivals=rivals, odds=odds)
        self._choose(plan, nodes.start, nodes.stop)
        rivals, odds = rivals[nodes], odds[nodes]
        kept = odds >= _LEAST_MEMBERSHIP
        ends = np.append(0, kept.sum(axis=1).cumsum())
        chances = odds[kept].astype(float)
        chances /= np.repeat(np.add.reduceat(chances, ends[:-1]), np.diff(ends))
        return sparse.csr_array(
            (chances, rivals[kept], ends), (len(odds), max(self._tally.n_blocks))
        )

    def _choose(self, plan: _Pass, begin: int, end: int) -> None:
        edges = np.linspace(begin, end, self._threads + 1).astype(int).tolist()
        plan = plan._replace(task=_CHOOSE)
        map_threads(
            lambda part: self._visit(plan, edges[part], edges[part + 1]),
            range(self._threads),
            self._threads,
        )

    def _visit(self, plan: _Pass, begin: int, end: int) -> int:
        return _visit(self._graph, self._tally, self._walk, plan, begin, end)


@kernel
def _visit(graph: Graph, tally: Tally, walk: Walk, plan: _Pass, begin: int, end: int) -> int:
    links, moved = new_links(tally), 0
    width = tally.members.shape[2]
    candidates = _Candidates(np.empty(width + 1, np.int64), np.zeros(width, np.int64))
    for block in range(width):
        candidates.listed_for[block] = -1
    for own in range(len(tally.n_blocks)):
        for node in range(max(begin, graph.first[own]), min(end, graph.first[own + 1])):
            if not (
                plan.is_awake[node]
                if plan.task & _CHOOSE
                else plan.chosen[node] != walk.blocks[node]
            ):
                continue
            link(graph, walk, links, own, node)
            if plan.task & _CHOOSE:
                listed = _list_candidates(graph, tally, walk, links, plan, own, node, candidates)
                _choose(graph, tally, walk, links, plan, own, node, candidates.blocks[:listed])
            home, block = walk.blocks[node], plan.chosen[node]
            if plan.task & _MOVE and block != home:
                if walk.sizes[own, home] > 1:
                    move(graph, tally, walk, links, own, node, block)
                    _wake_neighbours(graph, plan, own, node)
                    moved += 1
                plan.chosen[node] = walk.blocks[node]
    return moved


@step
def _draw(state: np.uint64, count: int) -> tuple[np.uint64, Any]:
    """The next state of a SplitMix64 stream, and a number below ``count``."""
    state += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, np.int64(((mixed >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@step
def _any_partner(graph: Graph, number: int, node: int, state: np.uint64) -> tuple[np.uint64, Any]:
    at = graph.sides[number].offset + node
    state, rank = _draw(state, graph.start[TOTAL, at + 1] - graph.start[TOTAL, at])
    return state, np.int64(graph.partners[graph.start[TOTAL, at] + rank])


@step
def _list_candidates(
    graph: Graph,
    tally: Tally,
    walk: Walk,
    links: Links,
    plan: _Pass,
    own: int,
    node: int,
    candidates: _Candidates,
) -> int:
    """The node's own block, the one that it has most ties to, and those of some nodes nearby."""
    home, tied_sides = walk.blocks[node], 0
    listed = _add(candidates, 0, node, home)
    if plan.has_twins and home ^ 1 < tally.n_blocks[own]:
        listed = _add(candidates, listed, node, home ^ 1)
    state = np.uint64(plan.key) + (np.uint64(node) << np.uint64(8))
    for number in sides_of(graph, own):
        tied_sides += graph.sides[number].family != NORMAL and links.n_touched[number] > 0
    for number in sides_of(graph, own):
        side = graph.sides[number]
        if side.family == NORMAL or links.n_touched[number] == 0:
            continue
        if side.square:
            strongest, most = home, 0.0
            for rank in range(np.uint64(links.n_touched[number])):
                block = links.touched[number, rank]
                ties = links.sums[number, block, TOTAL] * (block != home)
                strongest, most = block if ties > most else strongest, max(ties, most)
            listed = _add(candidates, listed, node, strongest)
        for draw in range(max(plan.draws // tied_sides, 1)):
            state, nearby = _any_partner(graph, number, node, state)
            if draw % 3 != 1 or not side.square:
                state, nearby = _any_partner(graph, side.opposite, nearby, state)
            listed = _add(candidates, listed, node, walk.blocks[nearby])
    if not tied_sides:
        for _ in range(plan.draws):
            state, anyone = _draw(state, graph.first[own + 1] - graph.first[own])
            listed = _add(candidates, listed, node, walk.blocks[graph.first[own] + anyone])
    return listed


@step
def _add(candidates: _Candidates, listed: int, node: int, block: int) -> int:
    candidates.blocks[np.uint64(listed)] = block
    is_new = candidates.listed_for[np.uint64(block)] != node
    candidates.listed_for[np.uint64(block)] = node
    return listed + is_new


@step
def _choose(
    graph: Graph,
    tally: Tally,
    walk: Walk,
    links: Links,
    plan: _Pass,
    own: int,
    node: int,
    candidates: np.ndarray,
) -> None:
    """The best candidate, or above a temperature of zero a draw by their odds."""
    state = np.uint64(plan.key) - (np.uint64(node + 1) << np.uint64(8))
    at_home, held, closest = 0.0, 0.0, -math.inf
    for rank in range(len(candidates) * (len(candidates) > 1)):
        block = candidates[rank]
        found = score(graph, tally, walk, links, own, node, block) - at_home
        if rank == 0:
            at_home = found
            continue
        closest = max(closest, found)
        if len(plan.odds):
            _keep_odds(plan, node, block, found)
        elif found - held > -_SETTLED * plan.temperature:
            state, drawn = _draw(state, 1 << 30)
            noise = math.log((drawn + 0.5) / ((1 << 30) - drawn)) if plan.temperature else 0.0
            if found - held > plan.temperature * noise:
                plan.chosen[node], held = block, found
    plan.is_awake[node] = closest > -_SETTLED
    if len(plan.odds):
        plan.rivals[node, 0], plan.odds[node, 0] = candidates[0], 1.0


@step
def _keep_odds(plan: _Pass, node: int, block: int, gain: float) -> None:
    """The criterion has preferred the node's own block, so no other may outrank it here."""
    odds, weakest = min(math.exp(gain), 0.999), 1
    for rank in range(2, plan.odds.shape[1]):
        if plan.odds[node, rank] < plan.odds[node, weakest]:
            weakest = rank
    if odds > plan.odds[node, weakest]:
        plan.rivals[node, weakest], plan.odds[node, weakest] = block, odds


@step
def _wake_neighbours(graph: Graph, plan: _Pass, own: int, node: int) -> None:
    for number in sides_of(graph, own):
        at = graph.sides[number].offset + node
        for entry in range(
            np.uint64(graph.start[TOTAL, at]), np.uint64(graph.start[TOTAL, at + 1])
        ):
            plan.is_awake[graph.partners[entry]] = True
