"""Finds the likely mistakes in model-labelled sentences, by cross-validation, before they are taught."""

import logging
from dataclasses import replace

import numpy as np

from lexitag.data.splits import joined
from lexitag.data.text.sentence import Dataset
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool

log = logging.getLogger(__name__)

_FOLDS, _EPOCHS = 4, 3
_LEAST_LOG_ODDS = 3.0
"""By how much, for each token, a model that has not seen the sentence must prefer its own labels to the given ones."""
_FEWEST_SENTENCES = 500


def with_doubts(model_labelled: Dataset, checked: Dataset, pool: Pool, seed: int) -> Dataset:
    """The same sentences, in which a token may also have the label that a quick CRF is sure of.

    The CRF learns from the checked sentences and from the other folds. Tokens that are already in doubt stay so, and
    a teacher's probabilities, which hold its own doubts, are left as they are.
    """
    count = len(sentences := list(model_labelled.sentences))
    if count < _FEWEST_SENTENCES or any(each.has_probabilities for each in sentences):
        return model_labelled
    folds, doubted = np.arange(count) % _FOLDS, 0
    for fold in range(_FOLDS):
        rest, held_out = model_labelled.subset(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold).tolist()
        tagger = train_tagger("crf", joined(checked, rest), pool, CrfSettings(epochs=_EPOCHS), seed)
        for number, found in zip(held_out, tagger.disagreements([sentences[each] for each in held_out]), strict=True):
            sentence = sentences[number]
            possible = {
                position: dict.fromkeys((sentence.labels[position], found.labels[position]), 1.0)
                for start, end, log_odds in found.stretches()
                if log_odds / (end - start + 1) > _LEAST_LOG_ODDS
                and not any(
                    sentence.allows(n, found.labels[n]) and found.labels[n] != sentence.labels[n]
                    for n in range(start, end)
                )
                for position in range(start, end)
            }
            doubted += len(possible)
            sentences[number] = replace(sentence, possible={**possible, **(sentence.possible or {})} or None)
    log.info("a quick model doubts %s of the model-labelled tokens, which may take its label instead", f"{doubted:,}")
    return replace(model_labelled, sentences=sentences)
