"""The latent block model, as a rival in studies of attendance."""

from typing import Any

import numpy as np

import affinet
from affinet.blockmodel.settings import BlockSettings
from affinet.study.functions import Arrays, checked_by


@checked_by(lambda **options: BlockSettings(options, 2))
def latent_blocks(data: Arrays, rng: np.random.Generator, **options: Any) -> Arrays:
    """The actors' blocks, in place of their heirs."""
    fit = affinet.fit_bipartite(data["attendance"], **options, seed=rng)
    return {"heirs": fit.rows.blocks.to_numpy()}


def warm_up() -> None:
    """Compile what the fits need."""
    affinet.fit_bipartite(np.kron(np.eye(2), np.ones((10, 5))))
