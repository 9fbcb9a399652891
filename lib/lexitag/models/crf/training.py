"""From labelled sentences to a small, calibrated CRF."""

import logging
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from lexitag.features.pool import Pool
from lexitag.features.table import Encoder, Slots, group_of
from lexitag.models.crf.chain import Chain, Examples
from lexitag.models.crf.engines import check_size, train_chain
from lexitag.models.crf.settings import CrfSettings
from lexitag.models.crf.states import States
from lexitag.models.crf.tagger import CrfTagger, compact_chain, log_odds
from lexitag.models.linear import MaxentTagger, SvmTagger, train_local
from lexitag.text.labels import units_of
from lexitag.text.sentence import Dataset

log = logging.getLogger(__name__)

_LEAST_WEIGHT = 0.02
"""An attribute with no weight as large as this is left out of the model."""
_USUAL_CALIBRATION = (0.3, -0.35)
"""What the compiled engine's margins call for on most data. It stands in for a dev set, and steadies a small one."""
_CALIBRATION_PRIOR = 10.0


class Prepared(NamedTuple):
    """A training set, encoded once for any number of trainings."""

    encoder: Encoder
    states: States
    examples: Examples

    @classmethod
    def of(cls, data: Dataset, pool: Pool) -> Self:
        used = pool.columns.only({cell.column for template in pool.templates for cell in template.cells})
        encoder, table = Encoder.fit(used, pool.templates, data.sentences, pool.min_count)
        states = States.of(data)
        return cls(encoder, states, Examples.of(table, states.numbers(data.labels)))

    def encode(self, data: Dataset) -> Examples:
        return Examples.of(self.encoder.encode(data.sentences), self.states.numbers(data.labels))


def fit(kind: str, examples: Examples, slots: Slots, states: States, settings: CrfSettings, seed: int) -> Chain:
    if kind == "crf":
        return train_chain(examples, slots, states, settings, seed)
    check_size(slots.attribute_count * len(states))
    return train_local(kind, examples, slots, states, seed)


def train_tagger(
    kind: str, data: Dataset, pool: Pool, settings: CrfSettings, seed: int = 0, dev: Dataset | None = None
) -> CrfTagger:
    """`dev` only calibrates the confidences: it changes no weight and no label."""
    encoder, states, examples = Prepared.of(data, pool)
    slots = encoder.layout.slots()
    log.debug("training %d templates, %s weights", len(pool.templates), f"{slots.attribute_count * len(states):,}")
    maker = {"crf": CrfTagger, "maxent": MaxentTagger, "svm": SvmTagger}[kind]
    tagger = maker(*compacted(encoder, fit(kind, examples, slots, states, settings, seed)))
    usual = _USUAL_CALIBRATION if kind == "crf" and settings.engine == "compiled" else (1.0, 0.0)
    return replace(tagger, calibration=_calibration(tagger, dev, usual) if dev and dev.sentences else usual)


def compacted(encoder: Encoder, chain: Chain) -> tuple[Encoder, Chain]:
    """Weights as bytes, without the attributes that weigh next to nothing or the values that only those use."""
    sizes = np.maximum(chain.weights.max(axis=1), -chain.weights.min(axis=1)) * chain.scale
    unit = max(float(sizes.max()), _LEAST_WEIGHT) / 127
    heavy = sizes >= max(_LEAST_WEIGHT, unit / 2)
    groups = list(map(group_of, encoder.templates))
    used = {group: np.zeros(len(keys) + 1, bool) for group, keys in encoder.vocabularies.items()}
    for group, rows in zip(groups, np.split(heavy[1:], np.cumsum(encoder.layout.sizes)[:-1]), strict=True):
        used[group] |= rows | rows[0]  # a value that is left out would get the weights of the unknown value, 0
        used[group][0] = True
    kept = np.concatenate([[True], *(used[group] for group in groups)])
    weights = np.rint(chain.weights[heavy, : len(chain.states) - 1] * (chain.scale / unit)).astype(np.int8)
    vocabularies = {group: keys[used[group][1:]] for group, keys in encoder.vocabularies.items()}
    compact = compact_chain(chain.states, heavy[kept], weights, chain.transitions, unit)
    return replace(encoder, vocabularies=vocabularies), replace(compact, local=chain.local)


def _calibration(tagger: CrfTagger, dev: Dataset, usual: tuple[float, float]) -> tuple[float, float]:
    """Platt's scaling: logistic regression of an entity's being right on its log-odds, by Newton's method."""
    found, right = [], []
    for sentence, (labels, confidences) in zip(dev.sentences, tagger.predict_scored(dev.sentences), strict=True):
        gold = set(units_of(sentence.labels, dev.scheme))
        for span in units_of(labels, dev.scheme):
            found.append(confidences[span.start])
            right.append(span in gold)
    inputs = np.column_stack([log_odds(np.array(found)), np.ones(len(found))])
    line = np.array(usual)
    curvature = inputs.T @ inputs / 4 + _CALIBRATION_PRIOR * np.eye(2)  # an upper bound, so no step overshoots
    for _ in range(300):
        errors = 1 / (1 + np.exp(-inputs @ line)) - np.array(right, float)
        line -= np.linalg.solve(curvature, inputs.T @ errors + _CALIBRATION_PRIOR * (line - usual))
    return max(round(float(line[0]), 4), 0.01), round(float(line[1]), 4)
