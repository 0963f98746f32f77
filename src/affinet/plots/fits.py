"""All the figures of a fit at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from affinet import plots
from affinet.plots.theme import save_figure


def save_figures(
    fit: Any, folder: str | Path, names: Sequence[str] | None = None, *, check: Any = None
) -> list[Path]:
    """Write each of a fit's figures as PDF and PNG. ``names`` are a block model's levels'.

    ``check`` is a result of ``fit.check()``, or whether to run one. By default it is run, except
    on a large network.
    """
    if hasattr(fit, "levels"):
        figures = {
            "matrices": plots.plot_matrices(fit, names),
            "blocks": plots.plot_blocks(fit, names),
            fit.criterion: plots.plot_icl(fit, names),
        }
    else:
        figures = {
            "attendance": plots.plot_attendance(fit),
            "clusters": plots.plot_clusters(fit),
            "graph": plots.plot_graph(fit),
            "coefficients" if "coefficients" in fit.draws else "profiles": plots.plot_profiles(fit),
            "traces": plots.plot_traces(fit),
        }
        if len(fit.dic_by_clusters) > 1:
            figures["dic"] = plots.plot_dic(fit)
    if check is True or (check is None and getattr(fit, "is_small", True)):
        check = fit.check()
    if check:
        figures["check"] = plots.plot_check(check)
    return [
        path for name, figure in figures.items() for path in save_figure(figure, Path(folder, name))
    ]
