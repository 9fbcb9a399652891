"""Estimates a model's F1 on new text from its own labelled sentences, scoring none that it was trained or fitted on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from lexitag.data.formats.rounds import ROUND
from lexitag.data.splits import DEV_SHARE, Splits, joined
from lexitag.data.text.labels import Span, units_of
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import folds_of, local_repetition, passages_of
from lexitag.evaluation.intervals import Interval, prediction_interval
from lexitag.evaluation.predicting import counts_all_layers, entity_pairs
from lexitag.evaluation.scores import Scores, score_layers, score_spans
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from lexitag.training.fitting import MANY_STATES, given_weights
from lexitag.training.inputs import Inputs, fit_model
from lexitag.training.settings import Training
from lexitag.training.weighting import fitted_weights

log = logging.getLogger(__name__)

Pair = tuple[list[Span], list[Span]]
Pairs = list[Pair]

_DEV_FOLDS, _TRAIN_FOLDS = 5, 4
_ENOUGH_ENTITIES, _ENOUGH_SENTENCES, _MOST_TOKENS = 300, 200, 50_000
"""With fewer held-out entities or sentences than this, a training set of up to this many tokens is cross-validated."""
_SHORTFALL, _LEAK = 0.1, 1.2
"""The share of the mistakes that the rest of the labels may mend, and the share of F1 that a unit of
`local_repetition` may be worth. Both were fitted on samples of eight training files."""


class Estimate(NamedTuple):
    splits: Splits
    """The sets, with a dev set held out if there was none."""
    data: Dataset
    """The sentences that were scored: dev's and then, if it `is_cross_validated`, train's."""
    pairs: Pairs
    """Each one's gold and found spans."""
    scores: Scores

    @property
    def is_cross_validated(self) -> bool:
        return len(self.data.sentences) > len(self.splits.dev.sentences)

    @property
    def interval(self) -> Interval:
        return self.interval_of(self.scores)

    def interval_of(self, scores: Scores) -> Interval:
        """Where a score of these sentences is likely to fall on as many new ones.

        A cross-validated score is too low, since each fold's model lacks a quarter of the labels. It is too high if the
        sentences are a stretch of running text, since other text will not repeat its names.
        """
        low, high = prediction_interval(scores, passages_of(self.data))
        if not self.is_cross_validated:
            return Interval(low, high)
        leak = _LEAK * scores.f1 * local_repetition(self.splits.whole or self.data)
        return Interval(max(low - leak, 0.0), min(high + _SHORTFALL * (1 - scores.f1), 1.0))


def estimated(model: Model, splits: Splits, settings: Training) -> Estimate:
    """Score `model`, which was trained on `splits.train` and may have had its scorers' weights fitted on `splits.dev`.

    Each fifth of dev is tagged with weights from the other four. If dev was held out and is small, the rest of the
    training set is tagged too, each quarter by a model that was trained without it.
    """
    has_seen_dev = not splits.dev.sentences
    splits = splits.holding_out(DEV_SHARE) if has_seen_dev else splits
    train, dev, is_few = splits.train, splits.dev, _has_few_labels(model, splits)
    scored = model.outer_layer if is_few or has_seen_dev else model
    pairs = (
        entity_pairs(_trained_alike(scored, train, settings), dev) if has_seen_dev else _on_dev(scored, dev, settings)
    )
    if not is_few:
        return Estimate(splits, dev, pairs, (score_layers if counts_all_layers(scored, dev) else score_spans)(pairs))
    log.info("there are few labels, so the score is cross-validated")
    # Suggested sentences are harder than most, so they only ever teach.
    folds = np.where([each.source.name == ROUND for each in train.sentences], -1, folds_of(train, _TRAIN_FOLDS))
    found: dict[int, Pair] = {}
    for fold in np.unique(folds[folds >= 0]):
        rest = joined(train.subset(np.flatnonzero(folds != fold)), dev)
        found |= _pairs_of(_trained_alike(scored, rest, settings), train, folds == fold)
    pairs += [found[number] for number in sorted(found)]
    return Estimate(splits, joined(dev, train.subset(sorted(found))), pairs, score_spans(pairs))


def _has_few_labels(model: Model, splits: Splits) -> bool:
    if not model.crf_tagger or not splits.whole or splits.model_labelled.sentences or splits.measure != "F1":
        return False
    entities = sum(len(units_of(labels, splits.dev.scheme)) for labels in splits.dev.labels)
    is_small = entities < _ENOUGH_ENTITIES or len(splits.dev.sentences) < _ENOUGH_SENTENCES
    return is_small and splits.whole.token_count <= _MOST_TOKENS and len(model.tagger.tags) <= MANY_STATES


def _on_dev(model: Model, dev: Dataset, settings: Training) -> Pairs:
    tagger = model.crf_tagger
    given, is_checked = given_weights(settings, len(model.tagger.tags)), all(s.source.checked for s in dev.sentences)
    if not tagger or None not in given or len(dev.sentences) < _DEV_FOLDS or not is_checked:
        return entity_pairs(model, dev)
    folds, found = folds_of(dev, _DEV_FOLDS), dict[int, Pair]()
    with threadpool_limits(1):
        for fold in range(_DEV_FOLDS):
            weights = fitted_weights(tagger, dev.subset(np.flatnonzero(folds != fold)), *given)
            found |= _pairs_of(replace(model, tagger=tagger.with_weights(weights)), dev, folds == fold)
    return [found[number] for number in range(len(folds))]


def _pairs_of(model: Model, data: Dataset, chosen: NDArray[np.bool_]) -> dict[int, Pair]:
    numbers = np.flatnonzero(chosen).tolist()
    return dict(zip(numbers, entity_pairs(model, data.subset(numbers)), strict=True))


def _trained_alike(model: Model, train: Dataset, settings: Training) -> Model:
    """The model with a tagger of the same templates and weights that has learned from other sentences."""
    tagger = model.crf_tagger
    assert tagger
    own = settings.features.model_copy(update={"template": None, "lists": {}, "patterns": {}})
    pool = Pool.of(train, None, own)
    pool = Pool(replace(tagger.columns, frequent=pool.columns.frequent), tagger.encoder.templates, pool.min_count)
    with _quietly():
        return replace(model, tagger=fit_model(Inputs(settings, Splits(train), pool=pool, fitted=model)).tagger)


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep the folds' trainings out of the log."""
    logger = logging.getLogger("lexitag")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
