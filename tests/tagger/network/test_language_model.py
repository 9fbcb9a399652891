import numpy as np
import pytest
from scipy.special import log_softmax

from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.tokens import Tokens
from lexitag.tagger.network.language_model import LanguageModel, word_targets


def test_the_gradient_matches_finite_differences_of_predicting_each_neighbour():
    random = np.random.default_rng(0)
    model, outputs = LanguageModel(4, 9, random), random.normal(size=(5, 8)).astype(np.float32)
    model.weights *= 30
    gradient = np.zeros_like(model.weights)
    by_outputs = model.backpropagate(np.array([2, 3, 4, 5, 6]), np.array([0, 3, 5]), gradient, outputs)

    def loss(weights, outputs):
        sides = zip(weights, np.hsplit(outputs, 2), ([3, 4, 0, 6, 0], [0, 2, 3, 0, 5]), strict=True)
        return -0.1 * sum(log_softmax(h @ w[:-1] + w[-1], axis=1)[range(5), right].sum() for w, h, right in sides)

    one, other = (1e-6 * random.normal(size=each.shape) for each in (model.weights, outputs))
    change = loss(model.weights + one, outputs + other) - loss(model.weights - one, outputs - other)
    assert (gradient * one).sum() + (by_outputs * other).sum() == pytest.approx(change / 2, rel=1e-3)


def test_a_common_word_is_its_own_target_and_a_rare_one_is_its_clusters():
    words = list(map(str, range(400)))
    lexicon = Lexicon(words, np.ones(400), clusters={"few": np.arange(400) % 3, "many": np.arange(400) % 200})
    tokens, ranks = Tokens([Sentence(["0", "253", "254", "399", "new"])]), np.array([1, 510, 511, 2, 0])
    assert word_targets(tokens, ranks, lexicon).tolist() == [2, 255, 256 + 54, 256 + 199, 1]
    assert word_targets(tokens, ranks, None).tolist() == [2, 511, 1, 3, 1]
