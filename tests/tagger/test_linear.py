from itertools import product

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from lexitag.data.text.sentence import Sentence
from tests.tagger.crf.small import labelled, word_tagger

ROWS = ["a/D b/N c/V", "b/V a/D c/N", "a/D c/N", "c/V b/N", "b/N b/N", "a/N"]
PEERS = {
    "maxent": (LogisticRegression(fit_intercept=False), 1),
    "svm": (LinearSVC(C=0.05, fit_intercept=False), 3),
}


def features(words, tags):
    return [{"bias": 1, "word": word, "before": tag} for word, tag in zip(words, ["start", *tags], strict=False)]


@pytest.mark.parametrize("kind", PEERS)
@pytest.mark.parametrize("rows", [ROWS, [row.replace("/D", "/V") for row in ROWS]], ids=["three tags", "two tags"])
def test_a_stored_model_multiplies_scikit_learns_probabilities_of_each_tag_after_the_last(kind, rows):
    data, vectors, (peer, factor) = labelled(*rows * 3), DictVectorizer(sparse=False), PEERS[kind]
    seen = [row for each in data.sentences for row in features(each.tokens, each.labels)]
    tags = peer.fit(vectors.fit_transform(seen), np.concatenate(data.labels)).classes_.tolist()

    def probability(words, path):
        scores = factor * peer.decision_function(vectors.transform(features(words, path)))
        shares = softmax(scores if len(tags) > 2 else np.c_[0 * scores, scores], axis=1)
        return shares[range(len(path)), list(map(tags.index, path))].prod()

    tagger = word_tagger(data, kind)
    for words in ("abc", "cb", "bba"):
        paths = np.array(list(product(tags, repeat=len(words))))
        weights = np.array([probability(words, path) for path in paths])
        best = paths[weights.argmax()]
        found = type(tagger).from_state_dict(tagger.to_state_dict()).predict_scored([Sentence(list(words))])
        assert found == [(best.tolist(), pytest.approx(weights @ (paths == best), abs=0.02))]


@pytest.mark.parametrize("kind", PEERS)
def test_a_state_that_training_lacks_is_not_predicted(kind):
    (scored,) = word_tagger(labelled("a/B-X"), kind).predict_scored([Sentence(["a", "new"])])
    assert scored == (["B-X", "B-X"], pytest.approx([1, 1], abs=1e-3))


def test_a_word_seen_once_counts_as_unknown():
    tagger = word_tagger(labelled("once/V", *["twice/V"] * 2, *["a/N"] * 4), "maxent")
    once, twice, new = tagger.predict_scored([Sentence([word]) for word in ("once", "twice", "new")])
    assert once == new != twice
