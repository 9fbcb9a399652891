"""Forecasts the gain in F1 from doubling the labelled data, using a short learning curve of quick linear models."""

import math
from typing import NamedTuple

import numpy as np

from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import folds_of
from lexitag.evaluation.intervals import paired_difference
from lexitag.evaluation.scores import Scores, score
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import EncodedDataset, fit
from lexitag.tagger.features.pool import Pool

FEWEST_SENTENCES = 20
_EPOCHS = 4
_CURVE_DOUBT = 0.3
"""The standard deviation, as a share of the gain, that allows for the curve not being a power law."""
_USUAL_SHARES = (0.02, 0.3)
"""The least and most of the error, 1 - F1, that twice the labels usually remove, as docs/accuracy.md measures."""
_DEVIATIONS = 1.645


class Forecast(NamedTuple):
    """A gain in F1, from 0 to 1, and the range in which the real one is likely to fall."""

    gain: float
    low: float
    high: float


class QuickCurve(NamedTuple):
    quarters: list[Scores]
    """Dev scores from each of two quarters of the training set."""
    whole: Scores
    predicted: list[list[str]]
    """The labels that the model of the whole training set predicts on dev."""


def quick_curve(train: Dataset, dev: Dataset, pool: Pool, seed: int = 0) -> QuickCurve:
    """Train on two quarters of the data and on all of it. The quarters are contiguous stretches, since random
    sentences would touch every document and flatter a small set."""
    encoder, states, examples = EncodedDataset.of(train, pool)
    table, slots, folds = encoder.encode(dev.sentences), encoder.layout.slots(), folds_of(train, 4)
    predicted = []
    for chosen in (folds == 0, folds == 2, folds >= 0):
        crf = fit("crf", examples.subset(np.flatnonzero(chosen)), slots, states, CrfSettings(epochs=_EPOCHS), seed)
        predicted.append(table.by_sentence(states.written[crf.decode(table, slots)]))
    *quarters, whole = (score(dev.labels, labels, dev.scheme) for labels in predicted)
    return QuickCurve(quarters, whole, predicted[-1])


def forecast(curve: QuickCurve, f1: float) -> Forecast:
    """Forecast the gain for a model with this F1 on the same dev set. 1 - F1 is assumed to follow a power law."""
    before, now = 1 - float(np.mean([each.f1 for each in curve.quarters])), 1 - curve.whole.f1
    gain = (1 - f1) * (1 - math.sqrt(now / before)) if now < before else 0.0
    # The noise in a difference of two models on this dev set. It blurs both the slope and the next step.
    differences = [paired_difference(each, curve.whole) for each in curve.quarters]
    noise = float(np.mean([each.high - each.low for each in differences])) / (2 * 1.96)
    reach = _DEVIATIONS * math.hypot(noise / 2, noise / math.sqrt(2), _CURVE_DOUBT * gain)
    least, most = (share * (1 - f1) for share in _USUAL_SHARES)
    if 2 * _DEVIATIONS * noise > most - least:  # this dev set says less than other corpora do
        return Forecast(min(max(gain, least), most), least, most)
    return Forecast(gain, max(gain - reach, 0.0), min(gain + reach, 1 - f1))
