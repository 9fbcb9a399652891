"""The bidirectional LSTM as training runs it, forward and backward, over sentences that lie end to end.

A direction's gates are in the order input, forget, output, candidate. Widths are multiples of sixteen. Sentences are
given from the longest to the shortest, so that those still running at a step are the first of their group.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, aligned_zeros, exp, load, maximum, splat, store
from lexitag.tagger.crf.lattice import Floats

Places = NDArray[np.int64]
_GROUP = 36


@kernel
def multiply(left: Floats, rows: int, right: Floats, product: Floats) -> None:
    """product[:rows] = left[:rows] @ right. Unlike with BLAS, a row's result never depends on the other rows."""
    depth, width = right.shape
    flat, whole = left.reshape(-1), rows - rows % 6
    for first in range(0, whole, 6):
        for block in range(0, width, LANES):
            a = b = c = d = e = f = splat(0.0)
            for k in range(depth):
                column, at = load(right, k * width + block), first * depth + k
                a = a + splat(flat[np.uint64(at)]) * column
                b = b + splat(flat[np.uint64(at + depth)]) * column
                c = c + splat(flat[np.uint64(at + 2 * depth)]) * column
                d = d + splat(flat[np.uint64(at + 3 * depth)]) * column
                e = e + splat(flat[np.uint64(at + 4 * depth)]) * column
                f = f + splat(flat[np.uint64(at + 5 * depth)]) * column
            for row, summed in enumerate((a, b, c, d, e, f)):
                store(product, (first + row) * width + block, summed)
    wide = width - width % (6 * LANES)
    for row in range(whole, rows):
        for block in range(0, wide, 6 * LANES):
            a = b = c = d = e = f = splat(0.0)
            for k in range(depth):
                factor, at = splat(flat[np.uint64(row * depth + k)]), k * width + block
                a = a + factor * load(right, at)
                b = b + factor * load(right, at + LANES)
                c = c + factor * load(right, at + 2 * LANES)
                d = d + factor * load(right, at + 3 * LANES)
                e = e + factor * load(right, at + 4 * LANES)
                f = f + factor * load(right, at + 5 * LANES)
            for part, summed in enumerate((a, b, c, d, e, f)):
                store(product, row * width + block + part * LANES, summed)
        for block in range(wide, width, LANES):
            a = splat(0.0)
            for k in range(depth):
                a = a + splat(flat[np.uint64(row * depth + k)]) * load(right, k * width + block)
            store(product, row * width + block, a)


@register_jitable
def _sigmoid(vector: Any) -> Any:
    negated = maximum(splat(0.0) - maximum(vector, splat(-20.0)), splat(-20.0))
    return splat(1.0) / (splat(1.0) + exp(negated))


@register_jitable
def _tanh(vector: Any) -> Any:
    return splat(2.0) * _sigmoid(vector + vector) - splat(1.0)


@kernel
def forward(inputs: Floats, starts: Places, ends: Places, recurrent: Floats, outputs: Floats, cells: Floats) -> None:
    """Fills `outputs` and `cells` with both directions' states at each token.

    `inputs[token]` is what the token adds to the gates, and becomes the gates' values.
    """
    size, most = recurrent.shape[1], min(_GROUP, len(starts))
    hidden, cell, summed = aligned_zeros(most, size), aligned_zeros(most, size), aligned_zeros(most, 4 * size)
    for direction in range(2):
        for first in range(0, len(starts), _GROUP):
            running = min(_GROUP, len(starts) - first)
            cell.fill(0)
            summed.fill(0)
            for step in range(ends[first] - starts[first]):
                while ends[first + running - 1] - starts[first + running - 1] <= step:
                    running -= 1
                if step:
                    multiply(hidden, running, recurrent[direction], summed)
                for member in range(running):
                    token = ends[first + member] - 1 - step if direction else starts[first + member] + step
                    for block in range(0, size, LANES):
                        at, own = (token * 2 + direction) * 4 * size + block, member * 4 * size + block
                        i = _sigmoid(load(inputs, at) + load(summed, own))
                        f = _sigmoid(load(inputs, at + size) + load(summed, own + size))
                        o = _sigmoid(load(inputs, at + 2 * size) + load(summed, own + 2 * size))
                        g = _tanh(load(inputs, at + 3 * size) + load(summed, own + 3 * size))
                        c = f * load(cell, member * size + block) + i * g
                        h, place = o * _tanh(c), (token * 2 + direction) * size + block
                        store(cell, member * size + block, c)
                        store(hidden, member * size + block, h)
                        store(outputs, place, h)
                        store(cells, place, c)
                        for gate, value in enumerate((i, f, o, g)):
                            store(inputs, at + gate * size, value)


@kernel
def backward(gates: Floats, cells: Floats, starts: Places, ends: Places, transposed: Floats, errors: Floats) -> None:
    """Turns `gates`, as `forward` left them, into the loss's gradient by its `inputs`.

    `errors` is the gradient by `outputs`, and `transposed` each direction's recurrent weights, transposed.
    """
    size, count, one = transposed.shape[2], len(starts), splat(1.0)
    for direction in range(2):
        by_hidden, by_cell = aligned_zeros(count, size), aligned_zeros(count, size)
        by_gates, running = aligned_zeros(count, 4 * size), 0
        for step in range(ends[0] - starts[0] - 1, -1, -1):
            while running < count and ends[running] - starts[running] > step:
                running += 1
            for member in range(running):
                token = ends[member] - 1 - step if direction else starts[member] + step
                for block in range(0, size, LANES):
                    place, at = (token * 2 + direction) * size + block, (token * 2 + direction) * 4 * size + block
                    i, f = load(gates, at), load(gates, at + size)
                    o, g = load(gates, at + 2 * size), load(gates, at + 3 * size)
                    before = load(cells, place + (4 * direction - 2) * size) if step else splat(0.0)
                    squashed, own = _tanh(load(cells, place)), member * size + block
                    h = load(errors, place) + load(by_hidden, own)
                    c = load(by_cell, own) + h * o * (one - squashed * squashed)
                    store(by_cell, own, c * f)
                    by_i, by_f = c * g * i * (one - i), c * before * f * (one - f)
                    for gate, value in enumerate((by_i, by_f, h * squashed * o * (one - o), c * i * (one - g * g))):
                        store(gates, at + gate * size, value)
                        store(by_gates, (member * 4 + gate) * size + block, value)
            if step:
                multiply(by_gates, running, transposed[direction], by_hidden)
