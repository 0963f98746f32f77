"""Posterior summaries and convergence diagnostics."""

import numpy as np
import pandas as pd

# Vehtari et al. (2021) trust a chain with R-hat below 1.01 and 100 effective draws.
R_HAT_LIMIT = 1.01
ESS_PER_CHAIN = 100

_FEWEST_DRAWS = 8
# A lead in DIC must be this many standard errors. Three allows for estimating them from few chains.
_CLEAR_LEAD = 3


def diagnose(draws: np.ndarray) -> pd.DataFrame:
    """Rank-normalized split R-hat, and bulk and tail ESS, of chains × draws × parameters.

    They are NaN for a constant, and when there are too few draws to tell.
    """
    # Importing this takes longer than most fits.
    from arviz_stats.base import array_stats

    table = np.full((draws.shape[2], 3), np.nan)
    if draws.shape[1] >= _FEWEST_DRAWS:
        for parameter in np.flatnonzero(draws.min(axis=(0, 1)) < draws.max(axis=(0, 1))):
            chains = np.ascontiguousarray(draws[:, :, parameter])
            # R-hat needs two chains, so a lone one is compared with its own other half.
            compared = chains if len(chains) > 1 else chains[:, chains.size % 2 :].reshape(2, -1)
            with np.errstate(divide="ignore", invalid="ignore"):
                table[parameter] = (
                    array_stats.rhat(compared),
                    array_stats.ess(chains, method="bulk"),
                    array_stats.ess(chains, method="tail", prob=(0.05, 0.95)),
                )
    return pd.DataFrame(table, columns=["r_hat", "ess_bulk", "ess_tail"])


def describe(draws: np.ndarray, probability: float) -> pd.DataFrame:
    """Mean, standard deviation and central credible interval of each parameter."""
    pooled = draws.reshape(-1, draws.shape[2])
    lower, upper = np.quantile(pooled, [(1 - probability) / 2, (1 + probability) / 2], axis=0)
    return pd.DataFrame(
        {"mean": pooled.mean(axis=0), "sd": pooled.std(axis=0), "lower": lower, "upper": upper}
    )


def convergence_warning(diagnostics: pd.DataFrame, chains: int) -> str | None:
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
    return f"Not converged: {reason}. Run more iterations, or fit fewer clusters."


def choice_warning(dic_table: pd.DataFrame) -> str | None:
    """Why longer chains might choose another K, or None if they would not."""
    chosen = dic_table["dic"].idxmin()
    best, rivals = dic_table.loc[chosen], dic_table.drop(index=chosen)
    errors = np.hypot(rivals["dic_error"], best["dic_error"])
    close = rivals.index[rivals["dic"] - best["dic"] < _CLEAR_LEAD * errors]
    if close.empty:
        return None
    return (
        f"Not converged: the lead in DIC of K = {chosen} over K = {' and '.join(map(str, close))} "
        "is within Monte Carlo error. Run more iterations, or take the smallest of these K."
    )
