"""The short tables that a block model prints."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from affinet.blockmodel.node_blocks import NodeBlocks
from affinet.blockmodel.prediction import Predictor
from affinet.data.matrices import entry_rows
from affinet.data.validated import Adjacency
from affinet.errors import argument
from affinet.result import Section

# Of rows and of columns.
MOST_SHOWN = 8
_OVERDISPERSED = 1.5


def rounded(value: float) -> str:
    size = abs(value)
    if size >= 100:
        return f"{value:,.0f}"
    return (
        "0"
        if size < 1e-9
        else f"{value:.{2 if size >= 10 else 3}f}"
        if size >= 0.01
        else f"{value:.2g}"
    )


def fits_on_a_page(table: pd.DataFrame | np.ndarray) -> bool:
    return max(table.shape) <= MOST_SHOWN


def of_network(title: str, senders: NodeBlocks, network: Predictor) -> Iterator[Section]:
    model = network.tie_model
    if fits_on_a_page(model.connectivity):
        yield Section(f"{title}. Connectivity:", pd.DataFrame(model.connectivity))
        if network.values is not None:
            yield Section("The median value of a tie:", network.values)
    else:
        yield Section(f"{title}. The largest blocks:", _largest_blocks(senders, network))
    if not np.isnan(model.overdispersion):
        text = f"The counts vary {model.overdispersion:,.2f} times as much as Poisson counts would."
        if model.overdispersion > _OVERDISPERSED:
            remedy = f"Blocks may be invented to absorb that: use {argument('family', 'weighted')}."
            yield Section(f"OVERDISPERSED: {text} {remedy}", is_warning=True)
        else:
            yield Section(text)


def _largest_blocks(senders: NodeBlocks, network: Predictor) -> pd.DataFrame:
    model = network.tie_model
    ties, blocks, sizes = model.network.ties, senders.blocks.to_numpy(), senders.sizes
    own = blocks[entry_rows(ties)]
    sent = np.bincount(own, minlength=len(sizes))
    table = pd.DataFrame({"nodes": sizes, "mean degree": sent / sizes.clip(1)})
    if isinstance(model.network, Adjacency):
        inside = np.bincount(own[own == blocks[ties.indices]], minlength=len(sizes))
        table["share of ties inside"] = inside / sent.clip(1)
        table["connectivity inside"] = model.connectivity.diagonal()
        if network.values is not None:
            table["median value inside"] = np.diagonal(network.values)
    return table.nlargest(MOST_SHOWN, "nodes")
