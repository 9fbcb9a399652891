import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from lexitag.data.text.sentence import Sentence
from lexitag.kernels.lanes import aligned_zeros
from lexitag.tagger.crf.decoding import Crf, masked
from lexitag.tagger.crf.training import EncodedDataset, compacted
from tests.tagger.crf.small import labelled, word_tagger, words_at

WORDS = [Sentence([word]) for word in "abc"]


def entities_in_ten(times, *counts):
    """The words a, b and c, each an entity so many times in ten."""
    rows = [
        f"{word}/{'B-X' if n < count else 'O'}" for word, count in zip("abc", counts, strict=True) for n in range(10)
    ]
    return labelled(*rows * times)


def confidences(tagger):
    return np.array([scored.confidences[0] for scored in tagger.predict_scored(WORDS)])


def probabilities(tagger):
    lattice = tagger.lattice(WORDS)
    scores = lattice.scores, lattice.bounds
    return tagger.crf.probabilities(*scores, tagger.crf.best_path(*scores))


def test_calibration_is_logistic_regression_on_the_dev_sets_entities():
    tagger = word_tagger(entities_in_ten(10, 6, 8, 9), dev=entities_in_ten(300, 2, 5, 7), engine="lbfgs")
    odds = logit(probabilities(tagger))[:, None]
    peer = LogisticRegression(C=1e9).fit(odds.repeat(10, axis=0), (np.arange(10) < [[2], [5], [7]]).ravel())
    assert confidences(tagger) == pytest.approx(peer.predict_proba(odds)[:, 1], abs=0.01)
    assert confidences(tagger) == pytest.approx([0.2, 0.5, 0.7], abs=0.05)


def test_a_small_dev_set_is_weighed_against_the_usual_curve():
    """Where the loss is least, the errors on dev balance the pull of the prior."""
    tagger = word_tagger(entities_in_ten(10, 6, 8, 9), dev=entities_in_ten(1, 2, 5, 7))
    errors = 10 * confidences(tagger) - [2, 5, 7]
    pull = 10 * (np.array([0.3, -0.35]) - tagger.calibration)
    assert [errors @ logit(probabilities(tagger)), errors.sum()] == pytest.approx(pull, abs=0.05)


def test_a_contrary_dev_set_never_reverses_the_order_of_confidences():
    tagger = word_tagger(entities_in_ten(10, 6, 8, 9), dev=entities_in_ten(30, 9, 5, 1), engine="lbfgs")
    assert (np.diff(confidences(tagger)) > 0).all()


@pytest.mark.parametrize(
    ("kind", "engine", "slope", "intercept"),
    [("crf", "compiled", 0.3, -0.35), ("crf", "lbfgs", 1, 0), ("maxent", "compiled", 1, 0)],
)
def test_without_dev_only_the_margins_of_the_compiled_engine_are_corrected(kind, engine, slope, intercept):
    tagger = word_tagger(entities_in_ten(10, 6, 8, 9), kind, engine=engine)
    assert confidences(tagger) == pytest.approx(expit(slope * logit(probabilities(tagger)) + intercept), abs=1e-4)


@pytest.mark.parametrize(
    ("given", "kept", "words"),
    [
        ([0, 0, 1.27, -0.504, 0.019, 0.021], [0, 0, 1.27, -0.5, 0, 0.02], 3),
        ([1, 0, -12.7, 0.06, 0.04, 0], [1, 0, -12.7, 0.1, 0, 0], 2),
        ([0, 0.5, 1.27, 0, 0, 0], [0, 0.5, 1.27, 0, 0, 0], 4),
    ],
)
def test_weights_are_rounded_to_bytes_and_words_without_any_are_dropped(given, kept, words):
    """The weights are those of the bias, of an unknown word, and of a, b, c and d."""
    data = labelled("a/N b/V c/V d/V")
    encoder, states, _ = EncodedDataset.of(data, words_at(data, 0))
    probe = [Sentence(["new", *"abcd"])]

    def attributes(encoder):
        return np.r_[0, encoder.encode(probe).attributes(encoder.layout.slots())[:, 0]]

    weights = aligned_zeros(encoder.layout.slots().attribute_count, 16)
    weights[attributes(encoder), 0] = 2 * np.array(given)
    small, crf = compacted(encoder, Crf(states, weights, masked(np.zeros((4, 2)), states), 0.5))
    assert crf.attribute_weights(attributes(small)[None], np.zeros(1, int))[0] == pytest.approx(kept)
    assert np.count_nonzero(attributes(small)[2:] != attributes(small)[1]) == words
