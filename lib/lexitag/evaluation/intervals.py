"""Confidence intervals and paired tests for F1, by the percentile bootstrap over sentences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.evaluation.scores import Scores

RESAMPLES = 1000
_PERCENTILES = (2.5, 97.5)


class Interval(NamedTuple):
    """A 95% interval."""

    low: float
    high: float


class Difference(NamedTuple):
    """The second F1 less the first, its 95% interval, and the two-sided p-value of there being none."""

    difference: float
    low: float
    high: float
    p_value: float


def f1_interval(scores: Scores, seed: int = 0) -> Interval:
    low, high = np.percentile(_resampled_f1([scores], seed), _PERCENTILES)
    return Interval(float(low), float(high))


def paired_difference(first: Scores, second: Scores, seed: int = 0) -> Difference:
    """Compare two taggers' scores on the same sentences, drawing the same ones for both."""
    f1 = _resampled_f1([first, second], seed)
    differences = f1[:, 1] - f1[:, 0]
    low, high = np.percentile(differences, _PERCENTILES)
    rarer_side = int(min((differences <= 0).sum(), (differences >= 0).sum()))
    p_value = min(1.0, 2 * (rarer_side + 1) / (RESAMPLES + 1))
    return Difference(second.f1 - first.f1, float(low), float(high), p_value)


def _resampled_f1(scores: list[Scores], seed: int) -> NDArray[np.float64]:
    """F1 as [resample, tagger]. Sentences with equal counts are interchangeable, so one multinomial draws them."""
    rows, repeats = np.unique(np.hstack([each.by_sentence for each in scores]), axis=0, return_counts=True)
    if not len(rows):
        return np.zeros((RESAMPLES, len(scores)))
    draws = np.random.default_rng(seed).multinomial(repeats.sum(), repeats / repeats.sum(), RESAMPLES)
    correct, predicted, gold = np.moveaxis((draws @ rows).reshape(RESAMPLES, len(scores), 3), 2, 0)
    return 2 * correct / np.maximum(predicted + gold, 1)
