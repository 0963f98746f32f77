"""Posterior summaries and convergence diagnostics."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

# Vehtari et al. (2021) trust a chain with R-hat below 1.01 and 100 effective draws.
R_HAT_LIMIT = 1.01
ESS_PER_CHAIN = 100
# With fewer draws in all, even independent ones, some of thousands of R-hats fail by chance.
ENOUGH_DRAWS = 2_400

_FEWEST_DRAWS = 8
_BATCH = 16


def diagnose(draws: np.ndarray) -> pd.DataFrame:
    """Rank-normalized split R-hat and bulk ESS of chains × draws × parameters."""
    return _tabulate(draws, _r_hat_and_bulk_ess, ["r_hat", "ess_bulk"])


def flat_draws(draws: dict[str, np.ndarray], overlap: bool) -> list[np.ndarray]:
    """Each kind of draw as chains × draws × parameters, but for heirs that cannot occur."""
    if not overlap:
        singles = 2 ** np.arange(draws["weights"].shape[2].bit_length() - 1)
        draws = draws | {"weights": draws["weights"][..., singles]}
    return [values.reshape(*values.shape[:2], -1) for values in draws.values()]


def diagnose_until_failure(
    tables: list[np.ndarray], chains: int
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """`diagnose` of all `flat_draws` and None if they have converged, else None and some failures.

    Ranks are slow, so the parameters whose chains' means differ most go first.
    """
    draws = np.concatenate(tables, axis=2)
    halves = np.concatenate([part.mean(axis=1) for part in np.array_split(draws, 2, axis=1)])
    order = np.argsort(-halves.var(axis=0) / (draws.var(axis=(0, 1)) + 1e-300), kind="stable")
    lone_weight, found = [0] if tables[0].shape[2] == 1 else [], []
    for batch in np.array_split(order, -(-len(order) // _BATCH)):
        found.append(diagnose(draws[:, :, batch]).set_axis(batch))
        free = found[-1].drop(index=lone_weight, errors="ignore")
        if convergence_warning(free, chains, ""):
            return None, free
    return pd.concat(found).sort_index(), None


def shortfall(diagnostics: pd.DataFrame, chains: int) -> float:
    """About how many times as long chains must be, to converge with something to spare."""
    excess = (diagnostics["r_hat"].fillna(2).max() - 1) / (R_HAT_LIMIT - 1)
    return 1.2 * max(excess, ESS_PER_CHAIN * chains / diagnostics["ess_bulk"].min())


def diagnose_tails(draws: np.ndarray) -> pd.DataFrame:
    """Tail ESS. It is apart because the verdict does not need it."""
    return _tabulate(
        draws, lambda chains: _arviz().ess(chains, method="tail", prob=(0.05, 0.95)), ["ess_tail"]
    )


def _tabulate(
    draws: np.ndarray, measure: Callable[[np.ndarray], Any], columns: list[str]
) -> pd.DataFrame:
    """A row for each parameter. It is NaN for a constant, and with too few draws to tell."""
    table = np.full((draws.shape[2], len(columns)), np.nan)
    if draws.shape[1] >= _FEWEST_DRAWS:
        with np.errstate(divide="ignore", invalid="ignore"):
            for parameter in np.flatnonzero(draws.min(axis=(0, 1)) < draws.max(axis=(0, 1))):
                table[parameter] = measure(np.ascontiguousarray(draws[:, :, parameter]))
    return pd.DataFrame(table, columns=columns)


def _r_hat_and_bulk_ess(chains: np.ndarray) -> tuple[float, float]:
    """The two share their ranks, which take most of the time when ArviZ computes each alone."""
    half = chains.shape[1] // 2
    halves = np.concatenate([chains[:, :half], chains[:, -half:]])
    bulk, folded = _normal_scores(halves), _normal_scores(abs(halves - np.median(halves)))
    compared = [bulk, folded]
    if len(chains) == 1:
        # R-hat needs two chains, so a lone one is compared with its own other half.
        compared = [scores[:, half % 2 :].reshape(4, -1) for scores in compared]
    r_hat = max(_arviz().rhat(scores, method="identity") for scores in compared)
    return r_hat, _arviz().ess(bulk, method="identity")


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantiles of the values' ranks. Ties share their mean rank."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - (ties - 1) / 2
    return special.ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[places]


def _arviz() -> Any:
    # Importing this takes longer than most fits.
    from arviz_stats.base import array_stats

    return array_stats


def describe(draws: np.ndarray, probability: float) -> pd.DataFrame:
    """Mean, standard deviation and central credible interval of each parameter."""
    pooled = draws.reshape(-1, draws.shape[2])
    lower, upper = np.quantile(pooled, [(1 - probability) / 2, (1 + probability) / 2], axis=0)
    return pd.DataFrame(
        {"mean": pooled.mean(axis=0), "sd": pooled.std(axis=0), "lower": lower, "upper": upper}
    )


def convergence_warning(diagnostics: pd.DataFrame, chains: int, remedy: str) -> str | None:
    """Why these chains cannot be trusted, or None if they can."""
    r_hat, ess = diagnostics["r_hat"].max(skipna=False), diagnostics["ess_bulk"].min()
    if np.isnan(r_hat):
        reason = "there are too few distinct draws to compute R-hat"
    elif r_hat >= R_HAT_LIMIT:
        reason = f"the largest R-hat is {r_hat:.3f}, and should be below {R_HAT_LIMIT}"
    elif ess < ESS_PER_CHAIN * chains:
        reason = f"the smallest ESS is {ess:.0f}, and should be at least {ESS_PER_CHAIN * chains}"
    else:
        return None
    return f"Not converged: {reason}. {remedy}"
