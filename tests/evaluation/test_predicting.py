from types import SimpleNamespace

import pytest

from lexitag.data.text.labels import Scheme
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import evaluate, evaluate_from_text, many_to_one
from lexitag.tagger.model import Model
from lexitag.tagger.protocol import Scored
from tests.tagger.crf.small import labelled


def test_a_state_stands_for_its_commonest_gold_label():
    assert many_to_one(["XYY", "ZY"], ["111", "23"]) == [["Y", "Y", "Y"], ["Z", "Y"]]


def test_from_text_an_entity_is_right_only_if_its_offsets_are():
    def predict_scored(sentences):
        labels = [[{"Ann": "B-X", "Lee": "I-X"}.get(token, "O") for token in each.tokens] for each in sentences]
        return [Scored(each, [1] * len(each)) for each in labels]

    data = labelled(*["We/O met/O Ann/B-X Lee/I-X ./O", "Ann/B-X Bo/I-X met/O Cy/B-X ./O"] * 13)
    tagger = SimpleNamespace(predict_scored=predict_scored, tags=["B-X", "I-X", "O"])
    scores = evaluate_from_text(Model(tagger, Scheme.IOB2), data)
    assert (scores.precision, scores.recall) == (1 / 2, 1 / 3)


def test_a_file_without_the_models_further_columns_is_refused():
    with pytest.raises(LexitagError, match="the model's training file"):
        evaluate(Model(None, Scheme.IOB2, column_count=1), labelled("a/B-X"))
