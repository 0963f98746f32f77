"""Everything that a fit holds, as JSON, under the names that users know it by."""

import numpy as np
import pandas as pd
from scipy import sparse

OF_MANET = "draws heir_probabilities dic_table coefficient_names settings"
OF_ATTENDANCE = "actors events values"
OF_BLOCK_MODEL = "affiliations criterion icl bic bounds converged explored"
OF_MULTILEVEL = "interdependent p_value pairs separate_probabilities permutation_seed"
OF_LEVEL = "probabilities connectivity mixing group_shares observed_dyads"
OF_NETWORK = "nodes ties unobserved responded directed family counts"


def values_of(fit):
    if hasattr(fit, "draws"):
        covariates = fit.data.actor_covariates, fit.data.event_covariates
        return pick(fit, OF_MANET) | {
            "data": pick(fit.data, OF_ATTENDANCE),
            "covariates": [each and pick(each, "values names") for each in covariates],
        }
    values = pick(fit, OF_BLOCK_MODEL) | {
        "levels": levels_of(fit),
        "explored_blocks": plain([fit.explored_blocks(row) for row in fit.explored.index]),
    }
    if hasattr(fit, "independent"):
        apart = pick(fit.independent, "icl bic") | {"levels": levels_of(fit.independent)}
        values |= pick(fit, OF_MULTILEVEL) | {"independent": apart}
    return values


def levels_of(fit):
    return [pick(level, OF_LEVEL) | pick(level.network, OF_NETWORK) for level in fit.levels]


def pick(owner, names):
    return {name: plain(getattr(owner, name)) for name in names.split()}


def plain(value):
    if isinstance(value, pd.Index):
        return [repr(label) for label in value.tolist()]
    if isinstance(value, dict | pd.DataFrame):
        return {str(key): plain(item) for key, item in value.items()}
    if sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return "NA" if pd.isna(value) else value
