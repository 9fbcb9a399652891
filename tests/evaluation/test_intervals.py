import numpy as np
import pytest
from scipy.stats import binom, bootstrap

from lexitag.data.text.labels import Scheme
from lexitag.evaluation.intervals import f1_interval, paired_difference
from lexitag.evaluation.scores import score


def right_at(places, count=100):
    return score([["A"]] * count, [["A" if place in places else "B"] for place in range(count)], Scheme.PLAIN)


def test_intervals_agree_with_scipys_bootstrap():
    random = np.random.default_rng(0)
    gold = random.choice(["O", "B-X"], (200, 4))
    first, second = (
        score(gold.tolist(), np.where(random.random(gold.shape) < wrong, label, gold).tolist(), Scheme.IOB2)
        for wrong, label in ((0.5, "O"), (0.2, "B-X"))
    )

    def f1(scores, rows):
        correct, predicted, wanted = scores.by_sentence[rows].sum(axis=0)
        return 2 / (predicted / correct + wanted / correct)

    def expected(statistic):
        found = bootstrap([np.arange(200)], statistic, n_resamples=4000, method="percentile", random_state=0)
        return pytest.approx(tuple(found.confidence_interval), abs=0.004)

    def mean(interval):
        return tuple(np.mean([interval(seed) for seed in range(10)], axis=0))

    assert mean(lambda seed: f1_interval(first, seed)) == expected(lambda rows: f1(first, rows))
    assert mean(lambda seed: paired_difference(first, second, seed)[1:3]) == expected(
        lambda rows: f1(second, rows) - f1(first, rows)
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_the_p_value_is_twice_the_chance_of_drawing_no_sentence_that_differs(sign):
    pair = [right_at(range(50)), right_at(range(52))][::sign]
    found = [paired_difference(*pair, seed) for seed in range(20)]
    assert found[0].difference == pytest.approx(sign * 0.02)
    assert np.mean([each.p_value for each in found]) == pytest.approx(2 * binom.pmf(0, 100, 0.02), abs=0.02)


def test_the_p_value_runs_from_two_in_1001_to_one():
    assert paired_difference(right_at([]), right_at(range(100))) == (1, 1, 1, 2 / 1001)
    assert paired_difference(right_at(range(50)), right_at(range(50))) == (0, 0, 0, 1)


@pytest.mark.parametrize("labels", [[], [["O"]]])
def test_without_entities_the_interval_is_zero(labels):
    assert f1_interval(score(labels, labels, Scheme.IOB2)) == (0, 0)


def test_the_interval_is_the_binomial_one_for_single_tags():
    low, high = f1_interval(score([["A"]] * 1000, [["A"]] * 800 + [["B"]] * 200, Scheme.PLAIN))
    assert [low, high] == pytest.approx(0.8 + np.array([-1.96, 1.96]) * np.sqrt(0.8 * 0.2 / 1000), abs=0.004)
