"""From a solution's arrays to the levels that users see."""

import numpy as np
from scipy import sparse

from affinet.blockmodel.chain import AFFILIATED
from affinet.blockmodel.level import LEAST_EVIDENCE, Level, stable_order
from affinet.blockmodel.model import Solution
from affinet.blockmodel.vem import CONNECTIVITY, DYADS, MIXING, PROPORTIONS, TIES


def levels_of(solution: Solution) -> tuple[Level, ...]:
    """A solution's levels, with their blocks in the stable order."""
    networks, partition = solution.model.networks, solution.outline.partition
    orders = list(map(stable_order, networks, partition.blocks, partition.n_blocks))
    levels = []
    for level, (network, order) in enumerate(zip(networks, orders, strict=True)):
        estimates = solution.outline.estimates[level].take(order, axis=2)
        ties, dyads, rates = (estimates[layer, order] for layer in (TIES, DYADS, CONNECTIVITY))
        density = ties.sum() / max(dyads.sum(), 1)
        if not network.directed:
            dyads[np.diag_indices(len(order))] /= 2
        is_top = level + 1 == len(networks)
        levels.append(
            Level(
                network,
                sparse.csr_array(solution.level_probabilities(level).take(order, axis=1)),
                np.where(dyads < LEAST_EVIDENCE, np.clip(density, 0, rates.max()), rates),
                None if is_top else estimates[MIXING, orders[level + 1]].T,
                estimates[PROPORTIONS, : AFFILIATED + 1],
                dyads.clip(0),
            )
        )
    return tuple(levels)
