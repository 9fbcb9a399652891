"""Matrix products in 16-bit integers, which take half the time and half the cache of those in floats.

A row on the left has at most the length of a row of ones, as an LSTM's state and a layer-normalised input have. It and
each column on the right are scaled to a length of at most `_LENGTH`, so no number and no sum can overflow.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, add_pair_products, aligned_zeros, as_floats, load, splat, store
from lexitag.tagger.crf.lattice import Floats

Shorts = NDArray[np.int16]
_LENGTH = 32_000
_PAIRS = 2 * LANES


class Matrix(NamedTuple):
    weights: Shorts
    """The numbers in the order in which `multiply` reads them: sixteen columns at a time, and two rows at a time."""
    scales: Floats
    """What turns each column's sum back into a float."""

    @classmethod
    def of(cls, weights: NDArray[np.floating]) -> "Matrix":
        (depth, width), units = weights.shape, np.maximum(np.linalg.norm(weights, axis=0), 1e-12) / _LENGTH
        packed = aligned_zeros(1, weights.size // 2)[0].view(np.int16)
        packed[:] = np.rint(weights / units).reshape(depth // 2, 2, width // LANES, LANES).transpose(2, 0, 3, 1).ravel()
        return cls(packed, (units / left_scale(depth)).astype(np.float32))


@register_jitable
def left_scale(depth: int) -> Any:
    """What a row on the left is multiplied by before it is rounded."""
    return _LENGTH / np.sqrt(depth)


@kernel
def multiply(left: Shorts, rows: int, weights: Shorts, scales: Floats, product: Floats) -> None:
    """product[:rows] = left[:rows] @ a `Matrix`. The sums are exact, so a row's result never depends on the others."""
    depth, width, stride, whole = left.shape[1], len(scales), product.shape[1], rows - rows % 4
    for block in range(0, width, LANES):
        for first in range(0, whole, 4):
            a = b = c = d = splat(0.0)
            for k in range(0, depth, 2):
                own, at = first * depth + k, block * depth + k * LANES
                a = add_pair_products(a, left, own, weights, at)
                b = add_pair_products(b, left, own + depth, weights, at)
                c = add_pair_products(c, left, own + 2 * depth, weights, at)
                d = add_pair_products(d, left, own + 3 * depth, weights, at)
            for row, summed in enumerate((a, b, c, d)):
                store(product, (first + row) * stride + block, as_floats(summed) * load(scales, block))
        for row in range(whole, rows):
            a = splat(0.0)
            for k in range(0, depth, 4):
                own, at = row * depth + k, block * depth + k * LANES
                a = add_pair_products(a, left, own, weights, at)
                a = add_pair_products(a, left, own + 2, weights, at + _PAIRS)
            store(product, row * stride + block, as_floats(a) * load(scales, block))
