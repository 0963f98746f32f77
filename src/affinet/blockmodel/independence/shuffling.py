"""The sums behind the test of independence, as the hosts swap places in the upper network."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinet._numerics.compilation import kernel, step


class Pairs(NamedTuple):
    """A sparse hosts × hosts matrix. Unsigned indices spare numba its check for negative ones."""

    starts: np.ndarray
    partners: np.ndarray
    values: np.ndarray


def pairs_of(matrix: sparse.csr_array) -> Pairs:
    return Pairs(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data)


class Below(NamedTuple):
    """What stays with a host: ``traits`` of its members, and the fields of `MemberTies`."""

    traits: np.ndarray
    activity: np.ndarray
    seen: Pairs
    unseen: Pairs
    sending: np.ndarray
    receiving: np.ndarray


class Above(NamedTuple):
    """What the hosts swap: their places in the upper network, whose ``ties`` are symmetric."""

    probabilities: np.ndarray
    blocks: np.ndarray
    activity: np.ndarray
    ties: Pairs


class Sums(NamedTuple):
    """A row for each shuffle. The members' ties are given as seen, then as expected."""

    traits_by_block: np.ndarray
    activity: np.ndarray
    ties_by_blocks: np.ndarray
    ties_of_tied_hosts: np.ndarray


def shuffled_sums(
    below: Below, above: Above, strata: np.ndarray, shuffles: int, rng: np.random.Generator
) -> Sums:
    """Row 0 is for the data as they are. Hosts swap within their strata."""
    rows, (n_hosts, n_blocks) = shuffles + 1, above.probabilities.shape
    sums = Sums(
        np.zeros((rows, n_blocks, below.traits.shape[1])),
        np.zeros(rows),
        np.zeros((rows, 2, n_blocks, n_blocks)),
        np.zeros((rows, 2)),
    )
    order = np.argsort(strata, kind="stable")
    first = np.searchsorted(strata[order], strata[order])
    _fill(below, above, order, first, np.arange(n_hosts, dtype=np.uint32), rng, sums)
    return sums


@kernel
def _fill(
    below: Below,
    above: Above,
    order: np.ndarray,
    first: np.ndarray,
    place: np.ndarray,
    rng: np.random.Generator,
    sums: Sums,
) -> None:
    n_hosts, n_blocks = above.probabilities.shape
    host_at, blocks = place.copy(), above.blocks.copy()
    tied, margins = np.zeros(n_hosts, np.float32), np.zeros((2, n_blocks))
    for row in range(len(sums.activity)):
        margins[:] = 0
        for host in range(n_hosts):
            host_at[place[host]], blocks[host] = host, above.blocks[place[host]]
            margins[0, blocks[host]] += below.sending[host]
            margins[1, blocks[host]] += below.receiving[host]
            sums.activity[row] += below.activity[host] * above.activity[place[host]]
        _add_traits(below.traits, above.probabilities, place, sums.traits_by_block[row])
        by_blocks = sums.ties_by_blocks[row]
        seen, expected = _add_ties(below, above.ties, place, host_at, blocks, tied, by_blocks)
        sums.ties_of_tied_hosts[row, 0], sums.ties_of_tied_hosts[row, 1] = seen, expected
        for q in range(n_blocks):
            for r in range(n_blocks):
                by_blocks[1, q, r] = margins[0, q] * margins[1, r] - by_blocks[1, q, r]
        for at, host in enumerate(order):
            other = order[first[at] + int(rng.random() * (at + 1 - first[at]))]
            place[host], place[other] = place[other], place[host]


@step
def _add_traits(
    traits: np.ndarray, probabilities: np.ndarray, place: np.ndarray, table: np.ndarray
) -> None:
    for host in range(len(place)):
        for block in range(len(table)):
            probability = probabilities[place[host], block]
            if probability > 1e-3:
                for trait in range(traits.shape[1]):
                    table[block, trait] += probability * traits[host, trait]


@step
def _add_ties(
    below: Below,
    ties: Pairs,
    place: np.ndarray,
    host_at: np.ndarray,
    blocks: np.ndarray,
    tied: np.ndarray,
    by_blocks: np.ndarray,
) -> tuple[float, float]:
    """Add the seen and the unseen ties by blocks. Return those seen and expected of tied hosts."""
    seen = expected = 0.0
    for host in range(len(place)):
        own_ties = range(ties.starts[place[host]], ties.starts[place[host] + 1])
        receiving = 0.0
        for tie in own_ties:
            partner = host_at[ties.partners[tie]]
            tied[partner] = ties.values[tie]
            receiving += tied[partner] * below.receiving[partner]
        seen += _add_row(below.seen, host, blocks, tied, by_blocks[0, blocks[host]])
        unseen = _add_row(below.unseen, host, blocks, tied, by_blocks[1, blocks[host]])
        expected += below.sending[host] * receiving - unseen
        for tie in own_ties:
            tied[host_at[ties.partners[tie]]] = 0
    return seen, expected


@step
def _add_row(
    pairs: Pairs, host: int, blocks: np.ndarray, tied: np.ndarray, by_block: np.ndarray
) -> float:
    with_tied_hosts = 0.0
    for pair in range(pairs.starts[host], pairs.starts[host + 1]):
        partner, value = pairs.partners[pair], pairs.values[pair]
        by_block[blocks[partner]] += value
        with_tied_hosts += value * tied[partner]
    return with_tied_hosts
