"""X'v and X'WX for each parent, from sums of v and W over groups and over classes."""

import numpy as np

from affinet._numerics.compilation import step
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
from affinet.manet.sampler.allocation import Heirs
from affinet.manet.sampler.regression import Regression, add_multiple, count_effects


@step
def _take_share(
    c: Column, regression: Regression, parent: int, n_parents: int, sums: np.ndarray
) -> Value:
    """Add a parent's part of a cell's value. Under the minimum, its owner has all of it."""
    value, owner = regression.cell_values[c], regression.owners[c]
    if regression.averages:
        share = value * (1 / n_parents)
    else:
        share = where_less(owner, parent, 0.0, where_less(parent, owner, 0.0, value))
    regression.shares[c] = share
    sums[c] += share
    return share


@step
def clear_values(regression: Regression) -> None:
    clear(regression.group_sums)
    clear(regression.value_sums)


@step
def add_values(regression: Regression, heirs: Heirs, heir: int, group: int) -> None:
    """Add the cells' values, as v, to the sums of the heir's parents."""
    n_parents, shares = heirs.n_parents[heir], regression.shares
    for place in range(n_parents):
        parent = heirs.parents[heir, place]
        sums = regression.value_sums[parent]
        summed = for_each(_take_share, len(shares), regression, parent, n_parents, sums[0])
        add_to(regression.group_sums, parent, group, summed)
        for a in range(1, len(sums)):
            for_each(add_multiple, len(shares), sums[a], regression.x[group, a], shares)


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
            if a < len(sums):
                projected = dot(sums[a], regression.w[b])
            else:
                projected = weighted_total(regression.group_sums[parent], regression.x[:, a])
            result[parent, n_effects + term] = projected


@step
def clear_weights(regression: Regression) -> None:
    clear(regression.group_sums)
    clear(regression.weight_sums)


@step
def add_weights(regression: Regression, heirs: Heirs, heir: int, group: int) -> None:
    """Add the cells' values, as W, to the sums of the heir's parents."""
    x, n_parents, shares = regression.x[group], heirs.n_parents[heir], regression.shares
    for place in range(n_parents):
        parent = heirs.parents[heir, place]
        sums = regression.weight_sums[parent]
        summed = for_each(_take_share, len(shares), regression, parent, n_parents, sums[0])
        add_to(regression.group_sums, parent, group, summed)
        for both in range(1, len(sums)):
            product = x[both // len(x)] * x[both % len(x)]
            for_each(add_multiple, len(shares), sums[both], product, shares)


@step
def _triple_product(c: Column, first: np.ndarray, second: np.ndarray, third: np.ndarray) -> Value:
    return first[c] * second[c] * third[c]


@step
def _weight_of_terms(regression: Regression, parent: int, term: int, other: int) -> float:
    """One entry of X'WX: Σ W over cells, times both terms."""
    x, w, columns = regression.x, regression.w, regression.columns
    low, high = min(columns[term, 0], columns[other, 0]), max(columns[term, 0], columns[other, 0])
    if low < regression.value_sums.shape[1]:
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
