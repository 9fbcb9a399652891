import json
from types import SimpleNamespace

import pytest

import lexitag
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, LabelSource, Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import compared, evaluate, evaluate_from_text, many_to_one, predictions
from lexitag.evaluation.scores import score_spans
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


@pytest.mark.parametrize(
    ("gold", "open_tokens", "types", "counts"),
    [
        ("O O O O", [1, 2], None, (0, 0, 0)),
        ("O O O O", [1], None, (0, 1, 0)),
        ("O O B-X O", [1], None, (0, 1, 1)),
        ("O B-X O O", [2], None, (1, 1, 1)),
        ("O B-X I-X I-X", [0], None, (0, 1, 1)),
        ("O O O B-Y", [], {"Y"}, (0, 0, 1)),
        ("O O B-Y O", [], {"Y"}, (0, 1, 1)),
    ],
)
def test_an_entity_that_partial_labels_cannot_judge_is_neither_right_nor_wrong(gold, open_tokens, types, counts):
    found = ["O", "B-X", "I-X", "O"]
    tagger = SimpleNamespace(
        predict=lambda sentences: [found],
        predict_scored=lambda sentences: [Scored(found, [1] * 4)],
        tags=["B-X", "I-X", "O"],
    )
    possible = {place: {} for place in open_tokens}
    sentence = Sentence(["Meet", "Ann", "Lee", "now"], gold.split(), source=LabelSource(types=types), possible=possible)
    model, data = Model(tagger, Scheme.IOB2), Dataset([sentence], Scheme.IOB2)
    by_spans = score_spans((row.gold, [span for span, _ in row.found]) for row in compared(model, data))
    for scores in (evaluate(model, data), evaluate_from_text(model, data), by_spans):
        assert (scores.correct, scores.predicted, scores.gold) == counts


@pytest.mark.parametrize(("text", "correct"), [("Go to Bonnwards. Go on.", 0), ("Go to Bonn wards. Go on.", 1)])
def test_spans_over_text_are_scored_as_the_text_is_tagged(tmp_path, text, correct):
    def predict_scored(sentences):
        labels = [["B-X" if token == "Bonn" else "O" for token in each.tokens] for each in sentences]
        return [Scored(each, [1] * len(each)) for each in labels]

    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text, "spans": [[6, 10, "X"]]}))
    model = Model(SimpleNamespace(predict_scored=predict_scored, tags=["B-X", "O"]), Scheme.IOB2)
    data = read_labelled(tmp_path / "a.jsonl")
    assert (
        evaluate(model, data).correct == lexitag.evaluate(model, lexitag.read(tmp_path / "a.jsonl")).correct == correct
    )
    assert (predictions(model, data) == data.labels) == correct == len(compared(model, data)[0].found)
