"""Trains a small, calibrated CRF on labelled sentences."""

from dataclasses import replace
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from lexitag.data.text.labels import units_of
from lexitag.data.text.names import personal_type
from lexitag.data.text.sentence import Dataset
from lexitag.tagger.crf.decoding import Crf, Examples
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger, log_odds, quantised_crf
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.table import Encoder, Slots, group_of
from lexitag.tagger.kinds import KINDS, imported, tagger_class
from lexitag.tagger.model import Model

LEAST_WEIGHT = 0.02
"""An attribute with no weight as large as this is left out of the model."""
USUAL_CALIBRATION = (0.3, -0.35)
"""The slope and intercept that suit the compiled engine on most data: the default, and a prior for a small dev set."""
_CALIBRATION_PRIOR = 10.0


class EncodedDataset(NamedTuple):
    """A training set, encoded once for any number of trainings."""

    encoder: Encoder
    states: States
    examples: Examples

    @classmethod
    def of(cls, data: Dataset, pool: Pool) -> Self:
        used = pool.columns.only({cell.column for template in pool.templates for cell in template.cells})
        encoder, table = Encoder.fit(used, pool.templates, data.sentences, pool.min_count)
        states = States.of(data)
        return cls(encoder, states, Examples.of(table, data.sentences, states))

    def encode(self, data: Dataset) -> Examples:
        return Examples.of(self.encoder.encode(data.sentences), data.sentences, self.states)


def fit(kind: str, examples: Examples, slots: Slots, states: States, settings: CrfSettings, seed: int) -> Crf:
    """Train a model on a feature table, with the `fit` function that `KINDS` names for this kind."""
    return cast(Crf, imported(KINDS[kind].fit)(examples, slots, states, settings, seed))


def train_tagger(
    kind: str, data: Dataset, pool: Pool, settings: CrfSettings, seed: int = 0, dev: Dataset | None = None
) -> CrfTagger:
    """Train the linear model, without a network. `dev` only calibrates confidences: it changes no weight or label."""
    encoder, states, examples = EncodedDataset.of(data, pool)
    crf = fit(kind, examples, encoder.layout.slots(), states, settings, seed)
    tagger = new_tagger(kind, data, settings, *compacted(encoder, crf))
    return calibrated(tagger, dev) if dev else tagger


def new_tagger(kind: str, data: Dataset, settings: CrfSettings, encoder: Encoder, crf: Crf) -> CrfTagger:
    """The linear tagger of a compact CRF that was trained on that data, with typical confidences."""
    calibration = USUAL_CALIBRATION if kind == "crf" and settings.engine == "compiled" else (1.0, 0.0)
    people = (personal_type(data) or "") if crf.states.spans else None
    return cast(type[CrfTagger], tagger_class(kind))(encoder, crf, calibration, personal_type=people)


def compacted(encoder: Encoder, crf: Crf, least: float = LEAST_WEIGHT) -> tuple[Encoder, Crf]:
    """Quantise the weights to bytes. Drop attributes whose weights are tiny, and the values that only those use."""
    sizes = np.maximum(crf.weights.max(axis=1), -crf.weights.min(axis=1)) * crf.scale
    unit = max(float(sizes.max()), LEAST_WEIGHT) / 127
    heavy = sizes >= max(least, unit / 2)
    heavy[0] |= least > LEAST_WEIGHT  # the bias
    groups = list(map(group_of, encoder.templates))
    used = {group: np.zeros(len(keys) + 1, bool) for group, keys in encoder.vocabularies.items()}
    for group, rows in zip(groups, np.split(heavy[1:], np.cumsum(encoder.layout.sizes)[:-1]), strict=True):
        used[group] |= rows | rows[0]  # a value that is left out would get the weights of the unknown value, 0
        used[group][0] = True
    kept = np.concatenate([[True], *(used[group] for group in groups)])
    weights = np.rint(crf.weights[heavy, : len(crf.states) - 1] * (crf.scale / unit)).astype(np.int8)
    vocabularies = {group: keys[used[group][1:]] for group, keys in encoder.vocabularies.items()}
    compact = quantised_crf(crf.states, heavy[kept], weights, crf.transitions, unit)
    return replace(encoder, vocabularies=vocabularies), replace(compact, local=crf.local)


def expanded(crf: Crf) -> Crf:
    """Return a compact CRF with a row of weights for every attribute again, so that it can be `compacted` further."""
    return replace(crf, weights=crf.weights[crf.rows], rows=None)


def calibrated(tagger: CrfTagger, dev: Dataset) -> CrfTagger:
    """Calibrate confidences on `dev` by Platt scaling, regularised towards the tagger's current calibration."""
    if not dev.sentences:
        return tagger
    usual, raw = tagger.calibration, Model(replace(tagger, calibration=(1.0, 0.0)), dev.scheme)
    found, right = [], []
    for sentence, (labels, confidences) in zip(dev.sentences, raw.predict_scored(dev.sentences), strict=True):
        gold = set(units_of(sentence.labels, dev.scheme))
        for span in units_of(labels, dev.scheme):
            possible = all(sentence.allows(place, labels[place]) for place in range(span.start, span.end))
            if span in gold or not (sentence.is_partial and possible):
                found.append(confidences[span.start])
                right.append(span in gold)
    inputs = np.column_stack([log_odds(np.array(found)), np.ones(len(found))])

    def loss(line: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds, pull = inputs @ line, _CALIBRATION_PRIOR * (line - usual)
        value = np.logaddexp(0, odds).sum() - odds @ right + pull @ (line - usual) / 2
        return value, inputs.T @ (expit(odds) - right) + pull

    slope, intercept = minimize(loss, usual, jac=True, method="BFGS").x
    return replace(tagger, calibration=(max(round(float(slope), 4), 0.01), round(float(intercept), 4)))
