"""Networks drawn from a fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from affinet.blockmodel.level import Level
from affinet.blockmodel.simulate import SimulatedLevels, draw_blocks
from affinet.blockmodel.ties import draw_ties
from affinet.data.validated import Adjacency


def simulate_like(
    levels: Sequence[Level],
    affiliations: tuple[sparse.csr_array, ...],
    rng: np.random.Generator,
    redraw_respondents: bool = False,
) -> SimulatedLevels:
    """Draw blocks and ties from fitted levels, keeping their labels, affiliations and gaps.

    With ``redraw_respondents``, each block keeps its response rate, not each node its response.
    """
    top = levels[-1]
    blocks = [rng.choice(top.n_blocks, len(top.network.nodes), p=top.proportions.to_numpy())]
    for level, links in zip(levels[-2::-1], affiliations[::-1], strict=True):
        assert level.mixing_matrix is not None
        shares = level.group_shares["unaffiliated"].to_numpy()
        blocks.insert(0, draw_blocks(links, blocks[0], level.mixing_matrix, shares, rng))
    networks, complete = [], []
    for level, drawn in zip(levels, blocks, strict=True):
        network, probabilities = level.network, level.memberships
        responded = network.responded
        if redraw_respondents:
            silence = ~responded @ probabilities / probabilities.sum(axis=0).clip(1e-9)
            responded = rng.random(len(drawn)) >= silence[drawn]
        ties = draw_ties(drawn, level.connectivity_matrix, network.directed, network.family, rng)
        networks.append(_as_observed(ties, network, responded))
        complete.append(ties)
    return SimulatedLevels(tuple(networks), affiliations, tuple(blocks), tuple(complete))


def _as_observed(ties: sparse.csr_array, like: Adjacency, responded: np.ndarray) -> Adjacency:
    def reported(dyads: sparse.csr_array) -> sparse.csr_array:
        sources, targets = dyads.tocoo().coords
        dyads = dyads.copy()
        dyads.data *= responded[sources] | (responded[targets] & (not like.directed))
        dyads.eliminate_zeros()
        return dyads

    seen, unobserved = ties - ties * like.unobserved.astype(bool), reported(like.unobserved)
    return replace(like, ties=reported(seen), unobserved=unobserved, responded=responded, counts={})
