"""Forward-backward and Viterbi in double precision, for any chain whose steps differ in size.

A step has a shape (A, B, C). It leads from the nodes (a, b) of the step before to its own nodes (b, c) along edges
(a, b, c). So a first-order chain has B = 1, and in a second-order one a node is a pair of neighbouring states.
A sequence starts from one node, and has a step for each token and a last one for its end.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel

Doubles = NDArray[np.float64]
Places = NDArray[np.int64]


class Posteriors(NamedTuple):
    log_likelihood: float
    nodes: Doubles
    edges: Doubles
    """Expected counts, laid out as the trellis's edges are."""


class Trellis(NamedTuple):
    bounds: Places
    """Sequence s has tokens `bounds[s]` up to `bounds[s + 1]`. Token t is step t + s, and an end step follows."""
    shapes: Places
    """The shape (A, B, C) of each step."""
    edge_starts: Places
    """Where each step's edges start in `edges`. Steps may share their edges."""
    edges: Doubles
    node_starts: Places
    nodes: Doubles

    @classmethod
    def first_order(
        cls, first: Doubles, links: Doubles, last: Doubles, nodes: Doubles, bounds: Places, squares: Places | int = 0
    ) -> Self:
        """Build a first-order trellis. `links[squares[t]]` leads into token t, whose states have weights `nodes[t]`."""
        size, ends = len(first), end_steps(bounds)
        is_token = np.ones(ends[-1] + 1, bool)
        is_token[ends] = False
        shapes = np.empty((len(is_token), 3), np.int64)
        shapes[:] = size, 1, size
        firsts = ends - np.diff(bounds)
        shapes[firsts, 0] = shapes[ends, 2] = 1
        edge_starts, node_starts = np.full(len(shapes), size + links.size), np.empty(len(shapes), np.int64)
        edge_starts[is_token], node_starts[is_token] = size + squares * size * size, np.arange(len(nodes)) * size
        edge_starts[firsts], node_starts[ends] = 0, nodes.size + np.arange(len(ends))
        edges = np.concatenate([first, links.ravel(), last], dtype=np.float64)
        return cls(bounds, shapes, edge_starts, edges, node_starts, np.concatenate([nodes.ravel(), np.ones(len(ends))]))

    def by_token(self, nodes: Doubles) -> Doubles:
        """Return the node values of a first-order trellis as [token, state]."""
        return nodes[: 1 - len(self.bounds)].reshape(self.bounds[-1], -1)

    def posteriors(self) -> Posteriors:
        """Run forward-backward. A sequence whose probability is zero adds nothing to the results."""
        return Posteriors(*_forward_backward(*self))

    def best_states(self) -> tuple[Places, Doubles]:
        """Return each token's state (its c) on the Viterbi path, and that state's posterior probability."""
        return _viterbi(*self, self.posteriors().nodes)


def end_steps(bounds: NDArray[Any]) -> Places:
    return bounds[1:] + np.arange(len(bounds) - 1)


@kernel
def _forward_backward(
    bounds: Places, shapes: Places, edge_starts: Places, edges: Doubles, node_starts: Places, nodes: Doubles
) -> tuple[float, Doubles, Doubles]:
    alpha, counts, norms = np.zeros(len(nodes) + 1), np.zeros(len(edges)), np.empty(len(shapes))
    alpha[-1] = 1
    widest = 1
    for step in range(len(shapes)):
        widest = max(widest, shapes[step, 1] * shapes[step, 2])
    beta, ahead, log_likelihood = np.empty(widest), np.empty(widest), 0.0
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence] + sequence, bounds[sequence + 1] + sequence
        logarithm = 0.0
        for step in range(first, last + 1):
            # alpha[b, c] = nodes[b, c] * the sum over a of alpha before[a, b] * edges[a, b, c], scaled to sum to 1
            before, here = node_starts[step - 1] if step > first else len(nodes), np.uint64(node_starts[step])
            middle, width = shapes[step, 1], np.uint64(shapes[step, 2])
            for a in range(shapes[step, 0]):
                for b in range(middle):
                    source = alpha[np.uint64(before + a * middle + b)]
                    if source:
                        at, to = (
                            np.uint64(edge_starts[step]) + np.uint64(a * middle + b) * width,
                            here + np.uint64(b) * width,
                        )
                        for c in range(width):
                            alpha[to + c] += source * edges[at + c]
            mass, size = 0.0, np.uint64(middle) * width
            for node in range(size):
                alpha[here + node] *= nodes[here + node]
                mass += alpha[here + node]
            norms[step] = scale = 1 / mass if mass > 1e-300 else 0.0
            for node in range(size):
                alpha[here + node] *= scale
            logarithm += np.log(mass)
        log_likelihood += logarithm if norms[last] else 0.0
        beta[: shapes[last, 1] * shapes[last, 2]] = 1
        for step in range(last, first - 1, -1):
            # beta before[a, b] = the sum over c of edges[a, b, c] * nodes[b, c] * beta[b, c], scaled as alpha was
            before, here = node_starts[step - 1] if step > first else len(nodes), np.uint64(node_starts[step])
            middle, width = shapes[step, 1], np.uint64(shapes[step, 2])
            for node in range(np.uint64(middle) * width):
                ahead[node] = nodes[here + node] * beta[node] * norms[step]
                alpha[here + node] *= beta[node]
            for a in range(shapes[step, 0]):
                for b in range(middle):
                    source, total = alpha[np.uint64(before + a * middle + b)], 0.0
                    if source:
                        at, to = np.uint64(edge_starts[step]) + np.uint64(a * middle + b) * width, np.uint64(b) * width
                        for c in range(width):
                            flow = edges[at + c] * ahead[to + c]
                            counts[at + c] += source * flow
                            total += flow
                    beta[np.uint64(a * middle + b)] = total
    return log_likelihood, alpha[:-1], counts


@kernel
def _viterbi(
    bounds: Places,
    shapes: Places,
    edge_starts: Places,
    edges: Doubles,
    node_starts: Places,
    nodes: Doubles,
    posteriors: Doubles,
) -> tuple[Places, Doubles]:
    best, came_from = np.zeros(len(nodes) + 1), np.zeros(len(nodes), np.int64)
    best[-1] = 1
    states, probabilities = np.zeros(bounds[-1], np.int64), np.zeros(bounds[-1])
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence] + sequence, bounds[sequence + 1] + sequence
        for step in range(first, last + 1):
            # best[b, c] = nodes[b, c] * the maximum over a of best before[a, b] * edges[a, b, c], scaled to at most 1
            before, here = node_starts[step - 1] if step > first else len(nodes), node_starts[step]
            middle, width = shapes[step, 1], shapes[step, 2]
            for source in range(shapes[step, 0] * middle):
                for c in range(width if best[before + source] else 0):
                    to = here + source % middle * width + c
                    weight = best[before + source] * edges[edge_starts[step] + source * width + c] * nodes[to]
                    if weight > best[to]:
                        best[to], came_from[to] = weight, source
            best[here : here + middle * width] /= max(best[here : here + middle * width].max(), 1e-300)
        node = np.argmax(best[node_starts[last] : node_starts[last] + shapes[last, 1]])
        for step in range(last - 1, first - 1, -1):
            node, width = came_from[node_starts[step + 1] + node], shapes[step, 2]
            states[step - sequence] = node % width
            for b in range(shapes[step, 1]):
                probabilities[step - sequence] += posteriors[node_starts[step] + b * width + node % width]
    return states, probabilities
