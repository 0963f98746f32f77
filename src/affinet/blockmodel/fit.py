"""The public functions that fit block models."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from affinet._numerics.threads import serial_blas
from affinet.blockmodel.bipartite import BipartiteFit
from affinet.blockmodel.block_fit import ExploredModel
from affinet.blockmodel.criteria import CRITERIA
from affinet.blockmodel.estimates import levels_of, sides_of
from affinet.blockmodel.given_blocks import as_partition
from affinet.blockmodel.independence.pair import coarse_probabilities
from affinet.blockmodel.multilevel import IndependentFit, MultilevelFit
from affinet.blockmodel.result import SBMFit
from affinet.blockmodel.search.analysis import Analysis
from affinet.blockmodel.search.effort import Effort
from affinet.blockmodel.search.soft import Search, Visit
from affinet.blockmodel.settings import BlockSettings, most_blocks
from affinet.checks import generator, thread_count
from affinet.data.networks import as_hierarchy
from affinet.data.two_mode import as_two_mode
from affinet.data.validated import Family, Hierarchy, TwoMode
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
        are ``"bernoulli"`` if all are 1, or else ``"weighted"``. Counts may be ``"poisson"``.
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
    chosen = _settings(n_blocks, criterion, settings, len(levels))
    with serial_blas():
        analysis = _analyse(hierarchy, chosen, start, rng, threads, progress)
        alone, effort = analysis.alone, analysis.effort
        first = [(side.solution, levels_of(side.solution, effort.threads)[0]) for side in alone]
        pairs = [analysis.join(levels[lower : lower + 2]) for lower in levels[:-1]]
        whole = pairs[0] if len(pairs) == 1 else analysis.join(levels, list(enumerate(pairs)))
        joined = levels_of(whole.solution, effort.threads)
        apart = [
            level if side.solution is solution else levels_of(side.solution, effort.threads)[0]
            for side, (solution, level) in zip(alone, first, strict=True)
        ]

    def is_preferred(search: Search, lowest: int) -> bool:
        counts = search.best.partition.n_blocks
        # Unless affiliations link two levels with blocks, the models differ by rounding alone.
        linked = zip(itertools.pairwise(counts), hierarchy.affiliations[lowest:], strict=False)
        separately = sum(side.best.score for side in alone[lowest : lowest + len(counts)])
        is_linked = any(min(pair) > 1 and links.nnz > 1 for pair, links in linked)
        return is_linked and search.best.score > separately

    scores = [_scores(side.best, chosen.criterion) for side in alone]
    return MultilevelFit(
        **_search_fields(whole, chosen, list(enumerate(alone)) if pairs else []),
        levels=joined,
        affiliations=hierarchy.affiliations,
        independent=IndependentFit(
            levels=tuple(apart), **{name: sum(each[name] for each in scores) for name in scores[0]}
        ),
        prefers_multilevel=is_preferred(whole, 0),
        pair_preferences=tuple(map(is_preferred, pairs, levels)),
        separate_probabilities=tuple(coarse_probabilities(level) for _, level in first),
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
    chosen = _settings([n_blocks], criterion, settings, 1)
    with serial_blas():
        (search,) = _analyse(hierarchy, chosen, starts, rng, threads, progress).alone
        levels = levels_of(search.solution, search.effort.threads)
    return SBMFit(**_search_fields(search, chosen), levels=levels, affiliations=())


@takes(BlockSettings)
def fit_bipartite(
    matrix: Any,
    n_blocks: Sequence[BlockCounts] | BlockCounts = None,
    criterion: str = BlockSettings.criterion,
    seed: int | np.random.Generator = 0,
    *,
    family: Family | None = None,
    start: Sequence[Any] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> BipartiteFit:
    """Fit the latent block model, which has blocks of rows and blocks of columns.

    ``matrix`` is an array, a frame or a two-mode graph. NaN is unobserved. The options are
    `fit_multilevel`'s, with the rows and the columns as the two levels.

    References
    ----------
    Govaert and Nadif (2003), Clustering with block mixture models.
    """
    network, chosen = as_two_mode(matrix, family), _settings(n_blocks, criterion, settings, 2)
    if len(set(chosen.degree_correction)) > 1:
        raise InputError(f"{argument('degree_correction')} is one choice for rows and columns.")
    with serial_blas():
        (search,) = _analyse(network, chosen, start, generator(seed), threads, progress).alone
        sides = sides_of(search.solution, search.effort.threads)
    return BipartiteFit(**_search_fields(search, chosen), **sides)


def _settings(n_blocks: Any, criterion: str, others: dict[str, Any], levels: int) -> BlockSettings:
    n_blocks = n_blocks.tolist() if isinstance(n_blocks, np.ndarray) else n_blocks
    return BlockSettings({"n_blocks": n_blocks, "criterion": criterion, **others}, levels)


def _analyse(
    data: Hierarchy | TwoMode,
    settings: BlockSettings,
    start: Sequence[Any] | None,
    rng: np.random.Generator,
    threads: int | None,
    progress: Progress | None,
) -> Analysis:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of (done, total), not {progress!r}.")
    is_two_mode = isinstance(data, TwoMode)
    nodes = (
        [data.rows, data.columns] if isinstance(data, TwoMode) else [n.nodes for n in data.networks]
    )
    free = range(1, most_blocks(settings.criterion) + 1)
    allowed = [
        _allowed(q or free, labels) for q, labels in zip(settings.n_blocks, nodes, strict=True)
    ]
    starts = [] if start is None else [as_partition("start", start, nodes)]
    for level, q in enumerate(starts[0].n_blocks if starts else ()):
        if q not in allowed[level]:
            raise InputError(
                f"{argument('start')} has {q} blocks on level {level}, "
                f"which {argument('n_blocks')} rules out."
            )
    criterion = CRITERIA[settings.criterion]
    effort = Effort(criterion, rng, thread_count(threads), settings.time_limit, progress)
    return Analysis(data, allowed, settings.degree_correction[is_two_mode:], starts, effort)


def _allowed(wanted: range, nodes: pd.Index) -> range:
    size = len(nodes)
    if wanted.start > size:
        raise InputError(
            f"{argument('n_blocks')} asks for {wanted.start} blocks on a level of {size} nodes."
        )
    return range(wanted.start, min(wanted.stop, size + 1))


def _scores(visit: Visit, criterion: str) -> dict[str, float]:
    """Beside the evidence, ICL and BIC are those of the slides' model at the same blocks."""
    is_evidence = criterion == "evidence"
    model = visit.model.uncorrected if is_evidence else visit.model
    icl = visit.score if criterion == "icl" else model.icl(visit.partition)
    bic = visit.bound - model.penalty(visit.partition.n_blocks) if model is visit.model else icl
    return {"icl": icl, "bic": bic, "evidence": visit.score if is_evidence else math.nan}


def _search_fields(
    chosen: Search, settings: BlockSettings, others: Sequence[tuple[int, Search]] = ()
) -> dict[str, Any]:
    """``others`` are searches whose visits are listed too, each with its lowest level."""
    visits = [
        (lowest, visit)
        for lowest, search in [(0, chosen), *others]
        for _, visit in sorted(search.visits.items())
    ]
    scores = {visit: _scores(visit, settings.criterion) for _, visit in visits}
    return {
        **scores[chosen.best],
        "criterion": settings.criterion,
        "settings": settings.record(),
        "bounds": chosen.solution.trace,
        "converged": chosen.solution.converged,
        "timed_out": chosen.effort.timed_out,
        "models": tuple(
            ExploredModel(
                lowest,
                visit.partition.n_blocks,
                visit.partition.blocks,
                bound=visit.bound,
                **scores[visit],
            )
            for lowest, visit in visits
        ),
    }
