"""The tables and the summary of any block model's fit."""

from typing import Any

import numpy as np
import pandas as pd

from affinet.analysis.blocks_command import Blocks
from affinet.analysis.outcome import Outcome
from affinet.blockmodel import stability, tables
from affinet.blockmodel.block_fit import CRITERIA
from affinet.errors import argument
from affinet.io.tables import Note


def outcome_of(
    fit: Any,
    options: Blocks,
    data: dict[str, Any],
    as_read: dict[str, Any],
    names: list[str],
    note: Note,
    threads: int | None,
) -> Outcome:
    """``as_read`` has the settings that reading the files settled."""
    settings = {each.key: getattr(options, name) for name, each in options.declared().items()}
    settings |= {"blocks": list(map(_as_option, options.n_blocks)), **as_read}
    found, results = _tables(fit, options, threads), _results(fit)
    if options.stability or fit.reports_stability:
        agreement = fit.stability(options.stability or stability.SEARCHES, options.seed, threads)
        found["stability"] = found["memberships"][["level", "node"]].assign(
            stability=agreement.to_numpy()
        )
        results["stability"] = agreement.mean()
    check = None
    if fit.is_small if options.check is None else options.check:
        check = fit.check(seed=options.seed)
        found["check"], results["misfits"] = check.table.reset_index(), check.misfits
        if check.misfits:
            note(f"The model misses: {'; '.join(check.misfits)}. See check.csv.{check.advice}")
    elif options.check is None:
        note(
            f"To compare the data with networks drawn from the fit, use {argument('check', True)}."
        )
    return Outcome(fit, found, data, settings, results, {"names": names, "check": check or False})


def _as_option(counts: range | None) -> str:
    return "-".join(map(str, dict.fromkeys([counts[0], counts[-1]]))) if counts else "auto"


def _results(fit: Any) -> dict[str, Any]:
    def scores(model: Any) -> dict[str, Any]:
        return {
            "n_blocks": [level.n_blocks for level in model.levels],
            "degree_corrected": [level.degree_corrected for level in model.levels],
            **{name: getattr(model, name) for name in CRITERIA},
        }

    results = {
        **scores(fit),
        "bound": fit.bound,
        "converged": fit.converged,
        "timed_out": fit.timed_out,
        "overdispersion": [model.overdispersion for model in fit.tie_models],
        "stability": None,
        "misfits": None,
    }
    if len(fit.tie_models) > 1:
        results |= {
            "independent": scores(fit.independent),
            "interdependent": fit.interdependent,
            "p_value": fit.p_value,
            "prefers_multilevel": fit.prefers_multilevel,
            "pairs": fit.pairs.replace(np.nan, None).to_dict("records"),
        }
    return results


def _tables(fit: Any, options: Blocks, threads: int | None) -> dict[str, pd.DataFrame]:
    found = fit.tables()
    if options.intervals:
        found["intervals"] = fit.intervals(options.intervals, seed=options.seed, threads=threads)
    if top := options.links:
        networks = fit.levels if len(fit.tie_models) > 1 else [fit]
        found["missing_links"] = tables.by_level(each.missing_links(top) for each in networks)
        found["spurious_links"] = tables.by_level(each.spurious_links(top) for each in networks)
    return found
