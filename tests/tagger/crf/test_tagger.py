from dataclasses import replace

import numpy as np
import pytest

from lexitag.data.text.sentence import Sentence
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool
from tests import samples
from tests.tagger.crf.small import labelled, word_tagger

DATA = labelled(*["a/B-X b/O"] * 8, *["a/O b/B-X"] * 2)


def test_calibration_changes_the_odds_of_entities_and_leaves_o_alone():
    tagger = word_tagger(DATA, engine="lbfgs")
    labels, (entity, outside) = tagger.predict_scored(DATA.sentences[:1])[0]
    odds = 3 * (entity / (1 - entity)) ** 2
    calibrated = replace(tagger, calibration=(2, np.log(3))).predict_scored(DATA.sentences[:1])
    assert labels == ["B-X", "O"]
    assert calibrated == [(labels, pytest.approx([odds / (1 + odds), outside]))]


@pytest.mark.parametrize("kind", ["crf", "maxent", "svm"])
def test_storing_changes_no_label_and_no_confidence(kind):
    tagger, sentences = word_tagger(DATA, kind, DATA), [Sentence(list("abba")), Sentence(["new", "a"])]
    assert type(tagger).from_state_dict(tagger.to_state_dict()).predict_scored(sentences) == tagger.predict_scored(
        sentences
    )


def test_confidences_stay_finite_in_a_very_long_sentence():
    data = samples.dataset(100)
    long = Sentence([token for sentence in samples.sentences(1500) for token in sentence.tokens])
    (scored,) = train_tagger("crf", data, Pool.of(data), CrfSettings()).predict_scored([long])
    assert len(scored.confidences) > 10_000
    assert all(0 < each <= 1 for each in scored.confidences)
