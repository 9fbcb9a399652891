import numpy as np
import pytest

from lexitag.tagger.network.optimisers import adam, sparse_rmsprop


def test_adam_follows_its_paper():
    slopes, (weights, means, squares) = np.random.default_rng(0).normal(size=(5, 8)), np.zeros((3, 8), np.float32)
    expected = m = v = 0
    for step, slope in enumerate(slopes, 1):
        adam(weights, slope.astype(np.float32), means, squares, step, 0.1)
        m, v = 0.9 * m + 0.1 * slope, 0.99 * v + 0.01 * slope**2
        expected = 0.99 * expected - 0.1 * m / (1 - 0.9**step) / np.sqrt(v / (1 - 0.99**step))
    assert weights == pytest.approx(expected, abs=1e-4)


def test_only_the_batchs_embeddings_move_each_along_its_summed_gradient():
    embeddings, sums = np.zeros((2, 4, 16), np.float32)
    errors = np.random.default_rng(0).normal(size=(2, 16)).astype(np.float32) * 10
    state = sums, np.zeros(4, np.float32), np.zeros(4, np.int64)
    sparse_rmsprop(embeddings, np.array([[1, 2], [2, -1]], np.int32), errors, *state, 1, 0.5)
    moved = [-0.5 * each / np.sqrt(np.mean(each**2)) for each in (errors[0], errors.sum(axis=0))]
    assert embeddings == pytest.approx(np.array([np.zeros(16), *moved, np.zeros(16)]), abs=1e-4)
    assert not sums.any()
