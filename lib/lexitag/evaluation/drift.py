"""Measures how new text differs from a model's training data: in unknown words, entity rate and confidence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.data.splits import hold_out
from lexitag.data.text.labels import OUTSIDE, Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.tagger.model import Model
from lexitag.tagger.profile import Measures, Profile, word_hashes

_HELD_OUT_SHARE = 0.15
_MOST_SENTENCES = 1000
_COMMON_SENTENCES = 5
"""A word is common if so many different sentences have it."""


class Drift(NamedTuple):
    """The measures of some documents, beside those of a model's training data."""

    documents: int
    tokens: int
    found: Measures
    expected: Measures
    """From the training data. Each is None where the model does not record it."""


def profiled(model: Model, train: Dataset, dev: Dataset | None = None, before_refit: Model | None = None) -> Model:
    """Return the model with a profile of its training data, against which `drift` can measure later text.

    The mean confidence is measured on `dev`, by `before_refit` if the model itself was trained on `dev` too.
    """
    if len(train.sentences) < 2 or model.column_count:
        return model
    rest, held_out = hold_out(train, _HELD_OUT_SHARE)
    entities = sum(len(model.entities_of(labels)) for labels in train.labels)
    spans = (before_refit or model).spans(dev.sentences[:_MOST_SENTENCES]) if dev and dev.sentences else []
    measures = Measures(
        _unknown_share(held_out.sentences, _common_words(rest)),
        round(1000 * entities / train.token_count, 2),
        _mean(confidence for found in spans for _, confidence in found),
    )
    return replace(model, profile=Profile(_common_words(train), measures), loaded_version="")


def drift(model: Model, texts: Sequence[str]) -> Drift | None:
    """Return the measures of these documents beside the training data's, or None if they hold no token.

    The model's corrections are left aside, as they were for the training data.
    """
    sentences = [
        Sentence(tokens, document=number)
        for number, text in enumerate(texts)
        for tokens in model.tokeniser.split(model.tokeniser.plain(text).text)
    ]
    if not sentences:
        return None
    confidences = [confidence for found in model.uncorrected().spans(sentences) for _, confidence in found]
    tokens, profile = sum(map(len, sentences)), model.profile
    unknown = _unknown_share(sentences, profile.words) if profile else None
    found = Measures(unknown, round(1000 * len(confidences) / tokens, 2), _mean(confidences))
    return Drift(len(texts), tokens, found, profile.measures if profile else Measures(None, None, None))


def _common_words(data: Dataset) -> NDArray[np.uint32]:
    """Return the hashes of the words that a model may give away: common ones, outside entities and without digits."""
    counts: Counter[str] = Counter()
    for tokens, labels in {tuple(each.tokens): each.labels for each in data.sentences}.items():
        pairs = zip(tokens, labels, strict=True)
        counts.update({token.lower() for token, label in pairs if label == OUTSIDE or data.scheme is Scheme.PLAIN})
    common = (word for word, count in counts.items() if count >= _COMMON_SENTENCES)
    return np.unique(word_hashes(word for word in common if not any(map(str.isdigit, word))))


def _unknown_share(sentences: Iterable[Sentence], known: NDArray[np.uint32]) -> float:
    hashes = word_hashes(token for sentence in sentences for token in sentence.tokens)
    return round(1 - float(np.isin(hashes, known).mean()), 4)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(fmean(listed), 4) if listed else None
