"""The network's weights, and the gradient of its loss.

A token is the sum of its keys' embeddings and a projection of its dense inputs: its vectors, and a convolution over its
characters. Then come layer normalisation, a bidirectional LSTM, and a score for each of the CRF's states. It is trained
as a CRF whose transitions are all equal where the label scheme allows them, so that whole entities compete.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, aligned_zeros, exp, largest, load, maximum, padded, splat, store, total
from lexitag.tagger.crf.lattice import Floats, forward_backward
from lexitag.tagger.network import lstm
from lexitag.tagger.network.lstm import Places


class Layers(NamedTuple):
    """All weights but the embeddings."""

    projection: Floats
    """From a token's dense inputs to its embedding."""
    inputs: Floats
    """From a token's embedding to the four gates of each direction of the LSTM."""
    bias: Floats
    recurrent: Floats
    """For each direction, from the LSTM's state to its four gates."""
    output: Floats
    """From the states of both directions to the score of each of the CRF's states."""
    output_bias: Floats

    @staticmethod
    def shapes(dense: int, width: int, size: int, states: int) -> list[tuple[int, ...]]:
        wide = padded(states)
        return [(dense, width), (width, 8 * size), (8 * size,), (2, size, 4 * size), (2 * size, wide), (wide,)]

    @classmethod
    def zeros(cls, shapes: list[tuple[int, ...]]) -> tuple[Floats, Self]:
        """Return one flat array of zeros, and layers that are views of it."""
        ends = np.cumsum([int(np.prod(shape)) for shape in shapes])
        flat = aligned_zeros(1, int(ends[-1]))[0]
        return flat, cls(*(part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)))


class TrainingBatch(NamedTuple):
    """Sentences for one step of training. All but `bounds` have a row for each token."""

    keys: NDArray[np.int32]
    """Rows of the embeddings, or -1 for none."""
    dense: Floats
    bounds: Places
    evidence: Floats
    """What is known about the token's state, as in `Supervision.evidence`."""
    weights: Floats
    soft: NDArray[np.bool_]
    """Whether the token's evidence is a teacher's probabilities."""
    input_dropout: Floats
    output_dropout: Floats


@kernel
def embed(keys: NDArray[np.int32], embeddings: NDArray[Any], scale: float, summed: Floats) -> Floats:
    """Add each row's embeddings to `summed` and layer-normalise it. Return 1 / each row's former deviation."""
    width, factors = summed.shape[1], np.empty(len(summed), np.float32)
    for row in range(len(summed)):
        first = second = splat(0.0)
        for block in range(0, width, LANES):
            value = splat(0.0)
            for slot in range(keys.shape[1]):
                if keys[row, slot] >= 0:
                    value = value + load(embeddings, keys[row, slot] * width + block)
            value = value * splat(scale) + load(summed, row * width + block)
            store(summed, row * width + block, value)
            first, second = first + value, second + value * value
        mean = total(first) / width
        factors[row] = 1 / np.sqrt(total(second) / width - mean * mean + 1e-5)
        for at in range(row * width, (row + 1) * width, LANES):
            store(summed, at, (load(summed, at) - splat(mean)) * splat(factors[row]))
    return factors


@kernel
def log_softmax(scores: Floats) -> None:
    """Apply log-softmax to each row in place. Scores are first clipped at 30 below the row's maximum."""
    width = scores.shape[1]
    for first in range(0, scores.size, width):
        top, mass = load(scores, first), splat(0.0)
        for at in range(first, first + width, LANES):
            top = maximum(top, load(scores, at))
        top = splat(largest(top))
        for at in range(first, first + width, LANES):
            store(scores, at, maximum(load(scores, at) - top, splat(-30.0)))
            mass = mass + exp(load(scores, at))
        logarithm = splat(np.log(total(mass)))
        for at in range(first, first + width, LANES):
            store(scores, at, load(scores, at) - logarithm)


def longest_first(starts: Places, ends: Places) -> tuple[Places, Places]:
    """The starts and ends of sentences, in the order that the LSTM takes them."""
    if len(starts) == 1:
        return starts, ends
    order = np.argsort(starts - ends, kind="stable")
    return starts[order], ends[order]


def logits(layers: Layers, normalised: Floats, rows: Places, starts: Places, ends: Places) -> Floats:
    """Return each token's score for each state, worked out in floats. Token t's input is `normalised[rows[t]]`."""
    gates, found = (
        np.empty((len(normalised), len(layers.bias)), np.float32),
        np.empty((len(rows), len(layers.output_bias)), np.float32),
    )
    lstm.multiply(normalised, len(normalised), layers.inputs, gates)
    gates += layers.bias
    outputs, cells = np.empty((2, len(rows), len(layers.output)), np.float32)
    lstm.forward(gates[rows], starts, ends, layers.recurrent, outputs, cells)
    lstm.multiply(outputs, len(rows), layers.output, found)
    return found + layers.output_bias


def backpropagate(
    layers: Layers,
    embeddings: Floats,
    batch: TrainingBatch,
    links: Floats,
    gradient: Layers,
    second_loss: Callable[[Floats], Floats] | None = None,
) -> tuple[float, Floats]:
    """Return a batch's loss and its gradient at each token's summed embeddings. Fill `gradient` for the layers.

    The loss that is returned is the negative logarithm of the summed probability of the sequences that agree with the
    evidence. Weights and a teacher's probabilities count in the gradients only.

    `links` is `States.allowed` as ones and zeros, padded. `second_loss` gives a further gradient by the LSTM's outputs.
    """
    size, bounds = layers.recurrent.shape[1], batch.bounds
    order = longest_first(bounds[:-1], bounds[1:])
    normalised = batch.dense @ layers.projection
    factors = embed(batch.keys, embeddings, 1.0, normalised)
    inputs = normalised * batch.input_dropout
    gates = inputs @ layers.inputs
    gates += layers.bias
    outputs, cells = np.empty((2, len(gates), 2 * size), np.float32)
    lstm.forward(gates, *order, layers.recurrent, outputs, cells)
    kept = outputs * batch.output_dropout
    scores = kept @ layers.output + layers.output_bias
    right, wanted = _marginals(batch.evidence + scores * ~batch.soft[:, None], bounds, links)
    partition, errors = _marginals(scores, bounds, links)

    errors -= wanted
    errors[np.abs(errors) < 1e-8] = 0  # products of smaller ones would be subnormal floats, which are slow
    errors *= batch.weights[:, None]
    np.matmul(kept.T, errors, out=gradient.output)
    errors.sum(axis=0, out=gradient.output_bias)
    transposed = np.ascontiguousarray(layers.recurrent.transpose(0, 2, 1))
    errors = errors @ layers.output.T * batch.output_dropout
    lstm.backward(gates, cells, *order, transposed, errors + second_loss(outputs) if second_loss else errors)
    outputs[bounds[1:] - 1, :size] = outputs[bounds[:-1], size:] = 0  # these states lead to no further token
    np.matmul(outputs[:-1, :size].T, gates[1:, : 4 * size], out=gradient.recurrent[0])
    np.matmul(outputs[1:, size:].T, gates[:-1, 4 * size :], out=gradient.recurrent[1])
    np.matmul(inputs.T, gates, out=gradient.inputs)
    gates.sum(axis=0, out=gradient.bias)
    errors = gates @ layers.inputs.T * batch.input_dropout
    _undo_normalisation(errors, normalised, factors)
    np.matmul(batch.dense.T, errors, out=gradient.projection)
    return partition - right, errors


@kernel
def _marginals(scores: Floats, bounds: Places, links: Floats) -> tuple[float, Floats]:
    """The sum of the sentences' log partition functions, and P(state) at each token. It overwrites `scores`."""
    labels, partition, back_links = len(links) - 2, 0.0, np.zeros_like(links)
    for i in range(labels):
        for j in range(labels):
            back_links[j, i] = links[i, j]
    alpha, beta, norms = np.empty_like(scores), np.empty_like(scores), np.empty(len(scores), np.float32)
    for sentence in range(len(bounds) - 1):
        start, length, edges = bounds[sentence], bounds[sentence + 1] - bounds[sentence], links[labels:]
        partition += forward_backward(
            scores[start:], length, labels, links, back_links, np.int64(0), edges, (alpha[start:], beta[start:], norms)
        )
    return partition, alpha * beta


@kernel
def _undo_normalisation(errors: Floats, normalised: Floats, factors: Floats) -> None:
    """errors = (errors - their mean - normalised * mean(errors * normalised)) * factor, row by row."""
    width = errors.shape[1]
    for row in range(len(errors)):
        first = second = splat(0.0)
        for at in range(row * width, (row + 1) * width, LANES):
            first, second = first + load(errors, at), second + load(errors, at) * load(normalised, at)
        mean, along = splat(total(first) / width), splat(total(second) / width)
        for at in range(row * width, (row + 1) * width, LANES):
            store(errors, at, (load(errors, at) - mean - load(normalised, at) * along) * splat(factors[row]))
