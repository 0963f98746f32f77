import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from affinet._numerics import rows
from affinet._numerics.compilation import kernel


@kernel
def each_operation(results, matrix, row, partners, weights, count):
    rows.assign(results[0], row, 2.0)
    rows.add_scaled(results[1], row, -3.0)
    rows.add_product(results[2], row, matrix, count)
    rows.gather(results[3], matrix, partners, weights, 1, len(partners))
    rows.gather(results[4], matrix, partners, weights[:0], 0, count)
    rows.combine(results[6], row, 2.0, matrix[0], -1.0)
    rows.add_outer(matrix, weights, row, count)
    return rows.softmax(results[5])


@given(st.integers(0, 2**32), st.sampled_from([8, 16, 40]), st.integers(0, 8))
def test_row_operations_equal_numpy(seed, width, count):
    rng = np.random.default_rng(seed)
    before, matrix, row = (rng.normal(size=shape) for shape in [(7, width), (9, width), width])
    partners, weights = rng.integers(9, size=12, dtype=np.uint32), rng.normal(size=12)
    results, changed = before.copy(), matrix.copy()
    entropy = each_operation(results, changed, row, partners, weights, count)
    expected = [
        2 * row,
        before[1] - 3 * row,
        before[2] + row[:count] @ matrix[:count],
        weights[1:] @ matrix[partners[1:]],
        matrix[partners[:count]].sum(axis=0),
        special.softmax(before[5]),
        2 * row - matrix[0],
    ]
    np.testing.assert_allclose(results, expected, atol=1e-9)
    assert entropy == pytest.approx(special.entr(expected[5]).sum())
    matrix[:count] += np.outer(weights[:count], row)
    np.testing.assert_allclose(changed, matrix, atol=1e-12)
