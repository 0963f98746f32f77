"""Cholesky factors of one parent's precision matrix.

No observation has two events' effects u, so the matrix is an arrow: diagonal among the u, and
dense only in the rows of the terms. Its lower triangle is stored as (1 + terms) × parameters,
with that diagonal in row 0. The cost is then linear in the number of events.
"""

import math

import numpy as np

from affinet._numerics.compilation import step


@step
def factorize(matrix: np.ndarray, prior_precision: np.ndarray, factor: np.ndarray) -> None:
    """The lower triangular L for which L L' = matrix + diag(prior_precision)."""
    n_effects = matrix.shape[1] - len(matrix) + 1
    for column in range(n_effects):
        factor[0, column] = math.sqrt(matrix[0, column] + prior_precision[column])
    for row in range(1, len(matrix)):
        for column in range(n_effects):
            factor[row, column] = matrix[row, column] / factor[0, column]
        for other in range(1, row + 1):
            column = n_effects + other - 1
            remainder = matrix[row, column]
            for earlier in range(column):
                remainder -= factor[row, earlier] * factor[other, earlier]
            if other < row:
                factor[row, column] = remainder / factor[other, column]
            else:
                # With collinear covariates, rounding can leave a remainder just below zero.
                factor[row, column] = math.sqrt(max(remainder, 0.0) + prior_precision[column])


@step
def solve_lower(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by L⁻¹ times it."""
    n_effects = factor.shape[1] - len(factor) + 1
    for column in range(n_effects):
        vector[column] /= factor[0, column]
    for row in range(1, len(factor)):
        column = n_effects + row - 1
        remainder = vector[column]
        for earlier in range(column):
            remainder -= factor[row, earlier] * vector[earlier]
        vector[column] = remainder / factor[row, column]


@step
def solve_upper(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by L'⁻¹ times it."""
    n_effects = factor.shape[1] - len(factor) + 1
    for row in range(len(factor) - 1, 0, -1):
        column = n_effects + row - 1
        vector[column] /= factor[row, column]
        for earlier in range(column):
            vector[earlier] -= factor[row, earlier] * vector[column]
    for column in range(n_effects):
        vector[column] /= factor[0, column]
