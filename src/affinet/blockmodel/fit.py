"""The public functions that fit and score block models."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from affinet._numerics.threads import serial_blas
from affinet.blockmodel.analysis import Analysis
from affinet.blockmodel.block_fit import ExploredModel
from affinet.blockmodel.chain import stack
from affinet.blockmodel.estimates import levels_of
from affinet.blockmodel.independence.pair import coarse_probabilities
from affinet.blockmodel.model import Model, Partition
from affinet.blockmodel.multilevel import IndependentFit, MultilevelFit
from affinet.blockmodel.result import SBMFit
from affinet.blockmodel.search import Search
from affinet.blockmodel.settings import MAX_BLOCKS, BlockSettings
from affinet.checks import generator, thread_count
from affinet.data.networks import as_hierarchy
from affinet.data.validated import Adjacency, Family, Hierarchy
from affinet.errors import InputError, argument
from affinet.settings import takes

BlockCounts = int | range | None
Progress = Callable[[int, int | None], None]


@takes(BlockSettings)
def fit_multilevel(
    networks: Sequence[Any],
    affiliations: Sequence[Any],
    n_blocks: Sequence[BlockCounts] | BlockCounts = None,
    criterion: str = BlockSettings.criterion,
    seed: int | np.random.Generator = 0,
    *,
    directed: bool | Sequence[bool | None] | None = None,
    family: Family | Sequence[Family | None] | None = None,
    start: Sequence[Any] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> MultilevelFit:
    """Fit the multilevel stochastic block model, and judge whether its levels are independent.

    Parameters
    ----------
    networks
        One per level, lowest first: a matrix, a NetworkX graph or a `Network`. NaN is unobserved.
    affiliations
        One fewer. Rows are the lower level's nodes, and columns the upper level's.
    directed, family
        One value, or one per level. By default only an asymmetric matrix is directed, and ties
        are ``"bernoulli"``; counts are ``"poisson"``.
    start
        Per level, a block label for each node. The search starts there as well as elsewhere.
    threads
        How many threads a large fit may use. The result does not depend on it.
    progress
        Called as ``progress(models_fitted, None)``.

    Examples
    --------
    >>> import affinet
    >>> alpha, gamma = [[0.5, 0.1], [0.1, 0.5]], [[0.9, 0.1], [0.1, 0.9]]
    >>> data = affinet.simulate_multilevel([120, 40], [alpha, alpha], [gamma], [0.5, 0.5])
    >>> fit = affinet.fit_multilevel(data.networks, data.affiliations)
    >>> fit.n_blocks, fit.interdependent
    ((2, 2), True)

    References
    ----------
    Chabert-Liddell, Donnet and Barbillon (2020), A Stochastic Block Model for Multilevel Networks.
    """
    hierarchy = as_hierarchy(networks, affiliations, directed, family)
    levels, rng = range(len(hierarchy.networks)), generator(seed)
    if isinstance(n_blocks, np.ndarray):
        n_blocks = n_blocks.tolist()
    chosen = BlockSettings({"n_blocks": n_blocks, "criterion": criterion, **settings}, len(levels))
    with serial_blas():
        analysis = _analyse(hierarchy, chosen, start, rng, threads, progress)
        alone = analysis.alone
        separate = tuple(coarse_probabilities(levels_of(side.solution)[0]) for side in alone)
        pairs = [analysis.join(levels[lower : lower + 2]) for lower in levels[:-1]]
        whole = pairs[0] if len(pairs) == 1 else analysis.join(levels, pairs)

    def is_preferred(search: Search) -> bool:
        model, together = search.model, getattr(search.best, chosen.criterion)
        apart = sum(getattr(alone[level].best, chosen.criterion) for level in model.levels)
        # Unless affiliations link two levels with blocks, the models differ by rounding alone.
        linked = zip(itertools.pairwise(search.best.n_blocks), model.affiliations, strict=True)
        return any(min(pair) > 1 and links.nnz > 1 for pair, links in linked) and together > apart

    return MultilevelFit(
        **_chain_fields(whole, [whole, *alone] if pairs else alone),
        settings=chosen.record(),
        independent=IndependentFit(
            levels=tuple(levels_of(side.solution)[0] for side in alone),
            icl=sum(side.best.icl for side in alone),
            bic=sum(side.best.bic for side in alone),
        ),
        prefers_multilevel=is_preferred(whole),
        pair_preferences=tuple(map(is_preferred, pairs)),
        separate_probabilities=separate,
        permutation_seed=int(rng.integers(2**53)),
    )


@takes(BlockSettings)
def fit_sbm(
    network: Any,
    n_blocks: BlockCounts = None,
    criterion: str = BlockSettings.criterion,
    seed: int | np.random.Generator = 0,
    *,
    directed: bool | None = None,
    family: Family | None = None,
    start: Any = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> SBMFit:
    """Fit a stochastic block model. The options are `fit_multilevel`'s, for one level."""
    hierarchy = as_hierarchy([network], [], directed, family)
    starts, rng = None if start is None else [start], generator(seed)
    chosen = BlockSettings({"n_blocks": [n_blocks], "criterion": criterion, **settings}, 1)
    with serial_blas():
        (search,) = _analyse(hierarchy, chosen, starts, rng, threads, progress).alone
    return SBMFit(**_chain_fields(search, [search]), settings=chosen.record())


def partition_icl(
    networks: Sequence[Any],
    affiliations: Sequence[Any],
    blocks: Sequence[Any],
    *,
    independent: bool = False,
    directed: bool | Sequence[bool | None] | None = None,
    family: Family | Sequence[Family | None] | None = None,
) -> float:
    """The ICL of given blocks, under the multilevel model or under independent SBMs.

    ``blocks`` has, per level, a block label for each node. Nothing is fitted but θ.
    """
    hierarchy = as_hierarchy(networks, affiliations, directed, family)
    partition, chain = _as_partition("blocks", blocks, hierarchy), stack(hierarchy)
    levels = range(len(hierarchy.networks))
    if not independent:
        return Model(hierarchy, chain, levels).icl(partition)
    return math.fsum(
        Model(hierarchy, chain, levels[level : level + 1]).icl(partition.level(level))
        for level in levels
    )


def _analyse(
    hierarchy: Hierarchy,
    settings: BlockSettings,
    start: Sequence[Any] | None,
    rng: np.random.Generator,
    threads: int | None,
    progress: Progress | None,
) -> Analysis:
    if any(network.family == "weighted" for network in hierarchy.networks):
        raise InputError("Weighted ties cannot be fitted yet. Set the family to bernoulli.")
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of (done, total), not {progress!r}.")
    allowed = list(map(_allowed, settings.n_blocks, hierarchy.networks))
    starts = [] if start is None else [_as_partition("start", start, hierarchy)]
    for level, q in enumerate(starts[0].n_blocks if starts else ()):
        if q not in allowed[level]:
            raise InputError(
                f"{argument('start')} has {q} blocks on level {level}, "
                f"which {argument('n_blocks')} rules out."
            )
    threads = thread_count(threads)
    return Analysis(hierarchy, allowed, settings.criterion, starts, rng, threads, progress)


def _allowed(wanted: range | None, network: Adjacency) -> range:
    size, wanted = len(network.nodes), wanted or range(1, MAX_BLOCKS + 1)
    if wanted.start > size:
        raise InputError(
            f"{argument('n_blocks')} asks for {wanted.start} blocks on a level of {size} nodes."
        )
    return range(wanted.start, min(wanted.stop, size + 1))


def _as_partition(name: str, levels: Sequence[Any], hierarchy: Hierarchy) -> Partition:
    if not isinstance(levels, Sequence | np.ndarray) or len(levels) != len(hierarchy.networks):
        raise InputError(
            f"{name} needs one entry for each of the {len(hierarchy.networks)} levels."
        )
    parts = []
    for level, (labels, network) in enumerate(zip(levels, hierarchy.networks, strict=True)):
        nodes, where = network.nodes, f"{name}, on level {level},"
        if not _is_flat(labels):
            raise InputError(f"{where} must be a list or Series with a block for each node.")
        if len(labels) != len(nodes):
            raise InputError(f"{where} has {len(labels)} entries for {len(nodes)} nodes.")
        series = pd.Series(labels, None if isinstance(labels, pd.Series | Mapping) else nodes)
        blocks, distinct = pd.factorize(series[~series.index.duplicated()].reindex(nodes))
        if (blocks < 0).any():
            raise InputError(f"{where} has no block for node {nodes[blocks < 0].tolist()[0]!r}.")
        if len(distinct) > MAX_BLOCKS:
            raise InputError(f"{where} has {len(distinct)} blocks; the limit is {MAX_BLOCKS}.")
        parts.append(Partition.of(blocks.astype(np.int8), len(distinct)))
    return Partition.join(parts)


def _is_flat(labels: Any) -> bool:
    if isinstance(labels, list | tuple):
        return all(map(pd.api.types.is_hashable, labels))
    return isinstance(labels, Mapping | range) or getattr(labels, "ndim", 0) == 1


def _chain_fields(chosen: Search, searches: Sequence[Search]) -> dict[str, Any]:
    best, solution = chosen.best, chosen.solution
    return {
        "levels": levels_of(solution),
        "affiliations": chosen.model.affiliations,
        "criterion": chosen.effort.criterion,
        "icl": best.icl,
        "bic": best.bic,
        "bounds": solution.bounds,
        "converged": solution.converged,
        "models": tuple(
            ExploredModel(
                search.model.levels.start,
                n_blocks,
                visit.partition.blocks,
                visit.icl,
                visit.bic,
                visit.bound,
            )
            for search in searches
            for n_blocks, visit in sorted(search.visits.items())
        ),
    }
