"""X'v and X'WX for each parent, from sums of v and W over groups and over classes."""

import numpy as np

from affinet._numerics.compilation import routine, step
from affinet._numerics.elementwise import (
    Column,
    Value,
    add_to,
    for_each,
    total,
    total_at,
    weighted_total,
    where_less,
)
from affinet._numerics.tables import clear, dot
from affinet.manet.sampler.regression import Regression, Row, add_multiple, count_effects


@step
def add_cell(
    c: Column,
    regression: Regression,
    row: Row,
    value: Value,
    owner: Value,
    sums: np.ndarray,
    at: int,
) -> None:
    """Add a cell's value to its parents' sums. Under the minimum, its owner has all of it."""
    place = 0
    while row.parents[place] >= 0:
        parent, place = row.parents[place], place + 1
        share = where_less(owner, parent, 0.0, where_less(parent, owner, 0.0, value))
        if regression.averages:
            share = value * (1 / row.n_parents)
        add_to(regression.group_sums, parent, row.group, share)
        sums[parent, at, c] += share


@step
def set_to_zero(c: Column, sums: np.ndarray) -> None:
    sums[c] = 0.0


@routine
def spread_spare(sums: np.ndarray, x: np.ndarray) -> None:
    """Empty each parent's spare sums into the others, times a group's x or its products."""
    for parent in range(len(sums)):
        spare = sums[parent, -1]
        for both in range(sums.shape[1] - 1):
            product = x[both // len(x)] * x[both % len(x)]
            for_each(add_multiple, len(spare), sums[parent, both], product, spare)
        for_each(set_to_zero, len(spare), spare)


@step
def clear_values(regression: Regression) -> None:
    clear(regression.group_sums)
    clear(regression.value_sums)


@step
def project_values(regression: Regression, result: np.ndarray) -> None:
    """X'v, from the values added."""
    n_effects = count_effects(regression)
    for parent in range(len(result)):
        sums = regression.value_sums[parent]
        for event in range(n_effects):
            result[parent, event] = sums[0, event]
        for term in range(len(regression.columns)):
            a, b = regression.columns[term, 0], regression.columns[term, 1]
            if a < len(sums) - 1:
                projected = dot(sums[a], regression.w[b])
            else:
                projected = weighted_total(regression.group_sums[parent], regression.x[:, a])
            result[parent, n_effects + term] = projected


@step
def clear_weights(regression: Regression) -> None:
    clear(regression.group_sums)
    clear(regression.weight_sums)


@step
def _triple_product(c: Column, first: np.ndarray, second: np.ndarray, third: np.ndarray) -> Value:
    return first[c] * second[c] * third[c]


@step
def _weight_of_terms(regression: Regression, parent: int, term: int, other: int) -> float:
    """One entry of X'WX: Σ W over cells, times both terms."""
    x, w, columns = regression.x, regression.w, regression.columns
    low, high = min(columns[term, 0], columns[other, 0]), max(columns[term, 0], columns[other, 0])
    if low < regression.value_sums.shape[1] - 1:
        sums = regression.weight_sums[parent, low * x.shape[1] + high]
        first, second = w[columns[term, 1]], w[columns[other, 1]]
        return total(for_each(_triple_product, len(sums), sums, first, second))
    result = 0.0
    for group in range(len(x)):
        result += total_at(regression.group_sums[parent], group) * x[group, low] * x[group, high]
    return result


@step
def project_weights(regression: Regression, kept: float, arrows: np.ndarray) -> None:
    """Add X'WX, from the weights added, to ``kept`` times each parent's matrix."""
    n_effects = count_effects(regression)
    for parent in range(len(arrows)):
        arrow, sums = arrows[parent], regression.weight_sums[parent]
        for event in range(n_effects):
            arrow[0, event] = kept * arrow[0, event] + sums[0, event]
        for term in range(len(regression.columns)):
            row, a, b = arrow[1 + term], regression.columns[term, 0], regression.columns[term, 1]
            for event in range(n_effects):
                row[event] = kept * row[event] + sums[a, event] * regression.w[b, event]
            for other in range(term + 1):
                weight = _weight_of_terms(regression, parent, term, other)
                row[n_effects + other] = kept * row[n_effects + other] + weight
