"""What estimand functions share.

An estimand is a function ``estimand(truth, estimates)`` that returns measures by name, or
nothing for a method that does not estimate it.
"""

from typing import Any

import numpy as np

from affinet.study.functions import Arrays
from affinet.study.scores import COVERED, ERROR
from affinet.study.scoring import LOWER, SE, UPPER


def parameter_measures(
    names: list[str], true: np.ndarray, estimates: Arrays, key: str, aligned: Any
) -> dict[str, float]:
    """Each parameter's error and, where the method gives them, its interval and standard error.

    The estimates are ``estimates[key]``, beside ``key_lower``, ``key_upper`` and ``key_se``.
    Indexing any of them with ``aligned`` lines them up with ``true`` and ``names``.
    """
    values = {ERROR: estimates[key][aligned] - true}
    if f"{key}_se" in estimates:
        values[SE] = estimates[f"{key}_se"][aligned]
    if f"{key}_lower" in estimates:
        lower, upper = (estimates[f"{key}_{end}"][aligned] for end in ("lower", "upper"))
        values[COVERED] = (lower <= true) & (true <= upper)
        # An interval may be open at one end, and a measure must be finite.
        for prefix, end in (LOWER, lower), (UPPER, upper):
            values[prefix] = np.nan_to_num(end - true)
    return {
        prefix + name: value
        for prefix, column in values.items()
        for name, value in zip(names, column.tolist(), strict=True)
    }
