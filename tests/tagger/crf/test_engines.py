from functools import partial
from itertools import pairwise

import numpy as np
import pycrfsuite
import pytest

from lexitag.errors import LexitagError
from lexitag.evaluation.scores import score
from lexitag.tagger.crf.decoding import Crf
from lexitag.tagger.crf.engines import check_size, train_crf
from lexitag.tagger.crf.likelihood import solutions
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool
from tests import samples
from tests.tagger.crf.small import encoded, labelled


@pytest.mark.parametrize("engine", ["compiled", "lbfgs"])
def test_each_engine_learns_unseen_names_from_their_contexts(engine):
    train, test = samples.dataset(200, 0, slice(30), novel=0.3), samples.dataset(80, 1, slice(30, None))
    tagger = train_tagger("crf", train, Pool.of(train), CrfSettings(engine=engine, iterations=40))
    assert score(test.labels, tagger.predict(test.sentences), test.scheme).f1 > 0.95


def trained_by_crfsuite(examples, slots, states, l1, l2, file):
    table = examples.table
    attributes = table.attributes(slots).astype(str)
    gold = examples.gold[table.token_rows()].astype(str)
    options = {"c1": l1, "c2": l2, "max_iterations": 300, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer("lbfgs", options, verbose=False)
    for start, end in pairwise(table.bounds()):
        trainer.append(attributes[start:end].tolist(), gold[start:end].tolist())
    trainer.train(file)
    with pycrfsuite.Tagger().open(file) as tagger:
        learned = tagger.info()
    weights = np.zeros((slots.attribute_count, len(states)), np.float32)
    links = np.zeros((len(states) + 2, len(states)), np.float32)
    for matrix, found in ((weights, learned.state_features), (links, learned.transitions)):
        for (row, state), weight in found.items():
            matrix[int(row), int(state)] = weight
    return Crf.of(states, weights, links)


@pytest.mark.parametrize(("l1", "l2"), [(0, 0.5), (0, 4), (1.5, 0.5)])
def test_lbfgs_and_crfsuite_reach_the_same_weights(monkeypatch, tmp_path, l1, l2):
    """Every word has every tag, since CRFsuite has weights only for the pairs that occur."""
    monkeypatch.setattr("lexitag.tagger.crf.engines.solutions", partial(solutions, tolerance=1e-8))
    pairs = ["a/N"] * 4 + ["b/V"] * 3 + ["a/V", "b/N", "a/D", "b/D"]
    inputs = encoded(labelled(*map(" ".join, np.random.default_rng(0).choice(pairs, (40, 3)))), 0)
    ours = train_crf(*inputs, CrfSettings(engine="lbfgs", l1=l1, l2=l2), 0)
    theirs = trained_by_crfsuite(*inputs, l1, l2, str(tmp_path / "model"))
    assert np.abs(theirs.weights).max() > 0.3
    np.testing.assert_allclose(ours.weights, theirs.weights, atol=0.02)
    np.testing.assert_allclose(ours.transitions, theirs.transitions, atol=0.02)


def test_a_model_over_the_limit_is_refused_before_training(monkeypatch):
    monkeypatch.setattr("lexitag.limits.WEIGHTS", 10)
    check_size(10)
    inputs = encoded(labelled("a/N b/V"), 0)
    with pytest.raises(LexitagError, match=f"{16 * inputs[1].attribute_count} weights, and the limit is 10"):
        train_crf(*inputs, CrfSettings(), 0)
