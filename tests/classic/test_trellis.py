from itertools import pairwise, product

import numpy as np
import pytest

from lexitag.classic.trellis import Trellis


def test_a_first_order_chain_equals_enumeration():
    random, bounds = np.random.default_rng(0), np.array([0, 4, 5, 8])
    first, links, last, nodes = (random.random(shape) ** 3 for shape in (3, (2, 3, 3), 3, (8, 3)))
    squares = random.integers(2, size=8)
    likelihood, marginals, counts, best = 0, np.zeros((8, 3)), [np.zeros(3), np.zeros((2, 3, 3)), np.zeros(3)], []
    for start, end in pairwise(bounds):
        paths = np.array(list(product(range(3), repeat=end - start)))
        tokens, steps = (range(start, end), paths), (squares[start + 1 : end], paths[:, :-1], paths[:, 1:])
        weights = first[paths[:, 0]] * nodes[tokens].prod(axis=1) * links[steps].prod(axis=1) * last[paths[:, -1]]
        likelihood, best = likelihood + np.log(weights.sum()), [*best, *paths[weights.argmax()]]
        for total, places in zip([marginals, *counts], [tokens, paths[:, :1], steps, paths[:, -1:]], strict=True):
            np.add.at(total, places, weights[:, None] / weights.sum())
    trellis = Trellis.first_order(first, links, last, nodes, bounds, squares)
    found, (states, probabilities) = trellis.posteriors(), trellis.best_states()
    assert found.log_likelihood == pytest.approx(likelihood)
    assert trellis.by_token(found.nodes) == pytest.approx(marginals)
    assert found.edges == pytest.approx(np.concatenate([each.ravel() for each in counts]))
    assert (states.tolist(), probabilities) == (best, pytest.approx(marginals[range(8), best]))


def test_a_sequence_that_the_weights_rule_out_counts_for_nothing():
    nodes = np.array([[1, 1], [0, 0], [0.1, 0.3]])
    found = Trellis.first_order(np.ones(2), np.ones((1, 2, 2)), np.ones(2), nodes, np.array([0, 2, 3])).posteriors()
    assert found.log_likelihood == pytest.approx(np.log(0.4))
    assert found.edges == pytest.approx([0.25, 0.75, 0, 0, 0, 0, 0.25, 0.75])


def test_the_best_path_of_a_long_sequence_does_not_underflow():
    nodes = np.tile([[0.02, 0.01], [0.01, 0.03]], (500, 1))
    trellis = Trellis.first_order(np.ones(2), np.ones((1, 2, 2)), np.ones(2), nodes, np.array([0, 1000]))
    assert trellis.best_states()[0].tolist() == [0, 1] * 500
