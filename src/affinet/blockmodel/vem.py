"""Variational EM for consecutive levels of a chain (Chabert-Liddell et al., 2020).

The expected log-likelihood is a sum over related pairs of nodes, and each term is
τ[i] · table · τ[j]. The table depends on the relation:

    ties         logit α, or log α for counts
    dyads        log(1 − α), or −α for counts
    affiliation  log γ

So one rule serves every relation. Sum τ over a node's partners. That sum times the table is the
evidence on the node's block, and that sum times the node's own τ is its part of the sufficient
statistics. Nodes move one at a time, so no step can lower the bound.
"""

import math
from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import kernel, step
from affinet._numerics.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    exp,
    lane_max,
    lane_sum,
    load,
    prefetch,
    repeat,
    store,
)
from affinet.blockmodel.chain import (
    AFFILIATED,
    DYADS_IN,
    DYADS_OUT,
    MEMBERS,
    PARENTS,
    READ_AHEAD,
    RELATIONS,
    TIES_IN,
    TIES_OUT,
    Chain,
)

MAX_SWEEPS = 1000

# Probabilities stay inside these limits, so that their logarithms are finite.
_SMALLEST, _LARGEST = 1e-16, 1 - 1e-12
_NEGLIGIBLE_COUNT = 1e-9
_IMPOSSIBLE = -1e30
# A run is given up if this many more sweeps, each as good as the last, would not be enough.
_PATIENCE = 16

_EVERYONE, _RESPONDENTS = range(2)
# Counts and tables have a slot for the block proportions, after those of the relations.
_GROUPS = RELATIONS
_SCORE, _CHANGE = RELATIONS, RELATIONS + 1

# The layers of a level's estimates. Mixing is indexed (upper block, block), like all tables.
TIES, DYADS, CONNECTIVITY, MIXING, PROPORTIONS = range(5)


class _State(NamedTuple):
    """Arrays by level start at the lowest level fitted. Their last axis is padded to LANES."""

    lowest: int
    n_blocks: np.ndarray
    partner_blocks: np.ndarray  # (level, relation), 0 where a level lacks the relation
    probabilities: np.ndarray  # τ, (node, block)
    totals: np.ndarray  # (level, everyone or respondents, block)
    sums: np.ndarray  # the current node's (relation, partner block), then its score and change
    counts: np.ndarray  # (level, relation, partner block, block)
    tables: np.ndarray  # likewise
    estimates: np.ndarray  # (level, layer, block, block)


def maximize_bound(
    chain: Chain,
    lowest: int,
    n_blocks: tuple[int, ...],
    probabilities: np.ndarray,
    tolerance: float,
    needed: float = -math.inf,
) -> tuple[np.ndarray, np.ndarray]:
    """Improve τ in place, until a sweep gains under ``tolerance`` or ``needed`` is out of reach.

    Returns the bound after each sweep, and the estimates.
    """
    bounds = np.empty(MAX_SWEEPS)
    state = _new_state(lowest, n_blocks, probabilities)
    sweeps, _ = _run(chain, state, bounds, tolerance, needed)
    return bounds[:sweeps].copy(), state.estimates


def expected_likelihood(
    chain: Chain, lowest: int, n_blocks: tuple[int, ...], probabilities: np.ndarray
) -> tuple[float, np.ndarray]:
    """The complete log-likelihood averaged over τ and maximized over θ, and the estimates."""
    state = _new_state(lowest, n_blocks, probabilities)
    _, likelihood = _run(chain, state, np.empty(0), 0.0, 0.0)
    return likelihood, state.estimates


def residuals(chain: Chain, level: int, n_blocks: int, probabilities: np.ndarray) -> np.ndarray:
    """Nodes × directions × blocks: how far a node's ties to each block are from the expected."""
    state = _new_state(level, (n_blocks,), probabilities)
    _run(chain, state, np.empty(0), 0.0, 0.0)
    found = np.empty((len(probabilities), 1 + chain.directed[level], n_blocks))
    _pearson_residuals(chain, state, found)
    return found


def _new_state(lowest: int, n_blocks: tuple[int, ...], probabilities: np.ndarray) -> _State:
    levels, width = len(n_blocks), probabilities.shape[1]
    # One allocation, as a search makes many states. Its last third has room for the vectors.
    memory = aligned_zeros(3, levels, RELATIONS + 1, width, width)
    counts, tables, vectors = memory[0], memory[1], memory[2].reshape(-1, width)
    return _State(
        lowest,
        np.array(n_blocks),
        np.zeros((levels, RELATIONS), np.int64),
        probabilities,
        vectors[: 2 * levels].reshape(levels, 2, width),
        vectors[2 * levels :],
        counts,
        tables,
        np.zeros((levels, PROPORTIONS + 1, width, width)),
    )


@kernel
def _run(
    chain: Chain, state: _State, bounds: np.ndarray, tolerance: float, needed: float
) -> tuple[int, float]:
    _start(chain, state)
    # The first pass leaves τ as it is, and only counts.
    for sweep in range(len(bounds) + 1):
        bound = _sweep(chain, state, sweep > 0) + _maximize(chain, state)
        if sweep > 0:
            bounds[sweep - 1] = bound
        if sweep > 1:
            gain = bound - bounds[sweep - 2]
            if gain < tolerance or bound + _PATIENCE * gain < needed:
                break
    return sweep, bound


@kernel
def _pearson_residuals(chain: Chain, state: _State, found: np.ndarray) -> None:
    offset, rates = chain.first[state.lowest], state.estimates[0, CONNECTIVITY]
    nodes, directions, blocks = found.shape
    for row in range(nodes):
        _sum_over_partners(chain, state, 0, offset + row, offset)
        for incoming in range(directions):
            for r in range(blocks):
                rate = 0.0
                for q in range(blocks):
                    rate += state.probabilities[row, q] * (rates[r, q] if incoming else rates[q, r])
                expected = rate * state.sums[DYADS_OUT + incoming, r]
                excess = state.sums[TIES_OUT + incoming, r] - expected
                found[row, incoming, r] = excess / math.sqrt(expected + 0.5)


@step
def _start(chain: Chain, state: _State) -> None:
    levels, offset = len(state.n_blocks), chain.first[state.lowest]
    for level in range(levels):
        blocks, position = state.partner_blocks[level], state.lowest + level
        blocks[TIES_OUT] = blocks[DYADS_OUT] = state.n_blocks[level]
        if chain.directed[position]:
            blocks[TIES_IN] = blocks[DYADS_IN] = state.n_blocks[level]
        if level > 0:
            blocks[MEMBERS] = state.n_blocks[level - 1]
        if level < levels - 1:
            blocks[PARENTS] = state.n_blocks[level + 1]
        for node in range(chain.first[position], chain.first[position + 1]):
            _add_to_totals(chain, state, level, node, state.probabilities, node - offset)


@step
def _sweep(chain: Chain, state: _State, moving: bool) -> float:
    """The VE step: visit each node, keep the counts current, and return the entropy of τ."""
    entropy, offset = 0.0, chain.first[state.lowest]
    for level in range(len(state.n_blocks)):
        position = state.lowest + level
        for node in range(chain.first[position], chain.first[position + 1]):
            _sum_over_partners(chain, state, level, node, offset)
            if moving:
                entropy += _move(state, level, chain.group[node], node - offset)
                _add_to_totals(chain, state, level, node, state.sums, _CHANGE)
                _add_to_counts(state, level, chain.group[node], state.sums, _CHANGE, 1.0)
            else:
                # Each pair is met from both ends.
                _add_to_counts(
                    state, level, chain.group[node], state.probabilities, node - offset, 0.5
                )
    return entropy


@step
def partner_sum(
    chain: Chain, relation: int, node: int, rows: np.ndarray, offset: int, lane: int
) -> Lanes:
    """The weighted sum of a node's partners' rows. Node ``offset`` has the first row."""
    total, weighted = repeat(0.0), chain.weighted[relation]
    # Unsigned indices spare numba its check for negative ones.
    begin, end = np.uint64(chain.start[relation, node]), np.uint64(chain.start[relation, node + 1])
    for entry in range(begin, end):
        prefetch(rows, (chain.partner[entry + np.uint64(READ_AHEAD)] - offset, lane))
        row = load(rows, (chain.partner[entry] - offset, lane))
        total += chain.weight[entry] * row if weighted else row
    return total


@step
def _sum_over_partners(chain: Chain, state: _State, level: int, node: int, offset: int) -> None:
    directed, responded = chain.directed[state.lowest + level], chain.responded[node]
    for relation in range(RELATIONS):
        for lane in range(0, state.partner_blocks[level, relation], LANES):
            total = partner_sum(chain, relation, node, state.probabilities, offset, lane)
            if relation >= DYADS_OUT:
                # Observed dyads: those that somebody reports, less the ones listed as unobserved.
                own = load(state.probabilities, (node - offset, lane))
                if relation == DYADS_OUT and responded:
                    total = load(state.totals, (level, _EVERYONE, lane)) - (own + total)
                elif relation == DYADS_IN or not directed:
                    total = load(state.totals, (level, _RESPONDENTS, lane)) - (
                        own * responded + total
                    )
            store(state.sums, (relation, lane), total)


@step
def _move(state: _State, level: int, group: int, row: int) -> float:
    """Set a node's τ to the best one given all the others. Returns its entropy."""
    sums, lanes = state.sums, range(0, state.n_blocks[level], LANES)
    highest = _IMPOSSIBLE
    for lane in lanes:
        score = load(state.tables, (level, _GROUPS, group, lane))
        for relation in range(RELATIONS):
            for block in range(state.partner_blocks[level, relation]):
                score += sums[relation, block] * load(state.tables, (level, relation, block, lane))
        store(sums, (_SCORE, lane), score)
        highest = max(highest, lane_max(score))
    total, weighted = 0.0, 0.0
    for lane in lanes:
        score = load(sums, (_SCORE, lane)) - highest
        odds = exp(score)
        store(sums, (_SCORE, lane), odds)
        total += lane_sum(odds)
        weighted += lane_sum(odds * score)
    for lane in lanes:
        moved = load(sums, (_SCORE, lane)) * (1 / total)
        store(sums, (_CHANGE, lane), moved - load(state.probabilities, (row, lane)))
        store(state.probabilities, (row, lane), moved)
    return math.log(total) - weighted / total


@step
def _add_to_totals(
    chain: Chain, state: _State, level: int, node: int, rows: np.ndarray, row: int
) -> None:
    for lane in range(0, state.n_blocks[level], LANES):
        mass = load(rows, (row, lane))
        _add(state.totals, (level, _EVERYONE, lane), mass)
        _add(state.totals, (level, _RESPONDENTS, lane), mass * chain.responded[node])


@step
def _add_to_counts(
    state: _State, level: int, group: int, rows: np.ndarray, row: int, share: float
) -> None:
    for lane in range(0, state.n_blocks[level], LANES):
        mass = load(rows, (row, lane))
        _add(state.counts, (level, _GROUPS, group, lane), mass)
        mass *= share
        for relation in range(RELATIONS):
            for block in range(state.partner_blocks[level, relation]):
                _add(
                    state.counts, (level, relation, block, lane), state.sums[relation, block] * mass
                )


@step
def _add(array: np.ndarray, index: tuple[int, ...], value: Lanes) -> None:
    store(array, index, load(array, index) + value)


@step
def _maximize(chain: Chain, state: _State) -> float:
    """The M step. Returns the expected complete log-likelihood, less the log x! of counts."""
    likelihood, top = 0.0, len(state.n_blocks) - 1
    for level in range(top + 1):
        likelihood += _maximize_connectivity(chain, state, level)
        likelihood += _maximize_proportions(state, level, level == top)
        if level < top:
            likelihood += _maximize_mixing(state, level)
    return likelihood


@step
def _maximize_connectivity(chain: Chain, state: _State, level: int) -> float:
    """α: the expected ties between two blocks, over their expected observed dyads."""
    directed, poisson = chain.directed[state.lowest + level], chain.poisson[state.lowest + level]
    ties_in, dyads_in = (TIES_IN, DYADS_IN) if directed else (TIES_OUT, DYADS_OUT)
    counts, tables, estimates = state.counts[level], state.tables[level], state.estimates[level]
    blocks = range(state.n_blocks[level])
    likelihood = 0.0
    for q in blocks:
        for r in blocks:
            ties = estimates[TIES, q, r] = counts[TIES_OUT, r, q] + counts[ties_in, q, r]
            dyads = estimates[DYADS, q, r] = counts[DYADS_OUT, r, q] + counts[dyads_in, q, r]
            rate, per_tie, per_dyad = tie_model(ties, dyads, poisson)
            estimates[CONNECTIVITY, q, r] = rate
            tables[TIES_OUT, r, q] = tables[TIES_IN, q, r] = per_tie
            tables[DYADS_OUT, r, q] = tables[DYADS_IN, q, r] = per_dyad
            likelihood += ties * per_tie + dyads * per_dyad
    return likelihood if directed else likelihood / 2


@step
def tie_model(ties: float, dyads: float, poisson: bool) -> tuple[float, float, float]:
    """The most likely α, with the log-likelihood that it gives each tie and each dyad."""
    rate = max(ties / max(dyads, _NEGLIGIBLE_COUNT), _SMALLEST)
    if poisson:
        return rate, math.log(rate), -rate
    rate = min(rate, _LARGEST)
    absent = math.log1p(-rate)
    return rate, math.log(rate) - absent, absent


@step
def _maximize_proportions(state: _State, level: int, is_top: bool) -> float:
    """π, for each group of nodes. Below the top, γ takes its place for affiliated nodes."""
    likelihood, n_blocks = 0.0, state.n_blocks[level]
    for group in range(AFFILIATED + 1):
        table = state.tables[level, _GROUPS, group]
        shares = state.estimates[level, PROPORTIONS, group]
        for q in range(n_blocks):
            shares[q] = state.counts[level, _GROUPS, group, q]
        part = _normalize(shares, table, n_blocks)
        uses_mixing = group == AFFILIATED and not is_top
        likelihood += 0.0 if uses_mixing else part
        for q in range(n_blocks * (not uses_mixing), len(table)):
            table[q] = 0.0 if q < n_blocks else _IMPOSSIBLE
    return likelihood


@step
def _maximize_mixing(state: _State, level: int) -> float:
    """γ: how the members of each upper block are shared among this level's blocks."""
    likelihood, n_blocks = 0.0, state.n_blocks[level]
    for r in range(state.n_blocks[level + 1]):
        shares, table = state.estimates[level, MIXING, r], state.tables[level, PARENTS, r]
        for q in range(n_blocks):
            shares[q] = state.counts[level, PARENTS, r, q] + state.counts[level + 1, MEMBERS, q, r]
        likelihood += _normalize(shares, table, n_blocks)
        for q in range(n_blocks):
            state.tables[level + 1, MEMBERS, q, r] = table[q]
    return likelihood


@step
def _normalize(counts: np.ndarray, logs: np.ndarray, size: int) -> float:
    """Turn counts into shares, even ones if there are none. Returns their log-likelihood."""
    total = likelihood = 0.0
    for q in range(size):
        total += max(counts[q], 0.0)
    for q in range(size):
        share = max(counts[q] / total, _SMALLEST) if total > _NEGLIGIBLE_COUNT else 1 / size
        logs[q] = math.log(share)
        likelihood += counts[q] * logs[q]
        counts[q] = share
    return likelihood
