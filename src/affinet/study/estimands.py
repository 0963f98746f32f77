"""What estimand functions share.

An estimand is a function ``estimand(truth, estimates)`` that returns measures by name, or
nothing for a method that does not estimate it.
"""

from typing import Any

import numpy as np

from affinet.study.functions import Arrays
from affinet.study.scores import COVERED, ERROR


def parameter_measures(
    names: list[str], true: np.ndarray, estimates: Arrays, key: str, aligned: Any
) -> dict[str, float]:
    """Each parameter's error and, if there are intervals, whether its interval covers it.

    The estimates are ``estimates[key]``, and the intervals' ends are ``key_lower`` and
    ``key_upper``. Indexing any of them with ``aligned`` lines them up with ``true`` and ``names``.
    """
    values = {ERROR: estimates[key][aligned] - true}
    if f"{key}_lower" in estimates:
        lower, upper = (estimates[f"{key}_{end}"][aligned] for end in ("lower", "upper"))
        values[COVERED] = (lower <= true) & (true <= upper)
    return {
        prefix + name: value
        for prefix, column in values.items()
        for name, value in zip(names, column.tolist(), strict=True)
    }
