"""Passes over the nodes of a hard partition, each of which tries a few blocks."""

import math
from collections.abc import Sequence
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
_DRAWS, _MEMBERSHIP_DRAWS = 3, 12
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
    # Empty, or by node: the best blocks, and their odds against the node's own.
    rivals: np.ndarray
    odds: np.ndarray


class Sweeper:
    """Moves the nodes of one partition. ``blocks`` and the tally change in place."""

    def __init__(
        self, graph: Graph, tally: Tally, blocks: np.ndarray, rules: Sequence[Rule], threads: int
    ) -> None:
        self._graph, self._tally, self._threads = graph, tally, threads
        self._walk = new_walk(graph, tally, blocks, rules)
        unused = np.empty((0, 0), np.int16), np.empty((0, 0), np.float32)
        self._pass = _Pass(0, 0.0, 0, _DRAWS, np.ones(len(blocks), bool), blocks.copy(), *unused)

    def sweep(self, temperature: float, rng: np.random.Generator) -> int:
        """Returns how many nodes moved. The number of threads does not change which."""
        size, key = len(self._walk.blocks), int(rng.integers(2**62))
        plan = self._pass._replace(temperature=temperature, key=key)
        if len(self._graph.partners) < _WORTH_BATCHES:
            return self._visit(plan._replace(task=_CHOOSE | _MOVE), 0, size)
        moved = 0
        for batch in range(_BATCHES):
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
    candidates = np.empty(plan.draws + len(graph.sides) + 2, np.int64)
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
                _choose(graph, tally, walk, links, plan, own, node, candidates[:listed])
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
    candidates: np.ndarray,
) -> int:
    """The node's own block, the one that it has most ties to, and those of some nodes nearby."""
    home, tied_sides = walk.blocks[node], 0
    candidates[0], listed = home, 1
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
                if block != home and links.sums[number, block, TOTAL] > most:
                    strongest, most = block, links.sums[number, block, TOTAL]
            listed = _add(candidates, listed, strongest)
        for draw in range(max(plan.draws // tied_sides, 1)):
            state, nearby = _any_partner(graph, number, node, state)
            if draw % 3 != 1 or not side.square:
                state, nearby = _any_partner(graph, side.opposite, nearby, state)
            listed = _add(candidates, listed, walk.blocks[nearby])
    if not tied_sides:
        for _ in range(plan.draws):
            state, anyone = _draw(state, graph.first[own + 1] - graph.first[own])
            listed = _add(candidates, listed, walk.blocks[graph.first[own] + anyone])
    return listed


@step
def _add(candidates: np.ndarray, listed: int, block: int) -> int:
    is_new = listed < len(candidates)
    for rank in range(np.uint64(listed)):
        is_new &= candidates[rank] != block
    if is_new:
        candidates[listed] = block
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


def regions(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each node's region, of ``count`` that grow along the ties from random seeds."""
    return _grow(graph, rng.permutation(len(graph.group)), count)


@kernel
def _grow(graph: Graph, order: np.ndarray, count: int) -> np.ndarray:
    """Breadth first. Each node joins the smallest region beside it, which keeps them even."""
    unseen, waiting = -2, -1
    found, sizes = np.empty(len(order), np.int16), np.zeros(count, np.int64)
    for node in range(len(order)):
        found[node] = unseen
    queue, queued, seeds, tried = np.empty(len(order), np.int64), 0, 0, 0
    for head in range(len(order)):
        # After the first seeds, another is needed for each piece that they did not reach.
        while tried < len(order) and (seeds < count or head == queued):
            seed, tried = order[tried], tried + 1
            if found[seed] == unseen:
                found[seed], queue[queued] = seeds % count, seed
                queued, seeds = queued + 1, seeds + 1
        node, own = queue[head], 0
        while node >= graph.first[own + 1]:
            own += 1
        smallest = found[node]
        for number in sides_of(graph, own):
            at = graph.sides[number].offset + node
            for entry in range(graph.start[TOTAL, at], graph.start[TOTAL, at + 1]):
                partner = graph.partners[np.uint64(entry)]
                region = found[partner]
                if region == unseen:
                    found[partner], queue[queued] = waiting, partner
                    queued += 1
                elif region >= 0 and (smallest < 0 or sizes[region] < sizes[smallest]):
                    smallest = region
        if found[node] == waiting:
            found[node] = smallest
        sizes[found[node]] += 1
    return found
