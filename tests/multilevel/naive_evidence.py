"""The evidence of hard partitions as docs/evidence.md states it, on dense matrices."""

import itertools
import math

import numpy as np
from scipy import stats
from scipy.special import betaln, digamma, gammaln, logsumexp, xlog1py, xlogy

from tests.multilevel import dense

CONCENTRATIONS, WEIGHTS = 4.0 ** np.arange(-1, 6), 4.0 ** np.arange(-2, 4)


def log_mean(values):
    return logsumexp(values) - math.log(len(values))


def is_square(network):
    return hasattr(network, "responded")


def observed(network):
    return dense.observed(network) if is_square(network) else network.unobserved.toarray() == 0


def counts_of(network):
    ties = network.ties.toarray()
    return 1.0 * (ties != 0) if network.family == "weighted" else ties


def scores_of(network):
    """The mean of a standard normal between each value's two quantiles."""
    ties, values = network.ties.toarray(), network.ties.data
    scores = np.zeros(ties.shape)
    for value in set(values):
        ends = stats.norm.ppf([np.mean(values < value), np.mean(values <= value)])
        scores[ties == value] = stats.truncnorm.mean(*ends)
    return scores


def cells(network, matrix, rows, columns):
    """The sum for each pair of blocks, each dyad once, and which pairs lie within a block."""
    sums, within = [], []
    for q, r in itertools.product(np.unique(rows), np.unique(columns)):
        if network.directed or q <= r:
            twice = q == r and not network.directed
            sums.append(matrix[np.ix_(rows == q, columns == r)].sum() / (1 + twice))
            within.append(is_square(network) and q == r)
    return np.array(sums), np.array(within)


def marginal(ties, dyads, mean, concentration, poisson):
    b = concentration / (mean if poisson else np.minimum(mean, 1 - mean))
    a = mean * b
    if poisson:
        found = gammaln(a + ties) - gammaln(a) + a * np.log(b) - (a + ties) * np.log(b + dyads)
    else:
        found = betaln(a + ties, b - a + dyads - ties) - betaln(a, b - a)
    return found, (a + ties) / (b + dyads)


def likelihood(ties, dyads, poisson):
    rate = ties / np.maximum(dyads, 1e-9)
    return xlogy(ties, rate) + (-ties if poisson else xlogy(dyads - ties, 1 - rate))


def flat_forms(ties, dyads, within, poisson, can_nest):
    density = (ties.sum() + 0.5) / (dyads.sum() + (not poisson) + 1e-9)

    def pooled(part):
        totals = ties[part].sum(), dyads[part].sum()
        found, mean = marginal(*totals, density, 1, poisson)
        return found - likelihood(*totals, poisson), mean

    forms = [(0, density)]
    if within.any() and not within.all():
        (inside, inner), (outside, outer) = pooled(within), pooled(~within)
        charge = min(inside + outside - pooled(slice(None))[0], 0)
        forms.append((charge, np.where(within, inner, outer)))
    values = [
        log_mean(
            [charge + marginal(ties, dyads, mean, c, poisson)[0].sum() for c in CONCENTRATIONS]
        )
        for charge, mean in forms
    ]
    return logsumexp(values) - math.log(len(forms) + can_nest)


def placement(ties, dyads, poisson):
    if poisson:
        return (gammaln(ties + 1) - xlogy(ties, dyads)).sum()
    return (gammaln(ties + 1) + gammaln(dyads - ties + 1) - gammaln(dyads + 1)).sum()


def nesting(network, blocks, merges):
    """The log chance of the merges, and of each matrix of ties given the next coarser one."""
    counts, blocks, found = counts_of(network), [z.copy() for z in blocks], 0.0
    for own, kept, absorbed in merges:
        found -= math.log(sum(math.comb(len(set(z)), 2) for z in blocks))
        coarse = [z.copy() for z in blocks]
        coarse[own][coarse[own] == absorbed] = kept
        ties, _ = cells(network, counts, coarse[0], coarse[-1])
        pairs = itertools.product(np.unique(coarse[0]), np.unique(coarse[-1]))
        for total, (q, r) in zip(
            ties, [(q, r) for q, r in pairs if network.directed or q <= r], strict=True
        ):
            rows, columns = (
                len(set(blocks[0][coarse[0] == q])),
                len(set(blocks[-1][coarse[-1] == r])),
            )
            parts = rows * columns if network.directed or q != r else rows * (rows + 1) // 2
            found -= gammaln(total + parts) - gammaln(total + 1) - gammaln(parts)
        blocks = coarse
    return found


def values(network, rows, columns):
    """Scores given their blocks, by the multivariate t, against standard normal ones."""
    tied = counts_of(network) if network.directed else np.triu(counts_of(network))
    sources, targets = np.nonzero(tied)
    if not len(sources):
        return 0.0
    ends = np.c_[rows[sources], columns[targets]]
    cell = np.unique(ends if network.directed else np.sort(ends), axis=0, return_inverse=True)[1]
    scores, size = scores_of(network)[sources, targets], len(sources)
    found = []
    for c in CONCENTRATIONS:
        covariance = np.eye(size) + (cell[:, None] == cell) / c
        # The variance within the intervals of quantiles tops the squares up to their number.
        squares = scores @ np.linalg.solve(covariance, scores) + size - scores @ scores
        found.append(
            gammaln(1 + size / 2)
            - (1 + size / 2) * math.log(1 + squares / 2)
            - np.linalg.slogdet(covariance)[1] / 2
            + size / 2
        )
    return log_mean([0, log_mean(found)])


def of_ties(network, blocks, merges, propensities=None):
    """Under degree correction, without the chance of the degrees themselves."""
    rows, columns, counts = blocks[0], blocks[-1], counts_of(network)
    poisson, once = network.family == "poisson" or propensities is not None, 2 - network.directed
    weights = np.ones(counts.shape) if propensities is None else np.outer(*propensities)
    ties, within = cells(network, counts, rows, columns)
    dyads, _ = cells(network, observed(network) * weights, rows, columns)
    can_nest = max(len(set(z)) for z in blocks) >= 4
    found = flat_forms(ties, dyads, within, poisson, can_nest)
    if can_nest:
        nested = placement(ties, dyads, poisson) + nesting(network, blocks, merges)
        found = max(found, nested + stats.poisson.logpmf(ties.sum(), ties.sum()) - math.log(3))
    found += (xlogy(counts, weights) - gammaln(counts + 1)).sum() / once - math.log(2)
    if propensities is None:
        found -= math.log((ties.sum() + 1) * (ties.sum() + 2))
    else:
        ends = counts.sum(axis=1), counts.sum(axis=0)
        found -= sum(stats.poisson.logpmf(degrees, degrees).sum() for degrees in ends[: 3 - once])
    if propensities is not None and network.family != "poisson":
        seen = observed(network) * weights
        for q, r in itertools.product(set(rows), set(columns)):
            pair = np.ix_(rows == q, columns == r)
            rate = counts[pair].sum() / max(seen[pair].sum(), 1e-9)
            others = np.outer(*(1 - 1 / degrees.clip(1) for degrees in ends))
            met = (rate * weights * others)[pair][counts[pair] > 0].clip(1e-12)
            below = 1 + xlog1py(1 - met.clip(max=1), -met.clip(max=1)) / met
            found += np.where(met < 1, below, met - np.log(met)).sum() / once
    return found + (values(network, rows, columns) if network.family == "weighted" else 0)


def dirichlet(counts):
    """The log marginal likelihood of each row of counts, and the likeliest weight."""
    size, totals = counts.shape[1], counts.sum(axis=1)
    weights = WEIGHTS if len(counts) == 1 else [1 / size, size**-0.5, 1, 4]
    found = [
        (gammaln(counts + w) - gammaln(w)).sum()
        + (gammaln(size * w) - gammaln(size * w + totals)).sum()
        for w in weights
    ]
    return log_mean(found), weights[np.argmax(found)]


def mixing(staff, hosts):
    """``staff`` is hosts × blocks, and ``hosts`` is hosts × columns of γ."""
    sizes, tables = staff.sum(axis=1), hosts.T @ staff
    plain, weight = dirichlet(tables)
    if sizes.max() <= 1 or staff.shape[1] == 1:
        return plain
    grid = 2.0 ** np.arange(math.ceil(math.log2(8 * sizes.max())), -6, -1)
    found = []
    for c in grid:
        gamma = (tables + weight) / (tables + weight).sum(axis=1, keepdims=True)
        prior = c * hosts @ gamma
        tables = hosts.T @ (prior * (digamma(prior + staff) - digamma(prior)))
        value, weight = dirichlet(tables)
        value += (gammaln(prior + staff) - gammaln(prior)).sum() - xlogy(tables, gamma).sum()
        found.append(value + (gammaln(c) - gammaln(c + sizes)).sum())
        if found[-1] < max(plain, *found) - 4:
            break
    return log_mean([plain, logsumexp(found) - math.log(len(grid))])


def of_blocks(blocks, affiliation=None, upper=None):
    members = 1.0 * (blocks[:, None] == np.unique(blocks))
    q = members.shape[1]
    found = math.lgamma(q + 1) - math.log(len(blocks))
    if affiliation is None:
        return found + dirichlet(members.sum(axis=0, keepdims=True))[0]
    alone, staff = affiliation.sum(axis=1) == 0, affiliation.T @ members
    found += dirichlet(members[alone].sum(axis=0, keepdims=True))[0]
    columns = [np.ones((len(staff), 1))]
    if upper is not None:
        columns.append(1.0 * (upper[:, None] == np.unique(upper)))
    return found + log_mean([mixing(staff, hosts) for hosts in columns])
