"""The LSTM as tagging runs it: with products in 16-bit integers, and a rational function in place of tanh.

Its scores differ from those of training's forward pass by about a thousandth.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, load, maximum, minimum, prefetch, splat, store
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.network.layers import Layers
from lexitag.tagger.network.lstm import Places
from lexitag.tagger.network.quantised import Matrix, Shorts, left_scale, multiply

_GROUP = 16
"""So many rows go through a product together."""


class QuantisedLayers(NamedTuple):
    """`Layers` after the projection. Each matrix is a pair of arrays, and the two directions' lie end to end.

    sigmoid(x) = (1 + tanh(x / 2)) / 2, so the weights of the gates that take a sigmoid are halved.
    """

    inputs: Shorts
    input_scales: Floats
    bias: Floats
    gate_unit: float
    """What a token adds to the gates is held as a 16-bit multiple of this."""
    recurrent: Shorts
    recurrent_scales: Floats
    output: Shorts
    output_scales: Floats
    output_bias: Floats

    @classmethod
    def of(cls, layers: Layers) -> "QuantisedLayers":
        size = layers.recurrent.shape[1]
        halves = np.repeat([0.5, 0.5, 0.5, 1], size)
        inputs, bias = layers.inputs * np.tile(halves, 2), layers.bias * np.tile(halves, 2)
        unit = max((np.linalg.norm(inputs, axis=0) * np.sqrt(len(inputs)) + np.abs(bias)).max(), 1) / 32_000
        weights, scales = Matrix.of(inputs / unit)
        recurrent, output = (
            Matrix.of(np.hstack(layers.recurrent * halves)),
            Matrix.of(np.hstack(np.split(layers.output, 2))),
        )
        return cls(
            weights, scales, (bias / unit).astype(np.float32), float(unit), *recurrent, *output, layers.output_bias
        )


@kernel
def gate_inputs(layers: Any, normalised: Floats) -> Shorts:
    """What each layer-normalised input adds to the gates of both directions."""
    (weights, scales, bias), (count, width) = layers[:3], normalised.shape
    gates, scale = np.empty((count, len(bias)), np.int16), splat(left_scale(width))
    rounded, product = np.empty((_GROUP, width), np.int16), np.empty((_GROUP, len(bias)), np.float32)
    for first in range(0, count, _GROUP):
        rows = min(_GROUP, count - first)
        for at in range(0, rows * width, LANES):
            store(rounded, at, load(normalised, first * width + at) * scale)
        multiply(rounded, rows, weights, scales, product)
        for row in range(rows):
            for block in range(0, len(bias), LANES):
                added = load(product, row * len(bias) + block) + load(bias, block)
                store(gates, (first + row) * len(bias) + block, added)
    return gates


@register_jitable
def _tanh(vector: Any) -> Any:
    """Lambert's continued fraction, to four digits. It reaches 1 at 4.97."""
    x = minimum(maximum(vector, splat(-4.97)), splat(4.97))
    square = x * x
    above = ((square + splat(378.0)) * square + splat(17325.0)) * square + splat(135135.0)
    below = ((splat(28.0) * square + splat(3150.0)) * square + splat(62370.0)) * square + splat(135135.0)
    return x * above / below


@kernel
def write_logits(layers: Any, gates: Shorts, rows: Places, starts: Places, ends: Places, logits: Floats) -> None:
    """Fill the rows of `logits` of some sentences, longest first. Token t has the row `rows[t]` of `gate_inputs`."""
    _, _, _, gate_unit, all_recurrent, recurrent_scales, all_output, output_scales, output_bias = layers
    size, width = gates.shape[1] // 8, len(output_bias)
    hidden, cell = np.empty((_GROUP, size), np.int16), np.empty((_GROUP, size), np.float32)
    summed, scores = np.empty((_GROUP, 4 * size), np.float32), np.empty((_GROUP, width), np.float32)
    unit, half, scale = splat(gate_unit), splat(0.5), splat(left_scale(size))
    for direction in range(2):
        recurrent, output = all_recurrent[direction * 4 * size * size :], all_output[direction * size * width :]
        to_gates = recurrent_scales[direction * 4 * size : (direction + 1) * 4 * size]
        to_scores = output_scales[direction * width : (direction + 1) * width]
        for first in range(0, len(starts), _GROUP):
            running = min(_GROUP, len(starts) - first)
            cell[:running].fill(0)
            summed[:running].fill(0)
            for step in range(ends[first] - starts[first]):
                while ends[first + running - 1] - starts[first + running - 1] <= step:
                    running -= 1
                for member in range(running):
                    token = ends[first + member] - 1 - step if direction else starts[first + member] + step
                    for block in range(0, 4 * size, 2 * LANES):
                        prefetch(gates, (rows[token] * 2 + direction) * 4 * size + block)
                if step:
                    multiply(hidden, running, recurrent, to_gates, summed)
                for member in range(running):
                    token = ends[first + member] - 1 - step if direction else starts[first + member] + step
                    at, own = (rows[token] * 2 + direction) * 4 * size, member * 4 * size
                    for block in range(0, 4 * size, LANES):
                        store(summed, own + block, _tanh(load(gates, at + block) * unit + load(summed, own + block)))
                    for block in range(0, size, LANES):
                        i, f = load(summed, own + block) * half + half, load(summed, own + size + block) * half + half
                        o, g = load(summed, own + 2 * size + block) * half + half, load(summed, own + 3 * size + block)
                        c = f * load(cell, member * size + block) + i * g
                        store(cell, member * size + block, c)
                        store(hidden, member * size + block, o * _tanh(c) * scale)
                multiply(hidden, running, output, to_scores, scores)
                for member in range(running):
                    token = ends[first + member] - 1 - step if direction else starts[first + member] + step
                    for block in range(0, width, LANES):
                        before = load(logits, token * width + block) if direction else load(output_bias, block)
                        store(logits, token * width + block, before + load(scores, member * width + block))
