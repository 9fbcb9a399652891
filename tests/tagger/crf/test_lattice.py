import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from lexitag.kernels.lanes import padded
from lexitag.tagger.crf.lattice import FORBIDDEN, emit, forward_backward, potentials, viterbi
from tests.tagger.crf.small import path_scores

SIZES = pytest.mark.parametrize(("labels", "length"), [(2, 1), (3, 6), (7, 4), (16, 3), (19, 3), (35, 2), (270, 2)])


def wide(rows, padding=0.0):
    found = np.full((len(rows), padded(rows.shape[1])), padding, np.float32)
    found[:, : rows.shape[1]] = rows
    return found


def posteriors(nodes, links):
    """The log partition function, P(y[t]) and P(y[t - 1], y[t])."""
    (length, labels), scores, weights = nodes.shape, wide(nodes), np.exp(links)
    forth, back, edges = wide(weights[:labels]), wide(weights[:labels].T), wide(weights[labels:])
    alpha, beta, norms = np.zeros_like(scores), np.zeros_like(scores), np.zeros(length, np.float32)
    partition = forward_backward(scores, length, labels, forth, back, np.int64(0), edges, (alpha, beta, norms))
    pairs = alpha[:-1, :labels, None] * weights[:labels] * scores[1:, None, :labels]
    return partition, (alpha * beta)[:, :labels], pairs


@SIZES
def test_forward_backward_equals_enumeration(labels, length):
    random = np.random.default_rng(labels)
    nodes, links = random.normal(size=(length, labels)) * 2, random.normal(size=(labels + 2, labels))
    nodes[-1, -1] += 100  # which overflows, unless the largest score of all blocks is taken off
    paths, scores = path_scores(nodes, links)
    singles, pairs = np.zeros_like(nodes), np.zeros((length - 1, labels, labels))
    np.add.at(singles, (range(length), paths), softmax(scores)[:, None])
    np.add.at(pairs, (np.arange(length - 1), paths[:, :-1], paths[:, 1:]), softmax(scores)[:, None])
    for found, expected in zip(posteriors(nodes, links), (logsumexp(scores), singles, pairs), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("link", [-5.0, 5.0])
def test_a_long_sentence_neither_overflows_nor_underflows(link):
    """All 2^1000 paths have the same score."""
    partition, singles, _ = posteriors(np.zeros((1000, 2)), np.full((4, 2), link))
    assert partition == pytest.approx(1000 * np.log(2) + 1001 * link, abs=0.01)
    np.testing.assert_allclose(singles, 0.5, atol=1e-3)


@SIZES
def test_viterbi_equals_enumeration(labels, length):
    for random in map(np.random.default_rng, range(10)):
        nodes, links = random.normal(size=(length, labels)), random.normal(size=(labels + 2, labels))
        (paths, scores), path, scored = path_scores(nodes, links), np.zeros(length, np.int32), wide(links, FORBIDDEN)
        viterbi(wide(nodes), length, labels, scored, np.int64(0), scored[labels:], wide(nodes), path)
        assert path.tolist() == paths[scores.argmax()].tolist()


@pytest.mark.parametrize("labels", [3, 16, 19])
def test_potentials_are_exponentials_and_zero_where_forbidden(labels):
    squares = np.random.default_rng(0).choice([FORBIDDEN, -40, -1, 0, 2.5], (2, labels, labels))
    scores = wide(np.vstack(squares))
    links, back_links = np.zeros_like(scores), np.zeros_like(scores)
    potentials(scores, labels, links, back_links)
    np.testing.assert_allclose(links, wide(np.exp(np.vstack(squares))), rtol=1e-5)
    np.testing.assert_allclose(back_links, wide(np.exp(np.vstack(squares.transpose(0, 2, 1)))), rtol=1e-5)


@pytest.mark.parametrize("slots", [1, 2, 5])
def test_a_tokens_scores_sum_the_rows_of_its_attributes_and_the_bias(slots):
    random = np.random.default_rng(slots)
    values, rows = random.integers(4, size=(6, 5), dtype=np.int32), random.permutation(21).astype(np.int32)
    weights, scores = random.integers(-99, 99, (21, 32), dtype=np.int8), np.ones((3, 48), np.float32)
    steps, bases = np.arange(slots), 1 + 4 * np.arange(slots)
    emit(values, 2, 5, steps, bases, rows, weights, 0.5, scores)
    expected = 0.5 * (weights[rows[values[2:5, :slots] + bases]].sum(axis=1) + weights[rows[0]])
    assert scores.tolist() == np.c_[expected, np.zeros((3, 16))].tolist()
