from functools import partial

import numpy as np
import pytest

from lexitag.errors import LexitagError
from lexitag.evaluation.scores import score
from lexitag.tagger.crf.engines import check_size, train_crf
from lexitag.tagger.crf.likelihood import solutions
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool
from tests import samples
from tests.tagger.crf.small import encoded, labelled


@pytest.mark.parametrize("engine", ["compiled", "lbfgs", "crfsuite"])
def test_each_engine_learns_unseen_names_from_their_contexts(engine):
    train, test = samples.dataset(200, 0, slice(30), novel=0.3), samples.dataset(80, 1, slice(30, None))
    tagger = train_tagger("crf", train, Pool.of(train), CrfSettings(engine=engine, iterations=40))
    assert score(test.labels, tagger.predict(test.sentences), test.scheme).f1 > 0.95


@pytest.mark.parametrize(("l1", "l2"), [(0, 0.5), (0, 4), (1.5, 0.5)])
def test_lbfgs_and_crfsuite_reach_the_same_weights(monkeypatch, l1, l2):
    """Every word has every tag, since CRFsuite has weights only for the pairs that occur."""
    monkeypatch.setattr("lexitag.tagger.crf.likelihood.solutions", partial(solutions, tolerance=1e-8))
    pairs = ["a/N"] * 4 + ["b/V"] * 3 + ["a/V", "b/N", "a/D", "b/D"]
    inputs = encoded(labelled(*map(" ".join, np.random.default_rng(0).choice(pairs, (40, 3)))), 0)
    ours, theirs = (train_crf(*inputs, CrfSettings(engine=each, l1=l1, l2=l2), 0) for each in ("lbfgs", "crfsuite"))
    assert np.abs(theirs.weights).max() > 0.3
    np.testing.assert_allclose(ours.weights, theirs.weights, atol=0.02)
    np.testing.assert_allclose(ours.transitions, theirs.transitions, atol=0.02)


def test_a_model_over_the_limit_is_refused_before_training(monkeypatch):
    monkeypatch.setattr("lexitag.limits.WEIGHTS", 10)
    check_size(10)
    inputs = encoded(labelled("a/N b/V"), 0)
    with pytest.raises(LexitagError, match=f"{16 * inputs[1].attribute_count} weights, and the limit is 10"):
        train_crf(*inputs, CrfSettings(), 0)
