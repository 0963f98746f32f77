"""Ties summed by pair of hosts, so that a shuffle of the hosts costs nothing per member."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinet.data.validated import Adjacency

_SCALINGS = 20


class MemberTies(NamedTuple):
    """The ties between members of different hosts, whichever way they point, in upper triangles.

    If hosts differed only in how many ties their members send and receive, hosts h and k would
    expect ``sending[h] * receiving[k] + sending[k] * receiving[h]``, less the part that is
    ``unseen``. ``activity`` is each host's ties per observed dyad, of which it has ``dyads``.
    """

    seen: sparse.csr_array
    unseen: sparse.csr_array
    sending: np.ndarray
    receiving: np.ndarray
    activity: np.ndarray
    dyads: np.ndarray


def member_ties(
    network: Adjacency, affiliation: sparse.csr_array, rng: np.random.Generator
) -> MemberTies:
    """Ties are read from the respondent's end, and each member counts at one of its hosts.

    A dyad says nothing about two hosts if either end belongs to both: it joins colleagues.
    """
    host, n_hosts = _one_host_each(affiliation, rng), affiliation.shape[1]
    n_affiliations = np.diff(affiliation.indptr)

    def by_hosts(dyads: sparse.csr_array) -> sparse.csr_array:
        i, j = dyads.tocoo().coords
        h, k = host[i], host[j]
        counted = network.responded[i] & (h >= 0) & (k >= 0) & (h != k)
        for node, other_host in ((i, k), (j, h)) if n_affiliations.max() > 1 else ():
            if (doubtful := np.flatnonzero(counted & (n_affiliations[node] > 1))).size:
                counted[doubtful] = affiliation[node[doubtful], other_host[doubtful]] == 0
        return sparse.csr_array((dyads.data[counted], (h[counted], k[counted])), (n_hosts,) * 2)

    # How many of those who count at h, and of its respondents, belong to k.
    member, other = affiliation.tocoo().coords
    shared, shared_senders = (
        sparse.csr_array((counts, (host[member], other)), (n_hosts,) * 2)
        for counts in (np.ones(len(member)), network.responded[member].astype(float))
    )
    members, senders = shared.diagonal(), shared_senders.diagonal()
    hidden = shared_senders * members + shared.T * senders[:, None] - shared_senders * shared.T
    if network.unobserved.nnz:
        hidden = hidden + by_hosts(network.unobserved)
    hidden, ties = sparse.coo_array(hidden), by_hosts(ranked_ties(network))

    sent, received = ties.sum(axis=1), ties.sum(axis=0)
    out_rate, in_rate = _scale_to_margins(sent, received, senders, members, hidden)
    dyads = senders * members.sum() + members * senders.sum()
    dyads -= hidden.sum(axis=0) + hidden.sum(axis=1)
    hidden.data *= out_rate[hidden.row] * in_rate[hidden.col]
    return MemberTies(
        seen=_folded(ties.tocoo()),
        unseen=_folded(hidden),
        sending=out_rate * senders,
        receiving=in_rate * members,
        activity=(sent + received) / np.maximum(dyads, 1),
        dyads=dyads,
    )


def ranked_ties(network: Adjacency) -> sparse.csr_array:
    """The ties with their values as ranks, scaled to a mean of 1, so that no wild one decides."""
    ties = network.ties
    if network.family == "bernoulli":
        return ties
    _, value, counts = np.unique(ties.data, return_inverse=True, return_counts=True)
    ranks = (2 * counts.cumsum() - counts) / max(ties.nnz, 1)
    return sparse.csr_array((ranks[value], ties.indices, ties.indptr), ties.shape)


def ties_per_dyad(network: Adjacency, ties: sparse.csr_array) -> np.ndarray:
    """Each node's ``ties``, in and out, per observed dyad."""
    responded, unobserved = network.responded, network.unobserved
    others, responding_others = len(responded) - 1, responded.sum() - responded
    if network.directed:
        dyads = responded * others + responding_others
    else:
        dyads = 2 * np.where(responded, others, responding_others)
    dyads = dyads - unobserved.sum(axis=0) - unobserved.sum(axis=1)
    return (ties.sum(axis=0) + ties.sum(axis=1)) / np.maximum(dyads, 1)


def _one_host_each(affiliation: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Drawn in proportion to the weights. It is -1 for an unaffiliated node."""
    first, last = affiliation.indptr[:-1], affiliation.indptr[1:] - 1
    affiliated = first <= last
    # Each affiliated row sums to 1, so the k-th of them spans k to k + 1.
    spots = np.arange(affiliated.sum()) + rng.random(affiliated.sum())
    entries = np.searchsorted(affiliation.data.cumsum(), spots)
    host = np.full(len(first), -1, np.int32)
    host[affiliated] = affiliation.indices[entries.clip(first[affiliated], last[affiliated])]
    return host


def _scale_to_margins(
    sent: np.ndarray,
    received: np.ndarray,
    senders: np.ndarray,
    members: np.ndarray,
    hidden: sparse.coo_array,
) -> tuple[np.ndarray, np.ndarray]:
    """Rates per sender and per member, whose products over the observed dyads give the margins."""
    in_rate, reverse = np.ones(len(members)), hidden.T
    for _ in range(_SCALINGS):
        out_rate = sent / np.maximum(senders * (members @ in_rate) - hidden @ in_rate, 1e-9)
        in_rate = received / np.maximum(members * (senders @ out_rate) - reverse @ out_rate, 1e-9)
    return out_rate, in_rate


def _folded(pairs: sparse.coo_array) -> sparse.csr_array:
    ends = np.minimum(*pairs.coords), np.maximum(*pairs.coords)
    return sparse.csr_array((pairs.data, ends), pairs.shape)
