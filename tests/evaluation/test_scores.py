import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score

from lexitag.data.text.labels import Scheme
from lexitag.evaluation.scores import Counts, score

LABELS = st.sampled_from(["O", *(f"{prefix}-{name}" for prefix in "BIES" for name in ("X", "Y-Z"))])

GOLD = [["B-X", "I-X", "O", "B-Y", "B-Y"], ["B-X", "B-X", "O"]]
PREDICTED = [["B-X", "I-X", "O", "B-Z", "O"], ["O", "B-X", "B-X"]]


def test_precision_is_over_the_predicted_and_recall_over_the_gold():
    measures = {"precision": 3 / 4, "recall": 3 / 12, "f1": 2 / (4 / 3 + 12 / 3)}
    assert Counts(3, 4, 12).to_values() == pytest.approx(measures | {"correct": 3, "predicted": 4, "gold": 12})


def test_undefined_measures_are_zero():
    nothing = score([], [], Scheme.IOB2)
    assert (nothing.precision, nothing.recall, nothing.f1, nothing.accuracy) == (0, 0, 0, 0)


def test_counts_in_all_by_type_and_by_sentence():
    scores = score(GOLD, PREDICTED, Scheme.IOB2)
    assert (scores.correct, scores.predicted, scores.gold, scores.accuracy) == (2, 4, 5, 4 / 8)
    assert scores.by_type == {"X": Counts(2, 3, 3), "Y": Counts(0, 0, 2), "Z": Counts(0, 1, 0)}
    assert scores.by_sentence.tolist() == [[1, 2, 3], [1, 2, 2]]


def test_the_score_command_prints_each_measure_under_its_name(cli, tmp_path):
    rows = (
        "".join(f"w {one} {other}\n" for one, other in zip(*pair, strict=True))
        for pair in zip(GOLD, PREDICTED, strict=True)
    )
    (tmp_path / "out").write_text("\n".join(rows))
    printed = json.loads(cli("score", tmp_path / "out", "--json").out)
    assert [printed[name] for name in ("precision", "recall", "f1")] == pytest.approx([2 / 4, 2 / 5, 4 / 9], abs=1e-4)


def test_a_sentence_with_too_few_labels_is_refused():
    with pytest.raises(ValueError, match="different numbers"):
        score([["O"], ["O", "O"]], [["O"], ["O"]], Scheme.IOB2)


@given(st.lists(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=8), min_size=1, max_size=5))
def test_scores_agree_with_seqeval(rows):
    gold, predicted = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    ours = score(gold, predicted, Scheme.IOB2)
    assert ours.f1 == pytest.approx(f1_score(gold, predicted, zero_division=0))
    assert ours.precision == pytest.approx(precision_score(gold, predicted, zero_division=0))


def test_conllevals_layout(cli, tmp_path):
    (tmp_path / "out").write_text("a B-NP B-NP\nb I-NP I-NP\n-X- O O\nc I-NP I-NP\nd B-VP O\n")
    assert cli("score", tmp_path / "out", "--conlleval").out.splitlines() == [
        "processed 4 tokens with 3 phrases; found: 2 phrases; correct: 2.",
        "accuracy:  75.00%; precision: 100.00%; recall:  66.67%; FB1:  80.00",
        "               NP: precision: 100.00%; recall: 100.00%; FB1: 100.00  2",
        "               VP: precision:   0.00%; recall:   0.00%; FB1:   0.00  0",
    ]


def test_parts_of_speech_are_scored_as_tokens():
    scores = score([["NOUN", "NOUN", "VERB"]], [["NOUN", "VERB", "VERB"]], Scheme.PLAIN)
    assert scores.by_type == {"NOUN": Counts(1, 1, 2), "VERB": Counts(1, 2, 1)}
