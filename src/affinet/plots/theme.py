"""The look that all figures share, and how they are saved."""

import functools
import io
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from affinet.io.atomic import atomic_path

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# A journal's column and page, in inches.
COLUMN_WIDTH = 3.4
PAGE_WIDTH = 7.0

INK = "#222222"
GREY = "#8c8c8c"
PALE = "#e4e4e4"

# Okabe and Ito's colour-blind-safe colours, then Paul Tol's muted ones.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#117733"),
)

METHOD_COLOURS = {
    "manet": PALETTE[0],
    "manet_published": PALETTE[5],
    "manet_cov": PALETTE[1],
    "manet_cov_published": PALETTE[4],
    "manet_dic": PALETTE[0],
    "manet_cov_dic": PALETTE[1],
    "exact": PALETTE[0],
    "published": PALETTE[4],
    "mixture": PALETTE[2],
    "dic": PALETTE[5],
    "dic_1se": PALETTE[0],
    "waic": PALETTE[4],
    "waic_1se": PALETTE[1],
    "oracle": INK,
    "multilevel": PALETTE[1],
    "multilevel_bic": PALETTE[4],
    "multilevel_evidence": PALETTE[2],
    "latent_blocks": PALETTE[3],
    "multilevel_default": PALETTE[2],
    "independent_sbm": PALETTE[0],
    "independent_sbm_bic": PALETTE[5],
    "independent_sbm_default": PALETTE[3],
}

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.labelsize": 8,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "grid.color": PALE,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
    "savefig.dpi": 200,
    # Journals ask for TrueType fonts.
    "pdf.fonttype": 42,
    "text.parse_math": True,
    "text.usetex": False,
}


def themed(draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function in the theme, leaving the caller's matplotlib settings as they were."""

    @functools.wraps(draw)
    def in_theme(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with mpl.rc_context(STYLE):
            return draw(*args, **kwargs)

    return in_theme


def new_figure(width: float, height: float) -> Figure:
    """A figure that lays itself out, and that pyplot need not know of. Sizes are in inches."""
    return _Figure(figsize=(width, height), layout="constrained")


class _Figure(Figure):
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        themed(super().savefig)(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """Notebooks show only pyplot's figures unaided."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def literal(label: object, width: int = 28) -> str:
    """A user's label as a figure shows it: on one short line, with "$" as a dollar."""
    text = " ".join(str(label).split())
    text = text if len(text) <= width else f"{text[: width - 1]}…"
    return text.replace("$", r"\$")


def colour(index: int) -> str:
    """The colour of a cluster or block."""
    return PALETTE[index % len(PALETTE)]


def method_colours(methods: Iterable[str]) -> dict[str, str]:
    """Each method's colour. A method of the user's own gets a spare one, chosen by its name."""
    spare = [shade for shade in PALETTE if shade not in METHOD_COLOURS.values()]
    colours: dict[str, str] = {}
    for method in sorted(set(methods)):
        first = zlib.crc32(method.encode()) % len(spare)
        preferred = spare[first:] + spare[:first]
        free = next((shade for shade in preferred if shade not in colours.values()), preferred[0])
        colours[method] = METHOD_COLOURS.get(method, free)
    return colours


@themed
def save_figure(figure: Figure, stem: str | Path) -> list[Path]:
    """Write ``stem.png`` and ``stem.pdf`` atomically. Equal figures give equal bytes."""
    undated: dict[str, Any] = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
    paths = [Path(f"{stem}.{suffix}") for suffix in undated]
    # Lay out once. The solver would otherwise run, and shift things, for each format.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    for path, (suffix, metadata) in zip(paths, undated.items(), strict=True):
        with atomic_path(path) as draft:
            figure.savefig(draft, format=suffix, metadata=metadata)
    return paths
