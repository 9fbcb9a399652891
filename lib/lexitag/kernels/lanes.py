"""Sixteen floats as one numba value, which LLVM lowers to whatever vectors the CPU has.

Every function here works inside kernels only. Arrays are C-contiguous, and `at` counts elements from their start.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_jitable, register_model
from numpy.typing import NDArray

intrinsic: Any = extending.intrinsic  # its own annotation counts the typing context among the arguments

LANES = 16
_LINE_BYTES = 64
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def padded(count: int) -> int:
    return max(1, -(-count // LANES)) * LANES


@register_jitable
def aligned_zeros(rows: Any, width: int) -> NDArray[np.float32]:
    """Return a matrix of zeros, aligned so that each block of sixteen floats starts a cache line."""
    flat = np.zeros(rows * width + LANES, np.float32)
    skip = -np.int64(flat.ctypes.data) % (4 * LANES) // 4
    return flat[skip : skip + rows * width].reshape(rows, width)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def address(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _permute(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INTEGERS, order))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _sum(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right)


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """Load sixteen values from a float32, int16 or int8 array, as floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(address(context, builder, array, *values), align=1)
        return vector if array.dtype == types.float32 else builder.sitofp(vector, _FLOATS)

    fits = array.layout == "C" and array.dtype in (types.float32, types.int16, types.int8)
    return (_lanes(array, types.intp), generate) if fits else None


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """Store sixteen floats in a float32 array or, rounded, in an int16 one. They must be within its range."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        stored = values[2]
        if array.dtype == types.int16:  # the low bits of x + 1.5 * 2^23 are x, rounded
            shifted = builder.bitcast(builder.fadd(stored, ir.Constant(_FLOATS, [1.5 * 2**23] * LANES)), _INTEGERS)
            stored = builder.trunc(shifted, ir.VectorType(ir.IntType(16), LANES))
        builder.store(stored, address(context, builder, array, *values[:2]), align=1)

    fits = array.layout == "C" and array.dtype in (types.float32, types.int16)
    return (types.void(array, types.intp, _lanes), generate) if fits else None


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Have the CPU start to fetch the cache line that holds an element."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place, number = builder.bitcast(address(context, builder, array, *values), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, number(0), number(3), number(1)])

    return types.void(array, types.intp), generate


@register_jitable
def prefetch_row(matrix: Any, row: Any) -> None:
    """Have the CPU start to fetch all the cache lines of a row of bytes."""
    width = matrix.shape[1]
    for place in range(0, width, _LINE_BYTES):
        prefetch(matrix, row * width + place)
    if width > LANES:  # it may end in one line more
        prefetch(matrix, (row + 1) * width - 1)


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(ir.Constant(_FLOATS, None), values[0], ir.IntType(32)(0))
        return _permute(builder, first, [0] * LANES)

    return _lanes(types.float32), generate


def _lane_by_lane(combine: Any) -> Any:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, values: combine(builder, *values)

    return apply


def _define_operator(symbol: Any, instruction: str) -> None:
    apply = _lane_by_lane(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"]))
    overload(symbol)(lambda left, right: (lambda left, right: apply(left, right)) if left == right == _lanes else None)


def _across_lanes(combine: Any) -> Any:
    @intrinsic
    def apply(typing: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            folded = values[0]
            for half in (8, 4, 2, 1):
                folded = combine(builder, folded, _permute(builder, folded, [lane ^ half for lane in range(LANES)]))
            return builder.extract_element(folded, ir.IntType(32)(0))

        return types.float32(_lanes), generate

    return apply


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
maximum = _lane_by_lane(_larger)
minimum = _lane_by_lane(_smaller)
total = _across_lanes(_sum)
largest = _across_lanes(_larger)


@intrinsic
def _split_power_of_two(typing: Any, vector: Any) -> Any:
    """For x from -127 to 127: 2^n and x - n, where n is the nearest integer."""
    pair = types.UniTuple(_lanes, 2)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        exponent = builder.fptosi(builder.fadd(values[0], ir.Constant(_FLOATS, [127.5] * LANES)), _INTEGERS)
        nearest = builder.sub(exponent, ir.Constant(_INTEGERS, [127] * LANES))
        power = builder.bitcast(builder.shl(exponent, ir.Constant(_INTEGERS, [23] * LANES)), _FLOATS)
        return context.make_tuple(builder, pair, [power, builder.fsub(values[0], builder.sitofp(nearest, _FLOATS))])

    return pair(_lanes), generate


@register_jitable
def exp(vector: Any) -> Any:
    """For -87 <= x <= 87, to six digits: e^x = 2^n e^r with |r| <= ln(2) / 2, and Taylor's series for e^r."""
    power, rest = _split_power_of_two(vector * splat(1.4426950408889634))
    r = rest * splat(0.6931471805599453)
    series = ((splat(1 / 720) * r + splat(1 / 120)) * r + splat(1 / 24)) * r + splat(1 / 6)
    return power * (((series * r + splat(0.5)) * r + splat(1.0)) * r + splat(1.0))


@intrinsic
def add_pair_products(typing: Any, sums: Any, left: Any, pair_at: Any, right: Any, at: Any) -> Any:
    """sums[j] + left[pair_at] * right[at + 2j] + left[pair_at + 1] * right[at + 2j + 1], for two int16 arrays.

    The lanes of `sums` hold the bits of 32-bit integers, which `as_floats` converts. `splat(0.0)` is 0 in both.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        places = address(context, builder, left, *values[1:3]), address(context, builder, right, *values[3:])
        pair = builder.load(builder.bitcast(places[0], ir.IntType(32).as_pointer()), align=1)
        pairs = _permute(
            builder, builder.insert_element(ir.Constant(_INTEGERS, None), pair, ir.IntType(32)(0)), [0] * LANES
        )
        factors = builder.bitcast(pairs, halves), builder.load(builder.bitcast(places[1], halves.as_pointer()), align=1)
        products = builder.mul(*(builder.sext(each, wide) for each in factors))
        added = builder.add(*(_permute(builder, products, list(range(first, 2 * LANES, 2))) for first in (0, 1)))
        return builder.bitcast(builder.add(builder.bitcast(values[0], _INTEGERS), added), _FLOATS)

    fits = left.dtype == right.dtype == types.int16 and left.layout == right.layout == "C"
    return (_lanes(_lanes, left, types.intp, right, types.intp), generate) if fits else None


@intrinsic
def as_floats(typing: Any, sums: Any) -> Any:
    return _lanes(_lanes), lambda context, builder, signature, values: builder.sitofp(
        builder.bitcast(values[0], _INTEGERS), _FLOATS
    )
