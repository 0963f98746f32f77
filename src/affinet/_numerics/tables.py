"""Operations on whole tables, whose last axis is padded."""

import numpy as np

from affinet._numerics.compilation import step
from affinet._numerics.elementwise import Column, Value, for_each, total
from affinet._numerics.lanes import LANES, lane_sum, load, repeat

_ITEMS_IN_CACHE = 32


@step
def _zero(c: Column, table: np.ndarray, i: int, j: int) -> None:
    table[i, j, c] = 0.0


@step
def clear(table: np.ndarray) -> None:
    """Set a table with three axes to zero."""
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            for_each(_zero, table.shape[2], table, i, j)


@step
def _product(c: Column, first: np.ndarray, second: np.ndarray) -> Value:
    return first[c] * second[c]


@step
def dot(first: np.ndarray, second: np.ndarray) -> float:
    return total(for_each(_product, len(first), first, second))


@step
def inner_products(
    weights: np.ndarray, items: np.ndarray, start: int, stop: int, result: np.ndarray
) -> None:
    """``result[w, i] = (weights[w] * items[i]).sum()`` for start ≤ i < stop. Each is 2 × n."""
    last = len(weights) - 1
    for batch in range(start, stop, _ITEMS_IN_CACHE):
        # Three sets of weights at a time share each load of an item.
        for first in range(0, last + 1, 3):
            second, third = min(first + 1, last), min(first + 2, last)
            for item in range(batch, min(batch + _ITEMS_IN_CACHE, stop)):
                of_first = of_second = of_third = repeat(0.0)
                for c in range(0, items.shape[2], LANES):
                    for row in range(2):
                        value = load(items, (item, row, c))
                        of_first += value * load(weights, (first, row, c))
                        of_second += value * load(weights, (second, row, c))
                        of_third += value * load(weights, (third, row, c))
                result[first, item] = lane_sum(of_first)
                result[second, item] = lane_sum(of_second)
                result[third, item] = lane_sum(of_third)
