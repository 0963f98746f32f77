"""From one method's estimates on one dataset to its measures."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from affinet.errors import InputError
from affinet.study.functions import Arrays
from affinet.study.scores import COVERED, ERROR

Estimand = Callable[[Arrays, Arrays], dict[str, Any]]

# Beside a parameter's error: its standard error, and its interval's ends less the truth.
SE, LOWER, UPPER = "se_", "lower_error_", "upper_error_"


class MeasureClash(InputError):
    """A fault of the study, which must not be counted against the method being scored."""


def score(
    estimands: list[Estimand], truth: Arrays, fitted: Arrays, name: str
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """One method's measures, if it has any, and the draws that its estimands aligned.

    A share stays a Boolean, so that the summary can give it an interval made for shares.
    """
    prefix = f"{name}/"
    estimates = {key[len(prefix) :]: fitted[key] for key in fitted if key.startswith(prefix)}
    if not estimates:  # The method has nothing to say of this dataset.
        return {}, {}
    # A comparison with NaN is false, which an estimand would score as an answer.
    for key, array in estimates.items():
        if (
            array.dtype.kind == "f"
            and np.isnan(array.data if hasattr(array, "tocsr") else array).any()
        ):
            raise ValueError(f"the estimate {key} holds NaN")
    found: dict[str, tuple[Any, Estimand]] = {}
    for estimand in estimands:
        for measure, value in _by_cell(estimand(truth, estimates)):
            plain = _plain(measure, value)
            earlier, source = found.setdefault(measure, (plain, estimand))
            if earlier is not plain and earlier != plain:
                raise MeasureClash(
                    f"The estimands {_name(source)} and {_name(estimand)} both return the measure "
                    f"{measure}, with different values. Rename it in one of them."
                )
    return (
        {measure: value for measure, (value, _) in found.items() if not isinstance(value, list)},
        {measure: value for measure, (value, _) in found.items() if isinstance(value, list)},
    )


def _plain(measure: str, value: Any) -> float | list[float]:
    if getattr(value, "ndim", 0):
        return value.astype(float).ravel().tolist()
    if not math.isfinite(value):
        raise ValueError(f"{measure} is {value}")
    is_share = isinstance(value, bool) or getattr(value, "dtype", None) == np.bool_
    return bool(value) if is_share else float(value)


def _by_cell(measures: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The measures, with an array that describes parameters split into one for each cell."""
    for measure, value in measures.items():
        if isinstance(value, np.ndarray) and (
            measure.startswith((ERROR, COVERED, LOWER, UPPER))
            or (measure.startswith(SE) and ERROR + measure.removeprefix(SE) in measures)
        ):
            for index, cell in np.ndenumerate(value):
                yield "_".join([measure, *map(str, index)]), cell
        else:
            yield measure, value


def _name(estimand: Estimand) -> str:
    return f"{estimand.__module__}.{getattr(estimand, '__name__', estimand)}"
