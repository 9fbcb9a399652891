"""Measures how new text differs from what a model learned from: in unknown words, entity rate and confidence."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.data.splits import hold_out
from lexitag.data.text.documents import document_numbers
from lexitag.data.text.labels import OUTSIDE, Scheme
from lexitag.data.text.markup import MarkupChoice, markup_of
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.model import Model
from lexitag.tagger.profile import Measures, Profile, word_hashes

_HELD_OUT_SHARE = 0.15
_MOST_SENTENCES = 1000
_MOST_DRIFT_SENTENCES = 10_000
_COMMON_SENTENCES = 5
"""A word is common if so many different sentences have it."""
_CORPUS_WORDS = 10_000
_COMMON_COUNT = 20
"""A corpus's common words are at most `_CORPUS_WORDS`, each with at least this count."""
FEWEST_TOKENS = 1000
_FEWEST_PARTS = 10
"""Less text than this is not judged. A part is a document, or `_PART_SENTENCES` of a long one."""
_PART_SENTENCES = 20
_DEVIATIONS = 3.5
"""A difference of this many standard errors is beyond chance, even over a year of nights and three measures."""
_LEAST_RATIOS = Measures(1.3, 1.6, 1.3)
"""In much text any difference is beyond chance. So it must also be this large, as a ratio of odds or of rates."""
_LEAST_SHARE = 0.05
"""A share must also differ by this much, since near 0 or 1 its odds change greatly when it hardly does."""


class Drift(NamedTuple):
    """The measures of some documents, beside those of the text that the model learned from."""

    documents: int
    tokens: int
    found: Measures
    expected: Measures
    """Each is None where the model does not record it."""
    baseline: str | None = None
    """What `expected` is of: the `corpus`, or the `labels` for a model that has none."""
    drifted: list[str] | None = None
    """The measures that differ markedly and beyond chance. None if there is too little text, or no corpus, to tell."""


def profiled(model: Model, train: Dataset, dev: Dataset | None = None, before_refit: Model | None = None) -> Model:
    """Return the model with a profile of its training data, against which `drift` can measure later text.

    The mean confidence is measured on `dev`, by `before_refit` if the model itself was trained on `dev` too. Each
    sentence is tagged alone, since later documents may be that short, and a document's context raises the confidence.
    """
    if len(train.sentences) < 2 or model.column_count:
        return model
    rest, held_out = hold_out(train, _HELD_OUT_SHARE)
    entities = sum(len(model.entities_of(labels)) for labels in train.labels)
    unseen = dev.sentences[:_MOST_SENTENCES] if dev else []
    alone = [replace(sentence, document=number) for number, sentence in enumerate(unseen)]
    spans = (before_refit or model).spans(alone) if alone else []
    measures = Measures(
        _unknown_share(held_out.sentences, _common_words(rest)),
        round(1000 * entities / train.token_count, 2),
        _mean(confidence for found in spans for _, confidence in found),
    )
    return replace(model, profile=Profile(_common_words(train), measures), loaded_version="")


def profiled_on_corpus(model: Model, sample: Sequence[Sequence[str]], lexicon: Lexicon) -> Model:
    """Return the model with a profile of its corpus, of which `sample` holds some random sentences."""
    if model.column_count or sum(map(len, sample)) < FEWEST_TOKENS:
        return model
    common = compress(lexicon.words[:_CORPUS_WORDS], lexicon.counts >= _COMMON_COUNT)
    words = np.unique(word_hashes(word for word in common if not any(map(str.isdigit, word))))
    sentences = [Sentence(tokens, document=number) for number, tokens in enumerate(sample)]
    measures, errors, _ = _measured(model, sentences, words)
    if None in errors:  # it finds no entity there
        return model
    if held_out := model.profile and model.profile.measures.mean_confidence:
        # The model may have learned from this very sample, and is then surer of it than of any new text.
        measures = measures._replace(mean_confidence=min(held_out, measures.mean_confidence or held_out))
    return replace(model, profile=Profile(words, measures, errors), loaded_version="")


def drift(model: Model, texts: Sequence[str], markup: MarkupChoice = None) -> Drift | None:
    """Return the measures of these documents beside the model's own, or None if they hold no token.

    The model's corrections are left aside, as they were for its profile.
    """
    sentences = [
        Sentence(tokens, document=number)
        for number, text in enumerate(texts)
        for tokens in model.tokeniser.split(model.tokeniser.plain(text, markup_of(text, markup)).text)
    ]
    if not sentences:
        return None
    sentences = sentences[:: math.ceil(len(sentences) / _MOST_DRIFT_SENTENCES)]
    tokens = sum(map(len, sentences))
    profile = model.profile
    found, errors, parts = _measured(model, sentences, profile and profile.words)
    if not profile:
        return Drift(len(texts), tokens, found, Measures(None, None, None))
    if not profile.errors or tokens < FEWEST_TOKENS or parts < _FEWEST_PARTS:
        return Drift(len(texts), tokens, found, profile.measures, "corpus" if profile.errors else "labels")
    rows = zip(Measures._fields, found, errors, profile.measures, profile.errors, _LEAST_RATIOS, strict=True)
    drifted = [name for name, *values in rows if None not in values and _has_drifted(name, *values)]
    return Drift(len(texts), tokens, found, profile.measures, "corpus", drifted)


def _has_drifted(name: str, found: float, error: float, expected: float, own_error: float, least_ratio: float) -> bool:
    """Fewer unknown words, or a higher confidence, are no cause for alarm."""
    if name == "entities_per_thousand_tokens":
        is_marked = max(found, expected) > least_ratio * min(found, expected)
    else:
        higher, lower = (found, expected) if name == "unknown_words" else (expected, found)
        is_marked = higher * (1 - lower) > least_ratio * lower * (1 - higher) and higher - lower > _LEAST_SHARE
    return is_marked and abs(found - expected) > _DEVIATIONS * math.hypot(error, own_error)


def _measured(
    model: Model, sentences: Sequence[Sentence], known: NDArray[np.uint32] | None
) -> tuple[Measures, Measures, int]:
    """Return the measures, their standard errors, and the number of parts, each of which is one observation."""
    documents = document_numbers(sentences)
    lengths = np.array(list(map(len, sentences)))
    starts = (np.arange(len(documents)) - np.searchsorted(documents, documents)) % _PART_SENTENCES == 0
    parts = np.cumsum(starts) - 1
    spans = model.uncorrected().outer_layer.spans(sentences)
    tokens = np.bincount(parts, lengths)
    entities = np.bincount(parts, list(map(len, spans)))
    confidences = np.bincount(parts, [sum(confidence for _, confidence in found) for found in spans])
    unknown: tuple[float | None, float | None] = None, None
    if known is not None:
        hashes = word_hashes(token for sentence in sentences for token in sentence.tokens)
        unknown = _ratio(np.bincount(parts.repeat(lengths), ~np.isin(hashes, known)), tokens)
    values, errors = zip(unknown, _ratio(1000 * entities, tokens), _ratio(confidences, entities), strict=True)
    return Measures(*values), Measures(*errors), len(tokens)


def _ratio(counts: NDArray[Any], sizes: NDArray[Any]) -> tuple[float | None, float | None]:
    """The ratio of two totals over the parts, and its standard error."""
    if not (total := sizes.sum()):
        return None, None
    ratio = counts.sum() / total
    error = math.sqrt(np.square(counts - ratio * sizes).sum() * len(sizes) / max(len(sizes) - 1, 1)) / total
    return round(float(ratio), 4), round(float(error), 5)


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
