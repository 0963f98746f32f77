"""The search of one network on its own, with or without degree correction.

Hard moves find clear blocks, however many. Soft fits find faint ones, which no hard partition
shows, so they have the last word wherever the blocks are few.
"""

from collections.abc import Sequence

from affinet.blockmodel import degrees
from affinet.blockmodel.criteria import Evidence, Solution
from affinet.blockmodel.graph import TOTAL
from affinet.blockmodel.model import Model
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.search.halving import by_degree
from affinet.blockmodel.search.hard import HardSearch, judge
from affinet.blockmodel.search.proposals import Proposer
from affinet.blockmodel.search.soft import MOST_CLIMBED, Search
from affinet.blockmodel.structure import Layer, Relation

# Up to FEW blocks, soft fits search afresh. Up to MOST_SOFT, they refine what hard moves found.
FEW, MOST_SOFT = 8, 24
# Starts lie up to this many blocks from the best guess, as the criterion can dip on the way.
LOOK_AHEAD = 2
_REGULAR = 4
# The other model is searched if it is within this many nats, and this many for each node.
_CLOSE, _CLOSE_PER_NODE = 30.0, 0.05


def search_alone(
    layer: Layer,
    affiliation: Relation | None,
    allowed: Sequence[range],
    correction: bool | None,
    starts: Sequence[Partition],
    effort: Effort,
) -> Search:
    """``correction`` is None to let the evidence choose, and to go without under ICL or BIC."""

    def new(layer: Layer) -> Search:
        model = Model([layer], [affiliation])
        return Search(model, [Proposer(model, allowed, effort)], effort)

    search = new(degrees.corrected(layer) if correction else layer)
    if not isinstance(effort.criterion, Evidence):
        _by_likelihood(search, starts)
    elif correction is None and degrees.could_gain(layer):
        return _better_of(new(degrees.corrected(layer)), search, starts)
    else:
        _by_evidence(search, _hard(search).from_regions(), starts)
    return search


def _by_likelihood(search: Search, starts: Sequence[Partition]) -> None:
    """ICL and BIC rarely want many blocks, so hard moves wait until soft fits have found some."""
    search.explore(starts)
    if max(allowed.start for allowed in search.allowed) <= MOST_CLIMBED:
        _start_softly(search)
        search.climb(FEW)
    if not search.visits or max(search.best.partition.n_blocks) > FEW:
        hard = _hard(search)
        first = hard.from_regions()
        best = max([first, *hard.rounds(first)], key=lambda solution: solution.score)
        search.explore([best.state.partition])
        search.climb()


def _by_evidence(search: Search, first: Solution, starts: Sequence[Partition]) -> None:
    hard = _hard(search)
    for start in starts:
        search.offer(judge(search.model, start))
        search.offer(hard.descend(start))
    search.offer(first)
    for solution in hard.rounds(search.solution):
        search.offer(solution)
    most = max(search.best.partition.n_blocks)
    if most <= FEW or (most <= MOST_SOFT and _is_regular(search.solution)):
        search.explore(
            [search.best.partition, *(s for s in starts if max(s.n_blocks) <= MOST_SOFT)]
        )
        if most <= FEW and not search.effort.is_late():
            _start_softly(search)
        search.climb(MOST_SOFT if _is_regular(search.solution) else FEW)


def _is_regular(solution: Solution) -> bool:
    """VEM has no hierarchy to lean on. Where sparse cells differ widely, it is overconfident."""
    model, priors = solution.model, solution.priors
    assert priors is not None
    concentration = priors.smoothing.cells[model.sides[0], 0, TOTAL]
    return not model.layers[0].counts.corrected or concentration >= _REGULAR


def _better_of(corrected: Search, plain: Search, starts: Sequence[Partition]) -> Search:
    """Search the model that leads after one descent, and then the other if it could overtake."""
    with_correction = _hard(corrected).from_regions()
    without = judge(plain.model, with_correction.state.partition)
    leader, rival = (
        (plain, corrected) if without.score > with_correction.score else (corrected, plain)
    )
    _by_evidence(leader, without if leader is plain else with_correction, starts)

    start, reach = (
        judge(rival.model, leader.best.partition),
        _CLOSE + _CLOSE_PER_NODE * plain.model.size,
    )
    if rival is plain and max(start.n_blocks) <= FEW and start.score + reach < leader.best.score:
        # What looks like degree heterogeneity may be a few blocks that differ in degree.
        finer = _hard(plain).from_halves(start.state.partition, by_degree)
        start, reach = finer, reach + (finer.score - start.score) / 4
    if start.score + reach < leader.best.score:
        return leader
    _by_evidence(rival, start, starts)
    return rival if rival.best.rank > leader.best.rank else leader


def _hard(search: Search) -> HardSearch:
    return HardSearch(search.model, search.allowed, search.effort)


def _start_softly(search: Search) -> None:
    (proposer,) = search.proposers
    guess = max(proposer.counts_near(proposer.embeddings[0].signals))
    search.explore(proposer.spectral(proposer.counts_near(q)) for q in (1, guess))
    nearby = {proposer.counts_near(q) for q in range(guess - LOOK_AHEAD, guess + LOOK_AHEAD + 1)}
    if guess <= FEW:
        search.explore([*map(proposer.spectral, sorted(nearby)), proposer.by_degree()])
