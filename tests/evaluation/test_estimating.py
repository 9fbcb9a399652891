"""The estimate from a few sentences, against planted populations whose score is known."""

import numpy as np
import pytest
from scipy.stats import bootstrap

from lexitag.evaluation.estimating import Draw, Ratio, control, estimate, share_interval
from lexitag.review.drawing import drawn

TRUTH = (0.8 * 0.95 + 0.2 * 0.4 * 3) / (0.8 + 0.2 * 3)
"""A fifth of the sentences are hard: they have three entities, of which 40% are right. The others have one."""


def trial(random, count, population=1000, teacher=0.9):
    is_hard = random.random(population) < 0.2
    total = np.where(is_hard, 3, 1)
    right = random.binomial(total, np.where(is_hard, 0.4, 0.95))
    said = np.where(random.random(population) < teacher, right, random.binomial(total, 0.5))
    places, weights = map(list, zip(*drawn(np.where(is_hard, 4.0, 1.0), random)[:count], strict=True))
    draw = Draw.of(weights, np.arange(count), population)
    ratio = Ratio.of(right[places], total[places], draw, [control(said, total)[places]])
    return estimate(ratio, draw), ratio.size, right.sum() / total.sum()


@pytest.mark.parametrize(("teacher", "most_error"), [(0.9, 0.03), (0.0, 0.045)])
def test_hard_sentences_are_weighted_back_and_the_interval_holds(teacher, most_error):
    random = np.random.default_rng(0)
    trials = [trial(random, 100, teacher=teacher) for _ in range(400)]
    errors = np.array([found.value - TRUTH for found, _, _ in trials])
    intervals = [share_interval(found, size) for found, size, _ in trials]
    assert abs(errors.mean()) < 0.005 and errors.std() < most_error
    assert 0.92 <= np.mean([low <= TRUTH <= high for low, high in intervals]) <= 0.985


def test_once_every_sentence_is_checked_the_score_is_exact():
    found, _, exact = trial(np.random.default_rng(1), 60, population=60, teacher=0)
    assert found.value == pytest.approx(exact, abs=1e-9)


def test_on_a_dev_file_the_error_is_that_of_a_bootstrap_over_passages():
    random = np.random.default_rng(2)
    right = random.binomial(2, random.beta(4, 1, 200).repeat(5))
    draw = Draw(np.ones(1000), np.arange(200).repeat(5), 1000)
    found = estimate(Ratio.of(right, np.full(1000, 2), draw), draw)
    theirs = bootstrap([right.reshape(200, 5).sum(axis=1) / 10], np.mean, n_resamples=2000, random_state=0)
    assert (found.value, found.error) == pytest.approx((right.mean() / 2, theirs.standard_error), rel=0.06)
