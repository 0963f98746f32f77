"""Networks drawn from the model, in time and memory proportional to their ties."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from affinet.blockmodel.ties import draw_ties, redraw_among_colleagues
from affinet.checks import fraction, generator, one_of, per_level, whole_number
from affinet.data.validated import Adjacency, Family
from affinet.errors import InputError

AFFILIATIONS = ("preferential", "uniform", "lognormal", "identity")


@dataclass(frozen=True, eq=False)
class SimulatedLevels:
    """Networks to fit, lowest level first, and the truth behind them.

    ``complete`` has each level's ties before any dyad was hidden.
    """

    networks: tuple[Adjacency, ...]
    affiliations: tuple[sparse.csr_array, ...]
    blocks: tuple[np.ndarray, ...]
    complete: tuple[sparse.csr_array, ...]


def simulate_multilevel(
    sizes: Sequence[int],
    connectivity: Sequence[ArrayLike],
    mixing: Sequence[ArrayLike],
    proportions: ArrayLike,
    *,
    directed: bool | Sequence[bool] = False,
    family: Family | Sequence[Family] = "bernoulli",
    affiliation: str = "preferential",
    unaffiliated: float = 0.0,
    multiple: float = 0.0,
    unobserved: float | Sequence[float] = 0.0,
    host_concentration: float = np.inf,
    colleague_ties: float | None = None,
    size_spread: float = 1.0,
    size_effect: float = 0.0,
    seed: int | np.random.Generator = 0,
) -> SimulatedLevels:
    """Draw a chain of levels. Lists run from the lowest level up.

    Parameters
    ----------
    sizes, connectivity
        Each level's number of nodes, and its Q × Q matrix α.
    mixing
        γ for each level but the top: blocks × upper blocks, with columns that sum to 1.
    proportions
        π, the top level's block proportions.
    directed, family, unobserved
        One value, or one per level. ``unobserved`` is the chance that a dyad is hidden.
    affiliation
        ``"preferential"``: nodes join one at a time, choosing in proportion to size plus one.
        ``"uniform"``: all choices are alike. ``"identity"``: node i joins node i, as in time.
        ``"lognormal"``: hosts' expected sizes are lognormal, with σ = ``size_spread``.
    unaffiliated, multiple
        The chance that a node has no affiliation, and that an affiliated one has a second.
        Unaffiliated nodes take their block from the level's overall proportions.
    host_concentration
        Makes colleagues tend to share a block. Each host's block shares are Dirichlet around its
        column of γ, with this concentration c. The correlation among colleagues is 1 / (1 + c).
    colleague_ties
        The chance of a tie, or the mean count, between two nodes that share a host, in place of α.
    size_effect
        Gives large hosts more ties. A host's α is scaled by (members + 1) to this power, over the
        level's mean of that. A chance above 1 counts as 1.
    """
    lists = sizes, connectivity, mixing
    counts = [len(each) if isinstance(each, Sequence | np.ndarray) else -1 for each in lists]
    if not counts[0] == counts[1] == counts[2] + 1 > 0:
        raise InputError(
            "Give lists: a size and a connectivity matrix per level, and one mixing matrix fewer."
        )
    levels, sizes = len(sizes), [whole_number("sizes", size, 1) for size in sizes]
    one_of("affiliation", affiliation, AFFILIATIONS)
    if affiliation == "identity" and len(set(sizes)) > 1:
        raise InputError(f"Identity affiliations need levels of one size, not {sizes}.")
    directions = [
        one_of("directed", d, (True, False)) for d in per_level("directed", directed, levels)
    ]
    families = per_level("family", family, levels)
    hidden = [fraction("unobserved", p) for p in per_level("unobserved", unobserved, levels)]
    unaffiliated, multiple = fraction("unaffiliated", unaffiliated), fraction("multiple", multiple)
    rates = list(map(_checked_connectivity, connectivity, directions, families))
    shares = _checked_shares("proportions", proportions, (len(rates[-1]),))
    _check_between("host_concentration", host_concentration, 1e-9, np.inf)
    _check_between("size_spread", size_spread, 0, 10)
    _check_between("size_effect", size_effect, -10, 10)
    if colleague_ties is not None:
        highest = 1 if "bernoulli" in families[:-1] else 1e15
        _check_between("colleague_ties", colleague_ties, 0, highest)

    rng = generator(seed)
    blocks = [rng.choice(len(shares), sizes[-1], p=shares)]
    affiliations: list[sparse.csr_array] = []
    for level in reversed(range(levels - 1)):
        gamma = _checked_shares("mixing", mixing[level], (len(rates[level]), len(shares)))
        shares = gamma @ shares
        links = _draw_affiliation(
            sizes[level : level + 2], affiliation, size_spread, unaffiliated, multiple, rng
        )
        blocks.insert(0, draw_blocks(links, blocks[0], gamma, shares, rng, host_concentration))
        affiliations.insert(0, links)
    complete = []
    for level in range(levels):
        how = directions[level], families[level], rng
        scaled = _propensities(affiliations[level - 1], size_effect) if level else None
        ties = draw_ties(blocks[level], rates[level], *how, scaled)
        if colleague_ties is not None and level < levels - 1:
            ties = redraw_among_colleagues(ties, affiliations[level], colleague_ties, *how)
        complete.append(ties)
    networks = [
        _hide(*level, rng) for level in zip(complete, hidden, directions, families, strict=True)
    ]
    return SimulatedLevels(tuple(networks), tuple(affiliations), tuple(blocks), tuple(complete))


def simulate_sbm(
    size: int, connectivity: ArrayLike, proportions: ArrayLike, **options: Any
) -> SimulatedLevels:
    """Draw one level. The options are those of `simulate_multilevel`."""
    return simulate_multilevel([size], [connectivity], [], proportions, **options)


def draw_blocks(
    affiliation: sparse.csr_array,
    upper_blocks: np.ndarray,
    mixing: np.ndarray,
    unaffiliated_proportions: np.ndarray,
    rng: np.random.Generator,
    concentration: float = np.inf,
) -> np.ndarray:
    """Each node's block, from the mixture of its hosts' shares, which lie around γ's columns."""
    shares = mixing.T[upper_blocks]
    if concentration < np.inf:
        # Dirichlet draws on the log scale, since small shapes underflow.
        shapes = np.maximum(concentration * shares, 1e-300)
        logs = np.log(rng.gamma(shapes + 1)) - rng.exponential(size=shapes.shape) / shapes
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
    chances = affiliation @ shares
    chances[np.diff(affiliation.indptr) == 0] = unaffiliated_proportions
    return (rng.random((len(chances), 1)) >= chances.cumsum(axis=1)[:, :-1]).sum(axis=1)


def _draw_affiliation(
    sizes: Sequence[int],
    rule: str,
    spread: float,
    unaffiliated: float,
    multiple: float,
    rng: np.random.Generator,
) -> sparse.csr_array:
    members, hosts = sizes
    # Joining in proportion to size plus one is Pólya's urn: a flat Dirichlet, then a multinomial.
    appeal = rng.dirichlet(np.ones(hosts)) if rule == "preferential" else None
    if rule == "lognormal":
        appeal = rng.lognormal(0, spread, hosts)
        appeal /= appeal.sum()
    host = np.arange(members) if rule == "identity" else rng.choice(hosts, members, p=appeal)
    joined = np.flatnonzero(rng.random(members) >= unaffiliated)
    twice = joined[rng.random(len(joined)) < (multiple if hosts > 1 else 0)]
    second_host = (host[twice] + rng.integers(1, max(hosts, 2), len(twice))) % hosts
    rows, columns = np.concatenate([joined, twice]), np.concatenate([host[joined], second_host])
    return sparse.csr_array((1 / np.bincount(rows)[rows], (rows, columns)), shape=(members, hosts))


def _propensities(
    affiliation: sparse.csr_array, power: float
) -> tuple[np.ndarray, np.ndarray] | None:
    if power == 0:
        return None
    scaled = (affiliation.sum(axis=0) + 1) ** power
    return (scaled / scaled.mean(),) * 2


def _hide(
    ties: sparse.csr_array, chance: float, directed: bool, family: Family, rng: np.random.Generator
) -> Adjacency:
    size = ties.shape[0]
    hidden = sparse.csr_array(ties.shape)
    if chance > 0:
        hidden = draw_ties(np.zeros(size, int), np.array([[chance]]), directed, "bernoulli", rng)
        ties = ties - ties * hidden
    return Adjacency(pd.RangeIndex(size), ties, hidden, np.ones(size, bool), bool(directed), family)


def _check_between(name: str, value: Any, lowest: float, highest: float) -> None:
    if not (isinstance(value, Real) and lowest <= float(value) <= highest):
        raise InputError(f"{name} must be a number from {lowest:g} to {highest:g}, not {value!r}.")


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers, in rows of equal length.") from None


def _checked_connectivity(connectivity: ArrayLike, directed: bool, family: Family) -> np.ndarray:
    one_of("family", family, ("bernoulli", "poisson"))
    rates = _numbers("connectivity", connectivity)
    if rates.ndim != 2 or not rates.size or rates.shape[0] != rates.shape[1]:
        raise InputError(f"connectivity must be a square matrix, not of shape {rates.shape}.")
    if not np.all(np.isfinite(rates) & (rates >= 0)):
        raise InputError("connectivity must be finite and not negative.")
    if family == "bernoulli" and rates.max() > 1:
        raise InputError(f"connectivity holds a probability of {rates.max():g}, above 1.")
    if not directed and not np.allclose(rates, rates.T, atol=0):
        raise InputError("connectivity must be symmetric on an undirected level.")
    return rates


def _checked_shares(name: str, values: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    shares = _numbers(name, values)
    if shares.shape != shape:
        raise InputError(
            f"{name} must have shape {shape} to match connectivity, not {shares.shape}."
        )
    if not (np.all(shares >= 0) and np.allclose(shares.sum(axis=0), 1)):
        where = " in each column" if shares.ndim == 2 else ""
        raise InputError(f"{name} must not be negative, and must sum to 1{where}.")
    return shares / shares.sum(axis=0)
