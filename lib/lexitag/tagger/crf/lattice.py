"""One sentence's lattice: scores, forward-backward and Viterbi, sixteen labels at a time.

Rows are `width` wide, the number of labels padded to whole blocks. Links from label i into token t are row
`t * stride + i` of their array: the stride is 0 where all tokens share them. `edges` has a row for the first
token and one for the last.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, exp, largest, load, maximum, splat, store, total

Floats = NDArray[np.float32]

FORBIDDEN = -1e30
_LEAST_SCORE = -30.0
"""Scores are clipped this far below a token's best, so that products of potentials avoid slow subnormal floats."""
WIDE = 256
"""A matrix of more labels than this outgrows the CPU's cache, and must be read in the order in which it is stored."""


@register_jitable
def longest(starts: Any, ends: Any) -> int:
    most = 1
    for sentence in range(len(starts)):
        most = max(most, ends[sentence] - starts[sentence])
    return most


@register_jitable
def add_rows(weights: Any, rows: Any, first: int, last: int, block: int) -> Any:
    """One block of the sum of `weights[rows[first:last]]`, in two chains that the CPU runs side by side."""
    width = weights.shape[1]
    even = odd = splat(0.0)
    for place in range(first, last - 1, 2):
        even = even + load(weights, rows[np.uint64(place)] * width + block)
        odd = odd + load(weights, rows[np.uint64(place + 1)] * width + block)
    if (last - first) & 1:
        even = even + load(weights, rows[np.uint64(last - 1)] * width + block)
    return even + odd


@register_jitable
def times_matrix(vectors: Any, row: int, count: int, matrix: Any, first: Any, block: int) -> Any:
    """One block of the sum over i < count of `vectors[row, i] * matrix[first + i]`."""
    width, at = matrix.shape[1], first * matrix.shape[1] + block
    source = np.uint64(row)
    a = b = c = d = splat(0.0)
    for i in range(0, count - 3, 4):
        a = a + splat(vectors[source, np.uint64(i)]) * load(matrix, at + i * width)
        b = b + splat(vectors[source, np.uint64(i + 1)]) * load(matrix, at + (i + 1) * width)
        c = c + splat(vectors[source, np.uint64(i + 2)]) * load(matrix, at + (i + 2) * width)
        d = d + splat(vectors[source, np.uint64(i + 3)]) * load(matrix, at + (i + 3) * width)
    for i in range(count & ~3, count):
        a = a + splat(vectors[source, np.uint64(i)]) * load(matrix, at + i * width)
    return (a + b) + (c + d)


@kernel
def times_wide_matrix(vector: Floats, count: int, matrix: Floats, first: int | np.int64, product: Floats) -> None:
    """product = the sum over i < count of `vector[i] * matrix[first + i]`."""
    width = matrix.shape[1]
    product[:width] = 0
    for i in range(count):
        factor, at = splat(vector[i]), (first + i) * width
        for block in range(0, width, LANES):
            store(product, block, load(product, block) + factor * load(matrix, at + block))


@kernel
def emit(
    values: NDArray[np.int32],
    start: int,
    end: int,
    steps: NDArray[np.int64],
    bases: NDArray[np.int64],
    rows: NDArray[np.int32] | None,
    weights: NDArray[Any],
    scale: float,
    scores: Floats,
) -> None:
    """scores[t] = scale * the sum of `weights[rows[a]]` over token t's attributes a, the bias 0 among them."""
    flat, found = values.reshape(-1), np.zeros(len(steps) + 1, np.int64)
    if rows is not None:
        found[-1] = rows[0]
    for t in range(end - start):
        at = (start + t) * values.shape[1]
        for slot in range(len(steps)):
            attribute = bases[slot] + flat[np.uint64(at + steps[slot])]
            if rows is not None:
                attribute = rows[np.uint64(attribute)]
            found[slot] = attribute
        for block in range(0, scores.shape[1], LANES):
            summed = add_rows(weights, found, 0, len(found), block) if block < weights.shape[1] else splat(0.0)
            store(scores, t * scores.shape[1] + block, summed * splat(scale))


@kernel
def forward_backward(
    scores: Floats,
    length: int,
    labels: int,
    links: Floats,
    back_links: Floats,
    stride: int | np.int64,
    edges: Floats,
    results: tuple[Floats, Floats, Floats],
) -> float:
    """Return the log partition function. Links and edges are potentials; `back_links` are the links transposed.

    It fills `results`, which are alpha, beta and norms. Afterwards P(y[t] = j) = alpha[t, j] beta[t, j], and
    P(y[t - 1] = i, y[t] = j) = alpha[t - 1, i] links[i, j] scores[t, j].
    """
    (alpha, beta, norms), width = results, scores.shape[1]
    logarithm, product = 0.0, 1.0
    for t in range(length):
        # psi[t] = exp(scores[t] - their maximum)
        top = load(scores, t * width)
        for block in range(LANES, width, LANES):
            top = maximum(top, load(scores, t * width + block))
        highest = largest(top)
        logarithm += highest
        for at in range(t * width, (t + 1) * width, LANES):
            store(scores, at, exp(maximum(load(scores, at) - splat(highest), splat(_LEAST_SCORE))))
    for t in range(length):
        # alpha[t, j] = psi[t, j] * sum over i of alpha[t - 1, i] links[i, j], scaled by norms[t] to sum to 1
        mass = splat(0.0)
        if t and width > WIDE:
            times_wide_matrix(alpha[t - 1], labels, links, t * stride, alpha[t])
        for block in range(0, width, LANES):
            incoming = load(alpha, t * width + block) if t else load(edges, block)
            if t and width <= WIDE:
                incoming = times_matrix(alpha, t - 1, labels, links, t * stride, block)
            if t == length - 1:
                store(scores, t * width + block, load(scores, t * width + block) * load(edges, width + block))
            incoming = incoming * load(scores, t * width + block)
            store(alpha, t * width + block, incoming)
            mass = mass + incoming
        summed = total(mass)
        norms[t] = np.float32(1) / summed
        for at in range(t * width, (t + 1) * width, LANES):
            store(alpha, at, load(alpha, at) * splat(norms[t]))
        product *= summed
        if not 1e-100 < product < 1e100:
            logarithm, product = logarithm + np.log(product), 1.0
    for t in range(length - 1, -1, -1):
        # beta[t, i] = sum over j of links[i, j] scores[t + 1, j];  scores[t] = psi[t] beta[t] norms[t]
        if t < length - 1 and width > WIDE:
            times_wide_matrix(scores[t + 1], labels, back_links, (t + 1) * stride, beta[t])
        for block in range(0, width, LANES):
            ahead = load(beta, t * width + block) if t < length - 1 else splat(1.0)
            if t < length - 1 and width <= WIDE:
                ahead = times_matrix(scores, t + 1, labels, back_links, (t + 1) * stride, block)
            store(beta, t * width + block, ahead)
            store(scores, t * width + block, load(scores, t * width + block) * splat(norms[t]) * ahead)
    return logarithm + np.log(product)


@kernel
def viterbi(
    scores: Floats,
    length: int,
    labels: int,
    links: Floats,
    stride: int | np.int64,
    edges: Floats,
    best: Floats,
    path: NDArray[np.int32],
) -> float:
    """Write the best sequence of labels into `path`, and return its lead over the next best.

    Links and edges are scores here, FORBIDDEN in the padding. The next best path joins the best one for good at some
    token, so the lead is the least by which a step back beats its runner-up.
    """
    width = scores.shape[1]
    for t in range(length):
        # best[t, j] = scores[t, j] + max over i of (best[t - 1, i] + links[i, j])
        for block in range(0, width, LANES):
            top = other = splat(FORBIDDEN) if t else load(edges, block)
            for i in range(labels if t else 0):
                reached = splat(best[np.uint64(t - 1), np.uint64(i)]) + load(links, (t * stride + i) * width + block)
                top, other = other, maximum(top, reached)
            store(best, t * width + block, maximum(top, other) + load(scores, t * width + block))
    lead = np.float32(np.inf)
    for t in range(length - 1, -1, -1):
        chosen, highest, second = 0, np.float32(-np.inf), np.float32(-np.inf)
        for i in range(labels):
            score = best[t, i] + (edges[1, i] if t == length - 1 else links[(t + 1) * stride + i, path[t + 1]])
            chosen = i if score > highest else chosen
            highest, second = max(highest, score), max(second, min(highest, score))
        path[t], lead = chosen, min(lead, highest - second)
    return float(lead)


@kernel
def potentials(scores: Floats, labels: int, links: Floats, back_links: Floats) -> None:
    """links = exp(scores), and back_links the transpose of each of its squares of `labels` rows."""
    for at in range(0, scores.size, LANES):
        held = load(scores, at)
        store(links, at, exp(maximum(held, splat(-80.0))))
    for row in range(len(scores)):
        first = row - row % labels
        for j in range(scores.shape[1]):
            if j >= labels or scores[row, j] <= -80:
                links[row, j] = 0
            if j < labels and first + labels <= len(scores):
                back_links[first + j, row - first] = links[row, j]
