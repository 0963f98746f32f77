"""All the figures of a fit at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from affinet import plots
from affinet.plots.block_keys import for_each_level, networks_of
from affinet.plots.theme import save_figure


def save_figures(
    fit: Any,
    folder: str | Path,
    names: Sequence[str] | None = None,
    *,
    check: Any = None,
    block_names: Any = None,
    attribute: Any = None,
) -> list[Path]:
    """Write each of a fit's figures as PDF and PNG. ``names`` are a block model's levels'.

    ``check`` is a result of ``fit.check()``, or whether to run one. By default it is run, except
    on a large network. ``block_names`` and ``attribute`` are as `plot_matrices` takes them.
    """
    if hasattr(fit, "levels"):
        figures = {
            "matrices": plots.plot_matrices(
                fit, names, block_names=block_names, attribute=attribute
            ),
            "blocks": plots.plot_blocks(fit, names, block_names=block_names),
            fit.criterion: plots.plot_icl(fit, names),
        }
        for level, network in enumerate(networks := networks_of(fit)):
            if network.values is not None:
                name = f"values_{level}" if networks[1:] else "values"
                figures[name] = plots.plot_values(fit, names, level, block_names=block_names)
        for level, own in enumerate(for_each_level(fit, "attribute", attribute)):
            if own is not None:
                name = f"attribute_{level}" if fit.levels[1:] else "attribute"
                figures[name] = plots.plot_attribute(fit, own, level, block_names=block_names)
    else:
        figures = {
            "attendance": plots.plot_attendance(fit),
            "clusters": plots.plot_clusters(fit),
            "graph": plots.plot_graph(fit),
            "coefficients" if "coefficients" in fit.draws else "profiles": plots.plot_profiles(fit),
            "traces": plots.plot_traces(fit),
        }
        if len(fit.candidates) > 1:
            figures["dic"] = plots.plot_dic(fit)
    if check is True or (check is None and getattr(fit, "is_small", True)):
        check = fit.check()
    if check:
        figures["check"] = plots.plot_check(check)
    return [
        path for name, figure in figures.items() for path in save_figure(figure, Path(folder, name))
    ]
