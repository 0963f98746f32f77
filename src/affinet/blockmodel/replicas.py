"""Networks drawn from a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from affinet.blockmodel.drawing import Nodes, draw_network
from affinet.blockmodel.level import Level
from affinet.blockmodel.lottery import Lottery
from affinet.blockmodel.node_blocks import NodeBlocks
from affinet.blockmodel.simulate import SimulatedLevels
from affinet.blockmodel.tie_model import TieModel
from affinet.data.matrices import entry_rows, select
from affinet.data.validated import Adjacency, TwoMode


@dataclass(frozen=True, eq=False)
class SimulatedTwoMode:
    """A network to fit, the blocks of its rows and columns, and its ties before any were hidden."""

    network: TwoMode
    blocks: tuple[np.ndarray, np.ndarray]
    complete: sparse.csr_array


@dataclass(frozen=True)
class Cast:
    """The nodes of a simulated network: each one's block, and whose propensities it takes."""

    blocks: np.ndarray
    stand_ins: np.ndarray

    @classmethod
    def kept(cls, nodes: NodeBlocks, rng: np.random.Generator) -> "Cast":
        """Each node stays itself, in a block drawn from its own memberships."""
        everyone = np.arange(len(nodes.nodes))
        return cls(Lottery(nodes.memberships).draw(everyone, rng), everyone)

    @classmethod
    def fresh(
        cls, nodes: NodeBlocks, rng: np.random.Generator, blocks: np.ndarray | None = None
    ) -> "Cast":
        """New nodes, in these blocks or in drawn ones. Each block keeps its range of degrees."""
        size = len(nodes.nodes)
        if blocks is None:
            blocks = rng.choice(nodes.n_blocks, size, p=nodes.proportions.to_numpy())
        if not nodes.degree_corrected:
            return cls(blocks, np.arange(size))
        # Members take turns, since drawing them with replacement would lose or repeat the hubs.
        fitted = cls.kept(nodes, rng).blocks
        counts = np.bincount(fitted, minlength=nodes.n_blocks)
        turns = (counts.cumsum() - counts)[blocks] + _seats(blocks, rng)[0] % counts.clip(1)[blocks]
        return cls(blocks, _seats(fitted, rng)[1][turns.clip(max=size - 1)])


def simulate_like(
    levels: Sequence[Level],
    affiliations: tuple[sparse.csr_array, ...],
    rng: np.random.Generator,
    redraw_respondents: bool = False,
    keep_blocks: bool = False,
) -> SimulatedLevels:
    """Draw blocks and ties from fitted levels, keeping their labels, affiliations and gaps.

    With ``redraw_respondents``, each block keeps its response rate, not each node its response.
    """
    if keep_blocks:
        casts = [Cast.kept(level, rng) for level in levels]
    else:
        casts = [Cast.fresh(levels[-1], rng)]
        for level, links in zip(levels[-2::-1], affiliations[::-1], strict=True):
            blocks = _members_blocks(level, links, casts[0].blocks, rng)
            casts.insert(0, Cast.fresh(level, rng, blocks))
    networks, complete = [], []
    for level, cast in zip(levels, casts, strict=True):
        responded = level.network.responded
        if redraw_respondents:
            silence = ~responded @ level.memberships / level.memberships.sum(axis=0).clip(1e-9)
            responded = rng.random(len(responded)) >= silence[cast.blocks]
        complete.append(_draw_among(level.tie_model, cast, cast, rng))
        networks.append(_as_observed(complete[-1], level.network, responded))
    drawn = tuple(cast.blocks.astype(np.int64) for cast in casts)
    return SimulatedLevels(tuple(networks), affiliations, drawn, tuple(complete))


def simulate_two_mode(
    model: TieModel, sides: Sequence[NodeBlocks], rng: np.random.Generator, keep_blocks: bool
) -> SimulatedTwoMode:
    assert isinstance(model.network, TwoMode)
    rows, columns = (
        Cast.kept(side, rng) if keep_blocks else Cast.fresh(side, rng) for side in sides
    )
    complete = _draw_among(model, rows, columns, rng)
    network = replace(model.network, ties=_without_gaps(complete, model.network))
    return SimulatedTwoMode(network, (rows.blocks, columns.blocks), complete)


def _draw_among(
    model: TieModel, senders: Cast, receivers: Cast, rng: np.random.Generator
) -> sparse.csr_array:
    """The complete network."""
    sending = receiving = None
    if laws := model.propensity_laws:
        sending = laws[0].draw(rng)[senders.stand_ins]
        receiving = laws[1].draw(rng)[receivers.stand_ins] if model.network.directed else sending
    rows, columns = model.connectivity.shape
    ends = Nodes(senders.blocks, sending, rows), Nodes(receivers.blocks, receiving, columns)
    return draw_network(model, *ends, rng)


def _without_gaps(ties: sparse.csr_array, like: Adjacency | TwoMode) -> sparse.csr_array:
    """The ties on dyads that ``like`` does not list as unobserved."""
    return ties - ties * like.unobserved.astype(bool) if like.unobserved.nnz else ties


def _as_observed(ties: sparse.csr_array, like: Adjacency, responded: np.ndarray) -> Adjacency:
    def reported(dyads: sparse.csr_array) -> sparse.csr_array:
        by_target = responded[dyads.indices] & (not like.directed)
        return select(dyads, responded[entry_rows(dyads)] | by_target)

    seen, unobserved = reported(_without_gaps(ties, like)), reported(like.unobserved)
    return replace(like, ties=seen, unobserved=unobserved, responded=responded, counts={})


def _members_blocks(
    level: Level, affiliation: sparse.csr_array, host_blocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each member follows one of its hosts, whose shares are Dirichlet around a column of γ."""
    unaffiliated, affiliated = level.group_proportions
    blocks = rng.choice(level.n_blocks, len(level.nodes), p=unaffiliated / unaffiliated.sum())
    members = np.flatnonzero(np.diff(affiliation.indptr))
    hosts = Lottery(affiliation).draw(members, rng)
    if level.mixing_matrix is None:
        own = rng.choice(level.n_blocks, len(members), p=affiliated / affiliated.sum())
    else:
        own = Lottery(sparse.csr_array(level.mixing_matrix.T)).draw(host_blocks[hosts], rng)
    blocks[members] = own[_copied_colleagues(hosts, level.host_concentration, rng)]
    return blocks


def _copied_colleagues(
    hosts: np.ndarray, concentration: float, rng: np.random.Generator
) -> np.ndarray:
    """Pólya's urn, which spares drawing the shares: whose own draw each member ends up with."""
    copied = np.arange(len(hosts))
    if concentration == np.inf:
        return copied
    seats, order = _seats(hosts, rng)
    ball = rng.random(len(hosts)) * (seats + concentration)
    copies = np.flatnonzero(ball < seats)
    first_seats = np.searchsorted(hosts[order], hosts[copies])
    copied[copies] = order[first_seats + ball[copies].astype(int)]
    while not np.array_equal(copied, further := copied[copied]):
        copied = further
    return copied


def _seats(groups: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each node's place in a random queue of its group, and the nodes by group and place."""
    order = np.argsort(groups + rng.random(len(groups)) / 2)
    seats = np.empty(len(groups), int)
    seats[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return seats, order
