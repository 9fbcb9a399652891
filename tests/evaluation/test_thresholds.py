"""Thresholds that are fitted on simulated dev sets, and tried on new text of the same size."""

import numpy as np
import pytest

from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.predicting import Compared
from lexitag.evaluation.thresholds import Ranking

SPAN = Span(0, 1, "X")


def simulated(random, names, mentions):
    """A calibrated model's spans. Each document has one name, whose mentions are all right or all wrong."""
    confidences = random.beta(2, 0.6, names).round(3)
    return Ranking.of(
        [
            Compared(Sentence(["a"], document=number), [SPAN] * int(is_right), [(SPAN, confidence)])
            for number, (confidence, is_right) in enumerate(
                zip(confidences, random.random(names) < confidences, strict=True)
            )
            for _ in range(mentions)
        ]
    )


def outcomes(measure, wanted, names, mentions, trials):
    """The measure on new text, for each dev set on which `wanted` was promised."""
    random, reached = np.random.default_rng(0), []
    for _ in range(trials):
        dev, new = simulated(random, names, mentions), simulated(random, names, mentions)
        least = dev.threshold(measure, wanted)
        if dev.lower_bound(measure, least) >= wanted:
            reached.append(getattr(new.at(least), measure))
    return np.array(reached)


@pytest.mark.parametrize(("measure", "wanted"), [("precision", 0.85), ("recall", 0.9)])
@pytest.mark.parametrize("mentions", [1, 4])
def test_a_promised_measure_holds_nine_times_in_ten_and_is_not_far_exceeded(measure, wanted, mentions):
    reached = outcomes(measure, wanted, 200, mentions, 150)
    assert len(reached) > 120
    assert (reached >= wanted).mean() >= 0.9
    assert reached.mean() < wanted + 0.07


def test_twenty_entities_promise_little_even_if_all_are_right():
    ranking = Ranking.of([Compared(Sentence(["a"]), [SPAN], [(SPAN, 0.9)])] * 20)
    assert ranking.lower_bound("precision", 0) == pytest.approx(0.80, abs=0.01)
    assert ranking.lower_bound("precision", 0.95) == Ranking.of([]).lower_bound("recall", 0) == 0
