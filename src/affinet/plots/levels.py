"""A block model's data, sorted by block."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import sparse
from scipy.special import ndtr

from affinet.blockmodel.values import normal_scores
from affinet.data.matrices import csr
from affinet.data.validated import Adjacency, TwoMode
from affinet.plots import sorted_matrix as matrix
from affinet.plots import theme
from affinet.plots.block_keys import Key, for_each_level, is_two_mode, keys_of
from affinet.plots.crossing import legend_of
from affinet.plots.theme import new_figure, themed

if TYPE_CHECKING:
    from affinet.blockmodel.block_fit import BlockFit

# Of a strip, as a share of the matrix.
_THICKNESS = 0.015


@themed
def plot_matrices(
    fit: "BlockFit",
    names: Sequence[str] | None = None,
    *,
    block_names: Any = None,
    attribute: Any = None,
) -> Figure:
    """Each network's matrix sorted by block, with the affiliations between them.

    ``block_names`` is a list or dict by block. ``attribute`` is as `Level.cross` takes it, and
    sorts the nodes within their blocks. With several levels, give a list of each, by level.
    """
    keys, networks = keys_of(fit, names, block_names), [each.network for each in fit.tie_models]
    strips = list(map(_Strip, keys, for_each_level(fit, "attribute", attribute)))
    if is_two_mode(fit):
        figure = _two_mode_figure(networks[0], keys, strips)
    else:
        figure = _chain_figure(fit, networks, keys, strips)
    for strip in strips:
        strip.add_legend(figure, len(keys) > 1 and strip is not strips[0])
    marks = []
    if any(each.unobserved.nnz or not np.all(getattr(each, "responded", 1)) for each in networks):
        marks.append(Patch(facecolor=matrix.UNOBSERVED, label="Unobserved"))
    if any((each.ties.data < 0).any() for each in networks):
        marks.append(Patch(facecolor=matrix.NEGATIVE, label="Negative"))
    if marks:
        figure.legend(handles=marks, loc="lower left" if networks[1:] else "outside lower left")
    return figure


class _Strip:
    """A level's attribute, if it has one, in colours along the right or the bottom edge."""

    def __init__(self, key: Key, attribute: Any) -> None:
        self.key, self.is_given = key, attribute is not None
        self.codes = np.zeros(len(key.level.nodes), int)
        if self.is_given:
            categories = key.level.categories(attribute)
            counts = categories.value_counts(sort=False)
            common = counts.rank(method="first", ascending=False) <= len(theme.PALETTE)
            self.shown = counts.index[common.to_numpy()]
            self.has_others = not common.all()
            self.codes = self.shown.get_indexer(categories) % (len(self.shown) + 1)
            self.shades = [*theme.PALETTE[: len(self.shown)], theme.PALE]

    def side(self, degrees: np.ndarray) -> matrix.Side:
        """Within a block and a category, the best connected come first."""
        rank = self.codes * (degrees.max() + 2) - degrees
        return matrix.Side(self.key.level.nodes, self.key.places[self.key.level.blocks], rank)

    def draw(self, axes: Axes, side: matrix.Side, edge: str) -> None:
        if self.is_given:
            colours = np.array(list(map(to_rgb, self.shades)))[self.codes[side.order]]
            _draw_strip(axes, colours, edge)

    def add_legend(self, figure: Figure, is_second: bool) -> None:
        if self.is_given:
            categories = self.shown.astype(object)
            if self.has_others:
                categories = categories.insert(len(categories), "others")
            legend_of(figure, categories, self.shades[: len(categories)], is_second)


def _chain_figure(fit: Any, networks: list[Any], keys: list[Key], strips: list[_Strip]) -> Figure:
    sides = [
        strip.side(np.where(network.responded, _degrees(network.ties).sum(axis=0), -1))
        for strip, network in zip(strips, networks, strict=True)
    ]
    sizes = np.array([len(side.labels) for side in sides])
    shares = np.maximum(sizes / sizes.max(), 0.55)
    alone = 4.5 if keys[0].level.n_blocks <= len(theme.PALETTE) else 6
    height = np.clip(2.2 * len(sides), theme.PAGE_WIDTH, 25) if sides[1:] else alone
    figure = new_figure(height + 1.2 * any(strip.is_given for strip in strips), height)
    grid = figure.add_gridspec(len(sides), len(sides), width_ratios=shares, height_ratios=shares)
    for number, (network, key, side) in enumerate(zip(networks, keys, sides, strict=True)):
        axes = figure.add_subplot(grid[number, number])
        shading = _draw_network(axes, network, side, side)
        direction = "ties from row to column" if network.directed else "undirected"
        axes.set_title(key.title)
        axes.set_xlabel(f"{len(side.labels):,} nodes, {direction}{shading}", fontsize=7)
        _mark_blocks(axes, strips[number], side, "left", named=True)
        _mark_blocks(axes, strips[number], side, "top", named=False)
        strips[number].draw(axes, side, "right")
        if len(sides) == 1:
            matrix.name_nodes(axes, side, "right", 36, 3 + 7 * strips[0].is_given)
        if number < len(fit.affiliations):
            axes, upper = figure.add_subplot(grid[number, number + 1]), sides[number + 1]
            means = matrix.pooled(fit.affiliations[number], side, upper)
            matrix.draw_matrix(axes, means, None, side, upper)
            axes.set_title("Affiliation")
            _mark_blocks(axes, strips[number + 1], upper, "top", named=False)
    return figure


def _two_mode_figure(network: Any, keys: list[Key], strips: list[_Strip]) -> Figure:
    ties = network.ties
    rows = strips[0].side(np.diff(ties.indptr))
    columns = strips[1].side(np.bincount(ties.indices, minlength=ties.shape[1]))
    width, height = (np.clip(0.12 * size + 1.5, 3.4, 7) for size in ties.shape[::-1])
    figure = new_figure(width + 1.2 * any(strip.is_given for strip in strips), height)
    axes = figure.subplots()
    shading = _draw_network(axes, network, rows, columns)
    axes.set_ylabel(f"{keys[0].title}: {ties.shape[0]:,} nodes")
    axes.set_title(f"{keys[1].title}: {ties.shape[1]:,} nodes{shading}", fontsize=8)
    for strip, side, edges in zip(
        strips, (rows, columns), [("left", "right"), ("top", "bottom")], strict=True
    ):
        _mark_blocks(axes, strip, side, edges[0], named=True)
        strip.draw(axes, side, edges[1])
        matrix.name_nodes(axes, side, edges[1], 55, 3 + 9 * strip.is_given)
    return figure


def _degrees(ties: sparse.csr_array) -> np.ndarray:
    return np.array([np.diff(ties.indptr), np.bincount(ties.indices, minlength=ties.shape[1])])


def _draw_network(
    axes: Axes, network: Adjacency | TwoMode, rows: matrix.Side, columns: matrix.Side
) -> str:
    """Returns a line that explains the shading, if it needs one."""
    ties, is_weighted = network.ties, network.family == "weighted"
    if is_weighted:
        # By rank, since weights may span orders of magnitude.
        strengths = np.sign(ties.data) * (0.25 + 0.75 * ndtr(normal_scores(abs(ties.data))))
        ties = csr(strengths, ties.indices, ties.indptr, ties.shape)
    unobserved = matrix.pooled(network.unobserved, rows, columns)
    if isinstance(network, Adjacency):
        silent = np.bincount(rows.pixels, ~network.responded) / rows.pixel_sizes
        unobserved += np.outer(silent, np.ones_like(silent) if network.directed else silent)
    means = matrix.pooled(ties, rows, columns)
    darkest = matrix.draw_matrix(axes, means, unobserved, rows, columns)
    if is_weighted:
        return "\nStronger ties are darker, by rank"
    if network.family == "poisson":
        return f"\nWhite to black: counts of 0 to {darkest:.2g}"
    return f"\nWhite to black: densities of 0 to {darkest:.2g}" if means.shape != ties.shape else ""


def _mark_blocks(axes: Axes, strip: _Strip, side: matrix.Side, edge: str, named: bool) -> None:
    """A strip along the ``"left"`` or ``"top"`` edge, numbered where there is room."""
    key, places = strip.key, side.groups[side.order]
    order, given = key.level.order, key.given if named else {}
    # The colours go to the attribute, if there is one.
    greys = np.array([to_rgb(theme.GREY), to_rgb(theme.PALE)])
    _draw_strip(axes, greys[places % 2] if strip.is_given else key.colours[order[places]], edge)
    middles = side.middles(wanted=key.places[list(key.given)])
    axis: Any = axes.yaxis if edge == "left" else axes.xaxis
    turned = edge == "top" and (bool(given) or len(order) > len(theme.PALETTE))
    names = [f"{given.get(block, '')}  {block}".strip() for block in order[list(middles)]]
    axis.set_ticks_position(edge)
    axis.set_ticks(list(middles.values()), names, rotation=90 * turned)
    axis.set_tick_params(length=0, pad=10)


def _draw_strip(axes: Axes, colours: np.ndarray, edge: str) -> None:
    """``colours`` has a row for each node, in order."""
    colours = colours[:: -(-len(colours) // 4000)]
    start = -_THICKNESS if edge in ("left", "bottom") else 1
    upright = edge in ("left", "right")
    extent = (start, start + _THICKNESS, 0, 1) if upright else (0, 1, start, start + _THICKNESS)
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    pixels = colours[:, None] if upright else colours[None]
    options: dict[str, Any] = {"aspect": "auto", "interpolation": "none", "clip_on": False}
    axes.imshow(pixels, extent=extent, transform=axes.transAxes, **options)
    axes.set(**limits)
