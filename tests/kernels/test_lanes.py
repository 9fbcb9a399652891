import numba
import numpy as np
import pytest

from lexitag.kernels.lanes import aligned_zeros, exp, largest, load, maximum, padded, splat, store, total


def test_widths_are_whole_blocks_of_sixteen():
    assert list(map(padded, [0, 1, 16, 17, 32, 33])) == [16, 16, 16, 32, 32, 48]


def test_arrays_start_on_a_cache_line():
    arrays = [aligned_zeros(rows, 16) for rows in range(1, 30)]
    assert [(each.ctypes.data % 64, each.shape, each.any()) for each in arrays] == [
        (0, (rows, 16), False) for rows in range(1, 30)
    ]


def test_each_operation_equals_numpys():
    @numba.njit
    def apply(floats, small, found):
        for at in range(0, len(floats), 16):
            x, y = load(floats, at), load(small, at)
            for row, each in enumerate(
                (x + y, x - y, x * y, maximum(x, y), exp(x), splat(total(y)), splat(largest(x)))
            ):
                store(found, row * len(floats) + at, each)

    random, found = np.random.default_rng(0), np.zeros((7, 1600), np.float32)
    x, y = random.uniform(-8, 8, 1600).astype(np.float32), random.integers(-9, 9, 1600).astype(np.int8)
    apply(x, y, found)
    across = y.reshape(-1, 16).sum(axis=1).repeat(16), x.reshape(-1, 16).max(axis=1).repeat(16)
    np.testing.assert_allclose(found, [x + y, x - y, x * y, np.maximum(x, y), np.exp(x), *across], rtol=2e-6)


@pytest.mark.parametrize("array", [np.zeros(16), np.zeros(32, np.float32)[::2]], ids=["doubles", "strided"])
def test_an_array_of_another_layout_does_not_compile(array):
    for use in (lambda array: total(load(array, 0)), lambda array: store(array, 0, splat(0.0))):
        with pytest.raises(numba.TypingError):
            numba.njit(use)(array)
