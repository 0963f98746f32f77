"""The Hungarian method, compiled so that every draw can be relabelled as it is made."""

from typing import NamedTuple

import numpy as np

from affinet._numerics.compilation import step


class Matching(NamedTuple):
    """A K × K assignment problem, and room to solve it. Column K is the search's root."""

    costs: np.ndarray
    row_of: np.ndarray  # the result: the row that is matched to each column
    row_prices: np.ndarray
    column_prices: np.ndarray
    slack: np.ndarray
    reached_from: np.ndarray
    visited: np.ndarray


def new_matching(size: int) -> Matching:
    row_prices, column_prices, slack = np.zeros((3, size + 1))
    row_of, reached_from, visited = np.zeros((3, size + 1), np.int64)
    costs = np.zeros((size, size))
    return Matching(costs, row_of, row_prices, column_prices, slack, reached_from, visited)


@step
def _visit(matching: Matching, column: int) -> int:
    """Extend the shortest paths through a column's row. Returns the nearest new column."""
    costs, row_of, row_prices, column_prices, slack, reached_from, visited = matching
    visited[column] = True
    row, nearest = row_of[column], -1
    for other in range(len(costs)):
        if not visited[other]:
            reduced = costs[row, other] - row_prices[row] - column_prices[other]
            if reduced < slack[other]:
                slack[other], reached_from[other] = reduced, column
            if nearest < 0 or slack[other] < slack[nearest]:
                nearest = other
    distance = slack[nearest]
    for other in range(len(visited)):
        if visited[other]:
            row_prices[row_of[other]] += distance
            column_prices[other] -= distance
        else:
            slack[other] -= distance
    return nearest


@step
def match(matching: Matching) -> None:
    """Give each column its own row, at the lowest total cost."""
    row_of, root = matching.row_of, len(matching.costs)
    for column in range(root + 1):
        row_of[column], matching.row_prices[column], matching.column_prices[column] = -1, 0.0, 0.0
    for row in range(root):
        for column in range(root + 1):
            matching.slack[column], matching.visited[column] = np.inf, False
            matching.reached_from[column] = root
        row_of[root], column = row, root
        while row_of[column] >= 0:
            column = _visit(matching, column)
        while column != root:
            row_of[column] = row_of[matching.reached_from[column]]
            column = matching.reached_from[column]
