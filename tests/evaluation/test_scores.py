import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score

from lexitag.evaluation.intervals import f1_interval
from lexitag.evaluation.muc import muc_counts
from lexitag.evaluation.scores import Counts, score
from lexitag.text.labels import Scheme

LABELS = st.sampled_from(["O", *(f"{prefix}-{name}" for prefix in "BIES" for name in ("X", "Y-Z"))])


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


def test_muc_gives_half_for_the_type_and_half_for_the_extent():
    assert muc_counts([["B-X", "I-X", "O", "B-Y", "B-Z"]], [["B-X", "O", "O", "B-X", "B-Z"]]) == Counts(4, 6, 6)


def test_the_interval_is_the_binomial_one_for_single_tags():
    low, high = f1_interval(score([["A"]] * 1000, [["A"]] * 800 + [["B"]] * 200, Scheme.PLAIN))
    assert [low, high] == pytest.approx(0.8 + np.array([-1.96, 1.96]) * np.sqrt(0.8 * 0.2 / 1000), abs=0.004)
