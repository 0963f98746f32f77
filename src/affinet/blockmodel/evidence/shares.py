"""The marginal likelihood of one set's blocks, given its hosts' blocks.

π and each column of γ are Dirichlet, with a weight that is learnt. Under the colleague effect,
each host has block shares of its own, Dirichlet about its column with a learnt concentration c.
The columns are then integrated out through the tangent bound in log γ, whose slopes are the
table counts of a Chinese restaurant process. At c = ∞ those are the members themselves.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from affinet._numerics.compilation import kernel, routine, step
from affinet.blockmodel.evidence.ties import log_add
from affinet.blockmodel.families import NEGLIGIBLE
from affinet.blockmodel.partition import Memberships
from affinet.blockmodel.structure import Lists

WEIGHTS = 4.0 ** np.arange(-2, 4)
# c is halved from this many times the largest host, where it is as good as infinite.
MOST_PER_MEMBER, LEAST_CONCENTRATION = 8, 1 / 32
# Smaller values of c are not tried once they are this much worse.
_HOPELESS = 4.0
_TRACE = 1e-6
# Blocks whose roots of τ are this far apart cannot be mistaken for each other.
_DISTINCT = 30.0


class Mixing(NamedTuple):
    """The evidence of affiliated nodes' blocks, and the likeliest priors and columns of γ."""

    value: float
    weight: float
    concentration: float
    columns: np.ndarray


def mixing_evidence(affiliation: Lists, members: Memberships, hosts: Memberships | None) -> Mixing:
    """Without the hosts' blocks there is one column. With them, either form is as likely."""
    by_host = affiliation.by_column
    staff = _staff(
        by_host.indptr.astype(np.int64),
        by_host.indices.astype(np.int64, copy=False),
        by_host.data,
        members,
    )
    nobody = Memberships.hard(np.zeros(by_host.shape[1], np.int16), 1)
    shared = Mixing(*_mixing(staff, members.n_blocks, nobody))
    if hosts is None or hosts.n_blocks == 1 or members.n_blocks == 1:
        return shared
    linked = Mixing(*_mixing(staff, members.n_blocks, hosts))
    value = float(np.logaddexp(shared.value, linked.value)) - math.log(2)
    return (linked if linked.value > shared.value else shared)._replace(value=value)


def colleague_fields(
    affiliation: sparse.csr_array, members: np.ndarray, hosts: np.ndarray | None, mixing: Mixing
) -> tuple[np.ndarray, np.ndarray]:
    """The log odds that the colleague effect adds to the members' τ, and to the hosts'."""
    staff, prior = affiliation.T @ members, mixing.concentration * mixing.columns
    for_members, for_hosts = np.zeros_like(staff), np.empty((len(staff), len(prior)))
    for r, column in enumerate(prior):
        share = hosts[:, [r]] if hosts is not None and len(prior) > 1 else 1.0
        for_members += share * special.digamma(column + staff)
        for_hosts[:, r] = (special.gammaln(column + staff) - special.gammaln(column)).sum(axis=1)
    return affiliation @ for_members, for_hosts


@kernel
def unaffiliated_evidence(sizes: np.ndarray, members: Memberships) -> tuple[float, float]:
    """With an even prior on the block count, and the labellings. Also π's weight."""
    count = members.n_blocks
    found, weight = _dirichlet(sizes.reshape((1, len(sizes))), count)
    for q in range(count):
        # Labellings count apart only as far as τ tells the blocks apart.
        overlap = 1.0
        for r in range(q + 1, count * (members.chances.shape[1] > 1)):
            distance, node = 0.0, 0
            while distance < _DISTINCT and node < len(members.chances):
                pair = members.chances[node, q], members.chances[node, r]
                distance += (math.sqrt(pair[0]) - math.sqrt(pair[1])) ** 2
                node += 1
            overlap += math.exp(-distance)
        found += math.log((count - q) / overlap)
    return found - math.log(len(members.first)), weight


@routine
def _dirichlet(counts: np.ndarray, size: int) -> tuple[float, float]:
    """Of rows of counts that each have shares of their own, and the likeliest weight."""
    found, best, likeliest = -math.inf, -math.inf, 1.0
    # Columns of γ with heavier weights would be all alike, which is the other form's claim.
    linked = 1 / size, 1 / math.sqrt(size), 1.0, 4.0
    options = len(WEIGHTS) if len(counts) == 1 else len(linked)
    for option in range(options):
        weight = WEIGHTS[option] if len(counts) == 1 else linked[option]
        value, each, whole = 0.0, math.lgamma(weight), math.lgamma(size * weight)
        for row in range(len(counts)):
            total = 0.0
            for q in range(size):
                if counts[row, q] > NEGLIGIBLE:
                    value += math.lgamma(weight + counts[row, q]) - each
                    total += counts[row, q]
            value += whole - math.lgamma(size * weight + total)
        found = log_add(found, value)
        if value > best:
            best, likeliest = value, weight
    return found - math.log(options), likeliest


class _Staff(NamedTuple):
    """Host h has ``counts[i]`` members in ``blocks[i]``, for i in ``start[h] : start[h + 1]``."""

    start: np.ndarray
    blocks: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray


@kernel
def _staff(
    start: np.ndarray, nodes: np.ndarray, weights: np.ndarray, members: Memberships
) -> _Staff:
    hosts, width = len(start) - 1, min(members.chances.shape[1], members.n_blocks)
    room = min(len(nodes) * width, hosts * members.n_blocks)
    staff = _Staff(
        np.zeros(hosts + 1, np.int64), np.empty(room, np.int64), np.zeros(room), np.zeros(hosts)
    )
    places, filled = np.zeros(members.n_blocks, np.int64), 0
    for host in range(hosts):
        for entry in range(start[host], start[host + 1]):
            node = nodes[entry]
            staff.sizes[host] += weights[entry]
            for k in range(width):
                block = members.first[node] + k
                if places[block] <= staff.start[host]:
                    staff.blocks[filled], filled = block, filled + 1
                    places[block] = filled
                staff.counts[places[block] - 1] += weights[entry] * members.chances[node, k]
        staff.start[host + 1] = filled
    return staff


@kernel
def _mixing(staff: _Staff, size: int, hosts: Memberships) -> tuple[float, float, float, np.ndarray]:
    largest = 0.0
    for members in staff.sizes:
        largest = max(largest, members)
    top = 2.0 ** math.ceil(math.log2(MOST_PER_MEMBER * max(largest, 1.0)))
    # Without colleagues, or blocks for them to share, c makes no difference.
    steps = round(math.log2(top / LEAST_CONCENTRATION)) + 1 if largest > 1 and size > 1 else 0
    columns, tables = np.empty((hosts.n_blocks, size)), np.empty((hosts.n_blocks, size))
    likeliest = np.empty((hosts.n_blocks, size))
    found = best = highest = -math.inf
    weight, concentration = 1.0, math.inf
    for at in range(steps + 1):
        c = top / 2.0 ** (at - 1) if at else math.inf
        value = _seat(staff, hosts, columns, c, tables)
        integrated, learnt = _dirichlet(tables, size)
        value += integrated
        _normalize(tables, learnt, columns)
        # Half of the prior is on no colleague effect.
        weighted = value - math.log(2 * (steps if at else 1) if steps else 1)
        found, highest = log_add(found, weighted), max(highest, value)
        if weighted > best:
            best, weight, concentration = weighted, learnt, c
            _normalize(tables, learnt, likeliest)
        if value < highest - _HOPELESS:
            break
    return found, weight, concentration, likeliest


@step
def _seat(
    staff: _Staff, hosts: Memberships, columns: np.ndarray, c: float, tables: np.ndarray
) -> float:
    """The tangent at ``columns``: fills in its slopes, and returns its intercept."""
    found = 0.0
    for r in range(len(tables)):
        for q in range(tables.shape[1]):
            tables[r, q] = 0.0
    for host in range(len(staff.sizes)):
        if c < math.inf:
            found -= _rising(c, staff.sizes[host])[0]
        for k in range(min(hosts.chances.shape[1], hosts.n_blocks)):
            r, share = hosts.first[host] + k, hosts.chances[host, k]
            for at in range(staff.start[host], staff.start[host + 1] * (share > _TRACE)):
                q, seated = staff.blocks[at], staff.counts[at]
                if c < math.inf and seated > NEGLIGIBLE:
                    value, seated = _rising(c * columns[r, q], seated)
                    found += share * value
                tables[r, q] += share * seated
    for r in range(len(tables) * (c < math.inf)):
        for q in range(tables.shape[1]):
            if tables[r, q] > 0:
                found -= tables[r, q] * math.log(columns[r, q])
    return found


@routine
def _rising(a: float, n: float) -> tuple[float, float]:
    """log Γ(a + n) − log Γ(a), and its slope in log a, by Stirling's series."""
    low, high, ratio, slope = a, a + n, 1.0, 0.0
    while low < 7:
        ratio, slope = ratio * (low / high), slope + n / (low * high)
        low, high = low + 1, high + 1
    u, v, growth = 1 / low, 1 / high, math.log(high / low)
    value = (low - 0.5) * growth + n * (math.log(high) - 1) + (math.log(ratio) if a < 7 else 0.0)
    value += _correction(v) - _correction(u)
    slope += growth + (u - v) / 2 + (u * u - v * v) / 12 - (u**4 - v**4) / 120 + (u**6 - v**6) / 252
    return value, a * slope


@step
def _correction(inverse: float) -> float:
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square / 1260))


@step
def _normalize(tables: np.ndarray, weight: float, columns: np.ndarray) -> None:
    for r in range(len(tables)):
        total = 0.0
        for q in range(tables.shape[1]):
            total += tables[r, q] + weight
        for q in range(tables.shape[1]):
            columns[r, q] = (tables[r, q] + weight) / total
