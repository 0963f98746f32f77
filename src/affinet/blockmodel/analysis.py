"""The searches behind one fit: each level alone, then the levels together."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from affinet.blockmodel import proposals
from affinet.blockmodel.chain import stack
from affinet.blockmodel.model import Model, Partition
from affinet.blockmodel.search import Effort, Search
from affinet.blockmodel.spectral import embed
from affinet.data.validated import Hierarchy

# Starts lie up to this many blocks from the best guess, as the criterion can dip on the way.
_LOOK_AHEAD = 2
# Below this many ties and nodes, threads cost more than they save.
_WORTH_THREADS = 100_000


class Analysis:
    """Searches each level alone. `join` then searches models of several levels."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        allowed: Sequence[range],
        criterion: str,
        starts: Sequence[Partition],
        rng: np.random.Generator,
        threads: int,
        progress: Callable[[int, int | None], None] | None = None,
    ) -> None:
        self.hierarchy, self.chain, self.starts = hierarchy, stack(hierarchy), starts
        levels, fitted = range(len(hierarchy.networks)), itertools.count(1)
        if len(self.chain.partner) + self.chain.first[-1] < _WORTH_THREADS:
            threads = 1
        self.effort = Effort(
            criterion,
            allowed,
            alone=[Model(hierarchy, self.chain, levels[level : level + 1]) for level in levels],
            embeddings=[embed(self.chain, level, allowed[level], rng, threads) for level in levels],
            rng=rng,
            threads=threads,
            tick=lambda: progress(next(fitted), None) if progress else None,
        )
        self.alone = [self._search_alone(level) for level in levels]

    def _search_alone(self, level: int) -> Search:
        effort = self.effort
        search = Search(effort.alone[level], effort)
        embedding, allowed = effort.embeddings[level], effort.allowed[level]
        guess = min(max(embedding.signals, allowed.start), allowed[-1])
        given = [start.level(level) for start in self.starts]
        first = [proposals.spectral(embedding, q, effort.rng) for q in (allowed.start, guess)]
        search.explore(given + first)
        nearby = [q for q in range(guess - _LOOK_AHEAD, guess + _LOOK_AHEAD + 1) if q in allowed]
        others = [proposals.spectral(embedding, q, effort.rng) for q in nearby]
        search.explore([*others, proposals.by_degree(embedding, max(2, allowed.start), effort.rng)])
        search.climb()
        return search

    def join(self, levels: range, parts: Sequence[Search] = ()) -> Search:
        """Search ``levels`` together. ``parts`` are finished searches of some of those levels."""
        if len(levels) == 1:
            return self.alone[levels.start]
        search = Search(Model(self.hierarchy, self.chain, levels), self.effort)
        alone = self.alone[levels.start : levels.stop]
        separate = Partition.join([side.best.partition for side in alone])
        given = [Partition.join([start.level(at) for at in levels]) for start in self.starts]
        search.explore([*given, separate])
        for part in parts:
            offset = part.model.levels.start - levels.start
            search.explore([search.best.partition.replace(offset, part.best.partition)])
        search.explore(self._joint_starts(search, alone))
        search.climb()
        # The verdict compares two maxima, so each side may start from what the other found.
        for level, side in enumerate(alone):
            side.explore([search.best.partition.level(level)])
            side.climb()
        search.explore([Partition.join([side.best.partition for side in alone])])
        search.climb()
        return search

    def _joint_starts(self, search: Search, alone: Sequence[Search]) -> Iterator[Partition]:
        """Blocks too faint for one level alone can show with the help of its neighbour."""
        solution, current = search.solution, search.best.partition
        for lower, affiliation in enumerate(search.model.affiliations):
            upper = lower + 1
            for level, other, links in (lower, upper, affiliation), (upper, lower, affiliation.T):
                if current.n_blocks[other] > 1:
                    probabilities = solution.level_probabilities(other)
                    yield current.replace(level, proposals.inherited(links, probabilities))
        for extra in range(1, _LOOK_AHEAD + 1):
            ahead = [side.visits.get((side.best.n_blocks[0] + extra,)) for side in alone]
            for level, visit in enumerate(ahead):
                if visit:
                    yield current.replace(level, visit.partition)
            if all(ahead):
                yield Partition.join([visit.partition for visit in ahead if visit])
