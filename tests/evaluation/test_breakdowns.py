import pytest

from lexitag.data.text.labels import Scheme, spans_of
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.breakdowns import confidence_of, confusions, seen_and_unseen
from lexitag.evaluation.scores import Counts
from lexitag.tagger.protocol import Scored


def data(tokens, labels):
    return Dataset([Sentence(tokens.split(), labels.split())], Scheme.IOB2)


def test_an_entity_is_seen_if_training_labels_the_same_words():
    train = data("New York Zoë Rome", "B-X I-X B-Y O")
    test = data("New York Zoe\u0308 Rome York Paris", "B-X I-X B-X B-X O B-X")
    found = seen_and_unseen(
        train, test, [(spans_of(test.labels[0]), spans_of(["B-X", "I-X", "O", "B-X", "B-X", "B-X"]))]
    )
    assert {name: (each.correct, each.predicted, each.gold) for name, each in found.items()} == {
        "seen in training": (1, 1, 2),
        "unseen": (2, 3, 2),
    }


def test_each_kind_of_mistake_has_its_cell():
    gold, predicted = "B-A B-B B-C O B-E I-E B-G", "B-A B-X O B-D B-F O B-G"
    assert confusions(data("a b c d e f g", gold), [predicted.split()]) == {
        ("A", "A"): 1,
        ("B", "X"): 1,
        ("C", "(none)"): 1,
        ("(none)", "D"): 1,
        ("E", "(other extent)"): 1,
        ("(other extent)", "F"): 1,
        ("G", "G"): 1,
    }


def test_the_curve_the_bins_and_the_calibration_error():
    scored = Scored(["B-X", "I-X", "B-X", "B-X", "B-X", "O"], [0.9, 0.25, 0.21, 1.0, 0.92, 0.5])
    found = confidence_of(data("a b c d e f", "B-X I-X O B-X B-X B-X"), [scored])
    counts = [Counts(3, 4, 4)] * 5 + [Counts(3, 3, 4)] + [Counts(2, 2, 4)] * 13 + [Counts(1, 1, 4)]
    assert found.curve == [(pytest.approx(0.05 * step), each) for step, each in enumerate(counts)]
    assert found.bins == [pytest.approx((0.23, 0.5, 2)), pytest.approx((0.96, 1, 2))]
    assert found.calibration_error == pytest.approx((0.27 + 0.04) / 2)


def test_one_entity_and_none():
    one, none = (confidence_of(data("a", "B-X"), [Scored([label], [0.3])]) for label in ("B-X", "O"))
    assert (len(one.curve), one.calibration_error) == (7, pytest.approx(0.7))
    assert (none.curve, none.bins, none.calibration_error) == ([], [], 0)
