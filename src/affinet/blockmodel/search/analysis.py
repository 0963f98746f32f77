"""The searches behind one fit: each level alone, then the levels together."""

from collections.abc import Iterator, Sequence

from affinet.blockmodel.criteria import Evidence, Solution
from affinet.blockmodel.degrees import corrected
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search.alone import FEW, LOOK_AHEAD, MOST_SOFT, search_alone
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.search.hard import GREEDY, judge, settle
from affinet.blockmodel.search.proposals import inherited
from affinet.blockmodel.search.soft import MOST_CLIMBED, ROUGH, Search
from affinet.blockmodel.structure import Layer, parts_of
from affinet.data.validated import Hierarchy, TwoMode

# Below this many ties and nodes, threads cost more than they save.
_WORTH_THREADS = 100_000


class Analysis:
    """Searches each network alone. `join` then searches models of several levels.

    ``allowed`` and the partitions in ``starts`` run over node sets, and ``corrections`` over
    networks.
    """

    def __init__(
        self,
        data: Hierarchy | TwoMode,
        allowed: Sequence[range],
        corrections: Sequence[bool | None],
        starts: Sequence[Partition],
        effort: Effort,
    ) -> None:
        layers, self.affiliations = parts_of(data)
        self.starts, self.effort, self.alone = starts, effort, []
        if sum(layer.network.ties.nnz + sum(layer.sizes) for layer in layers) < _WORTH_THREADS:
            effort.threads = 1
        for level, (layer, correction) in enumerate(zip(layers, corrections, strict=True)):
            sets = range(level, level + len(layer.sizes))
            given, wanted = [start.part(sets) for start in starts], allowed[sets.start : sets.stop]
            # Levels still to come keep a share of the time, and so does joining them.
            with effort.share(_work(layers[level:], len(layers) > 1)):
                found = search_alone(
                    layer, self.affiliations[level], wanted, correction, given, effort
                )
            self.alone.append(found)

    def join(self, levels: range, parts: Sequence[tuple[int, Search]] = ()) -> Search:
        """Search ``levels`` together. ``parts`` are finished searches, by their lowest levels."""
        if len(levels) == 1:
            return self.alone[levels.start]
        alone, criterion = self.alone[levels.start : levels.stop], self.effort.criterion
        layers = [side.model.layers[0] for side in alone]
        model = Model(layers, self.affiliations[levels.start : levels.stop])
        search = Search(model, [side.proposers[0] for side in alone], self.effort)
        separate, given = _separate(alone), [start.part(levels) for start in self.starts]
        is_evidence = isinstance(criterion, Evidence)
        is_soft = all(side.solution.state.probabilities is not None for side in alone)
        if is_evidence and self.effort.is_late():
            pass
        elif is_soft or max(separate.n_blocks) <= FEW:
            search.explore([*given, separate])
            for lowest, part in parts:
                found = part.best.partition
                search.explore([search.best.partition.replace(lowest - levels.start, found)])
            _climb_together(search, alone, FEW if is_evidence else MOST_CLIMBED)
        else:
            found_before = [
                separate.replace(at - levels.start, p.best.partition) for at, p in parts
            ]
            for start in [*given, *found_before, separate]:
                search.offer(judge(model, start))
                search.offer(judge(model, settle(model, start, GREEDY, self.effort)))
            for level, side in enumerate(alone):
                side.offer(judge(side.model, search.best.partition.level(level)))
        if isinstance(criterion, Evidence):
            # So joining changes a level's blocks only for the better.
            search.offer(criterion.together(model, [side.solution for side in alone]))
        return search


def refit(
    data: Hierarchy | TwoMode, corrections: Sequence[bool], start: Partition, effort: Effort
) -> Solution:
    """The nearest optimum to a partition, at its block counts and with no search."""
    layers, affiliations = parts_of(data)
    pairs = zip(layers, corrections, strict=True)
    model = Model([corrected(layer) if wanted else layer for layer, wanted in pairs], affiliations)
    if isinstance(effort.criterion, Evidence) and max(start.n_blocks) > MOST_SOFT:
        return judge(model, settle(model, start, GREEDY, effort))
    rough = effort.criterion.judge(model, *model.run(start.n_blocks, model.spread(start), ROUGH))
    return effort.criterion.refine(rough, effort.is_late)


def _work(layers: Sequence[Layer], will_join: bool) -> float:
    """The first layer's share of the work that is left."""
    sizes = [layer.network.ties.nnz + sum(layer.sizes) for layer in layers]
    return (sizes[0] / sum(sizes) + 1 / len(sizes)) / 2 * (0.8 if will_join else 1)


def _separate(alone: Sequence[Search]) -> Partition:
    return Partition.join([side.best.partition for side in alone])


def _climb_together(search: Search, alone: Sequence[Search], most_blocks: int) -> None:
    search.explore(_joint_starts(search, alone))
    search.climb(most_blocks)
    # The two models are compared at their maxima, so each may start from what the other found.
    for level, side in enumerate(alone):
        if search.solution.priors:
            # Plain VEM would undo blocks that only the colleague effect holds together.
            criterion, state = (
                side.effort.criterion,
                side.model.state_at(search.solution.memberships(level)),
            )
            side.offer(
                criterion.refine(criterion.judge_as_is(side.model, state), side.effort.is_late)
            )
        else:
            side.explore([search.best.partition.level(level)])
        side.climb(most_blocks)
    search.explore([_separate(alone)])
    search.climb(most_blocks)


def _joint_starts(search: Search, alone: Sequence[Search]) -> Iterator[Partition]:
    """Blocks too faint for one level alone can show with the help of its neighbour."""
    solution, current = search.solution, search.best.partition
    for lower, affiliation in enumerate(search.model.affiliations[:-1]):
        assert affiliation is not None
        upper, links = lower + 1, affiliation.totals.by_row
        for level, other, to_other in (lower, upper, links), (upper, lower, links.T):
            if current.n_blocks[other] > 1:
                yield current.replace(level, inherited(to_other, solution.memberships(other)))
    for extra in range(1, LOOK_AHEAD + 1):
        ahead = [side.visits.get((side.best.partition.n_blocks[0] + extra,)) for side in alone]
        for level, visit in enumerate(ahead):
            if visit:
                yield current.replace(level, visit.partition)
        if all(ahead):
            yield Partition.join([visit.partition for visit in ahead if visit])
