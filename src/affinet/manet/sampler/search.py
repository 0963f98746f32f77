"""The search for the highest mode, in which all chains then start.

Short runs, called pilots, go through a knock-out. The first come from random starts. If they
disagree, later ones start near the best modes so far. None of them adds a draw to the fit.
"""

import math
from collections.abc import Sequence

import numpy as np

from affinet.manet.sampler.chain import Chain, Position
from affinet.manet.sampler.crew import Crew
from affinet.manet.sampler.modes import Mode, are_alike, mode_of, start_near
from affinet.manet.sampler.target import Target

_RANDOM_STARTS = 16  # for each chain
_CHALLENGERS = 24  # in each later round
_FINALISTS = 4
_KEPT_MODES = 8
_HEAT_SWEEPS, _FINAL_SWEEPS, _REMEASURING_SWEEPS = 24, 60, 100
FIRST_ROUND_SWEEPS = _RANDOM_STARTS * _HEAT_SWEEPS + _FINALISTS * _FINAL_SWEEPS
_ROUND_SWEEPS = _CHALLENGERS * _HEAT_SWEEPS + _FINALISTS * (_FINAL_SWEEPS + _REMEASURING_SWEEPS)

# The search ends after this many rounds without a clearly higher leader. A runner-up that is
# close behind shows a rugged posterior, which gets more.
_PATIENCE, _PATIENCE_IF_RUGGED, _RUGGED_GAP = 2, 15, 100
_MOST_SECONDS, _FEWEST_ROUNDS = 20, 3
# A mode this far below the best, in mean log-likelihood, is no rival.
_RIVAL_GAP = 10

# Larger data are searched on a sample of actors, with enough attendances for each parameter.
_SEARCHED_ACTORS, _ATTENDANCES_PER_PARAMETER = 4_000, 25


def find_modes(chains: Sequence[Chain], crew: Crew, most_sweeps: float) -> list[Mode]:
    """The highest mode that was found, and then its rivals."""
    target, rng = chains[0].target, chains[0].rng
    n_actors, n_searched = len(target.attendance), _count_searched(target)
    if n_searched >= n_actors:
        return _contenders(_search(chains, crew, most_sweeps), target, _RIVAL_GAP)
    sample = target.of_actors(rng.choice(n_actors, n_searched, replace=False))
    modes = _search([Chain(sample, chain.rng) for chain in chains], crew, most_sweeps)
    starts = [mode.position for mode in _contenders(modes, target, _RUGGED_GAP)]
    modes = _distinct(_fly(chains, crew, starts, _FINAL_SWEEPS), target)
    return _contenders(modes, target, _RIVAL_GAP)


def _count_searched(target: Target) -> int:
    density = (1 + int(np.count_nonzero(target.attendance == 1))) / target.attendance.size
    needed = _ATTENDANCES_PER_PARAMETER * target.n_clusters / density
    return max(_SEARCHED_ACTORS, 20 * len(target.heirs.bits), round(needed))


def _search(chains: Sequence[Chain], crew: Crew, most_sweeps: float) -> list[Mode]:
    target, rng = chains[0].target, chains[0].rng
    starts = [chain.random_position() for _ in range(_RANDOM_STARTS) for chain in chains]
    modes = _knock_out(chains, crew, starts, [], _FINALISTS * len(chains))
    if len(modes) == 1 or target.n_clusters == 1:
        return modes[:1]

    affordable = max(_MOST_SECONDS / target.sweep_seconds, _FEWEST_ROUNDS * _ROUND_SWEEPS)
    fruitless, record = 0, modes[0].height
    for _ in range(int(min(affordable, most_sweeps) / _ROUND_SWEEPS)):
        crew.to_come += _ROUND_SWEEPS
        ranks = (rng.geometric(0.5, _CHALLENGERS - 4) - 1) % len(modes)
        starts = [start_near(modes[rank], target, rng) for rank in ranks]
        starts += [chains[0].random_position() for _ in range(4)]
        modes = _knock_out(chains, crew, starts, modes, _FINALISTS)
        modes = _remeasure(chains, crew, modes)
        gain = modes[0].height - record - _error(modes[0], target)
        fruitless, record = (
            0 if gain > _RIVAL_GAP / 2 else fruitless + 1,
            max(record, modes[0].height),
        )
        rugged = len(modes) > 1 and modes[0].height - modes[1].height < _RUGGED_GAP
        if fruitless >= (_PATIENCE_IF_RUGGED if rugged else _PATIENCE):
            break
    return modes


def _fly(chains: Sequence[Chain], crew: Crew, starts: list[Position], sweeps: int) -> list[Mode]:
    """A pilot from each start. The chains take turns to run them."""
    ends: list[Mode] = []
    for first in range(0, len(starts), len(chains)):
        busy = chains[: len(starts) - first]
        for chain, start in zip(busy, starts[first:], strict=False):
            chain.move_to(start)
            chain.begin(burn_in=min(sweeps // 2, _FINAL_SWEEPS // 2))
        crew.advance(busy, sweeps)
        ends += map(mode_of, busy)
    return ends


def _knock_out(
    chains: Sequence[Chain], crew: Crew, starts: list[Position], known: list[Mode], places: int
) -> list[Mode]:
    """The known modes, and those of the best pilots that end in none of them."""
    heats = sorted(_fly(chains, crew, starts, _HEAT_SWEEPS), key=lambda mode: -mode.height)
    finalists: list[Mode] = []
    for mode in heats:
        if len(finalists) < places and not (known and _is_among(mode, known + finalists)):
            finalists.append(mode)
    finalists = _fly(chains, crew, [mode.position for mode in finalists], _FINAL_SWEEPS)
    finalists = [mode for mode in finalists if not _is_among(mode, known)]
    return _distinct(known + finalists, chains[0].target)


def _remeasure(chains: Sequence[Chain], crew: Crew, modes: list[Mode]) -> list[Mode]:
    """Run on in the highest modes. Otherwise the leader would be the one with the most luck."""
    modes = sorted(modes, key=lambda mode: -mode.height)
    later = _fly(chains, crew, [mode.position for mode in modes[:_FINALISTS]], _REMEASURING_SWEEPS)
    for old, new in zip(modes, later, strict=False):
        if _is_among(new, [old]):
            new.height += (old.height - new.height) * old.sweeps / (old.sweeps + new.sweeps)
            new.sweeps += old.sweeps
    return _distinct(later + modes[_FINALISTS:], chains[0].target)


def _is_among(mode: Mode, others: list[Mode]) -> bool:
    return any(are_alike(mode.memberships, other.memberships) for other in others)


def _error(mode: Mode, target: Target) -> float:
    """Roughly that of a height. With p parameters, the log-likelihood has variance p / 2."""
    return math.sqrt(target.n_clusters * target.n_parameters / mode.sweeps)


def _distinct(modes: list[Mode], target: Target) -> list[Mode]:
    """Each mode once, from the one that is most surely high."""
    kept: list[Mode] = []
    for mode in sorted(modes, key=lambda mode: 2 * _error(mode, target) - mode.height):
        if len(kept) < _KEPT_MODES and not _is_among(mode, kept):
            kept.append(mode)
    return kept


def _contenders(modes: list[Mode], target: Target, gap: float) -> list[Mode]:
    close = (mode for mode in modes if mode.height + _error(mode, target) > modes[0].height - gap)
    return list(close)[:_FINALISTS]
