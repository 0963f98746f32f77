from typing import NamedTuple

import numpy as np
import pytest

from affinet._numerics import lanes
from affinet._numerics.compilation import kernel, routine, step, step_by_type
from affinet._numerics.lanes import (
    exp,
    lane_max,
    lane_sum,
    load,
    log,
    maximum,
    minimum,
    prefetch,
    repeat,
    store,
    where_less,
)


@pytest.fixture(scope="module")
def results():
    def compute(x, out):
        for i in range(len(x)):
            row = load(x, (i, 0))
            mixed = repeat(1.0)
            mixed += (2 * row - row * row) / 4.0
            store(out, (0, i, 0), exp(row))
            store(out, (1, i, 0), maximum(mixed, 0))
            store(out, (2, i, 0), lane_sum(row))
            store(out, (3, i, 0), lane_max(row))
            store(out, (4, i, 0), log(row * row))
            store(out, (5, i, 0), where_less(row, 0, minimum(row, -1), 7))

    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (200, 8)) * np.geomspace(0.01, 199, 200)[:, None]
    out = np.zeros((6, *x.shape))
    kernel(compute)(x, out)
    return x, out


def test_exp_matches_numpy(results):
    x, out = results
    np.testing.assert_allclose(out[0], np.exp(x), rtol=1e-11)


def test_arithmetic_and_reductions_match_numpy(results):
    x, out = results
    np.testing.assert_allclose(out[1], np.maximum(1 + (2 * x - x * x) / 4, 0), atol=1e-12)
    np.testing.assert_allclose(out[2, :, 0], x.sum(axis=1), atol=1e-12)
    np.testing.assert_array_equal(out[3, :, 0], x.max(axis=1))


def test_log_and_choices_match_numpy(results):
    x, out = results
    np.testing.assert_allclose(out[4], np.log(x * x), rtol=1e-11)
    np.testing.assert_array_equal(out[5], np.where(x < 0, np.minimum(x, -1), 7))


def test_counts_are_loaded_and_stored_as_integers():
    def triple(counts, out):
        store(out, (1,), 3 * load(counts, (1,)))

    counts, out = np.arange(-5, 5, dtype=np.int16) * 6000, np.zeros(10, np.int32)
    kernel(triple)(counts, out)
    assert out.tolist() == [0, *(3 * counts[1:9].astype(int)), 0]


def test_aligned_zeros_start_on_a_cache_line():
    assert {lanes.aligned_zeros(rows, 8).ctypes.data % 64 for rows in range(1, 30)} == {0}


def test_any_array_can_be_prefetched_even_out_of_bounds():
    @kernel
    def last(flat, table, cube):
        prefetch(flat, (np.uint64(10**12),))
        prefetch(table, (1, np.int32(-5)))
        prefetch(cube, (0, 1, 1))
        return flat[-1] + table[-1, -1] + cube[-1, -1, -1]

    assert (
        last(np.ones(3, np.uint8), np.ones((3, 2), np.int32).T, np.ones((2,) * 3, np.uint32)) == 3
    )


def test_kernels_allocate_and_call_kernels_and_routines():
    @step
    def double(x):
        return 2 * x

    @routine
    def fill(out):
        for i in range(len(out)):
            out[i] = double(i)

    @kernel
    def evens(count):
        out = np.empty(count)
        fill(out)
        return out

    assert kernel(lambda: evens(3) + evens(3))().tolist() == [0, 4, 8]
    assert evens(2).tolist() == [0, 2]


class Square(NamedTuple):
    side: float


class Strip(NamedTuple):
    length: float


def test_a_step_is_chosen_by_the_type_of_its_first_argument():
    area = step_by_type({Square: step(lambda s: s.side**2), Strip: step(lambda s: s.length)})
    assert kernel(lambda a, b: (area(a), area(b)))(Square(3.0), Strip(3.0)) == (9, 3)


def test_lanes_are_values_and_not_views():
    @kernel
    def change(x):
        first = second = load(x, (0,))
        first += 1.0
        store(x, (0,), 5.0)
        return lane_sum(first), lane_sum(second)

    assert change(np.ones(8)) == (16, 8)
