"""The sentences most worth labelling next: uncertain for their length, and unlike each other."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import Scheme, convert
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.model import Model

_BATCH = 20_000
_KEPT_PER_PICK = 30
_OVERHEAD_TOKENS = 5
"""What reading a sentence costs besides its tokens. Without it, one-word headings would win."""
_AFTER_A_PICK = 0.25
"""What a word's doubt is still worth once a picked sentence has settled it."""


class _Entry(NamedTuple):
    sentence: Sentence
    doubts: dict[str, float]

    def worth(self, discounts: dict[str, float]) -> float:
        doubt = sum(value * discounts.get(word, 1.0) for word, value in self.doubts.items())
        return doubt / (len(self.sentence) + _OVERHEAD_TOKENS)


def suggestions(
    model: Model, sentences: Iterable[Sentence], count: int, skip: Iterable[str] = ()
) -> Iterator[Sentence]:
    """Up to `count` distinct ones whose `text_key` is not in `skip`, the best first. Memory does not grow with them."""
    known = set(skip)
    remaining = (each for each in sentences if not known or text_key(each.tokens) not in known)
    best: dict[tuple[str, ...], _Entry] = {}
    while batch := list(islice(remaining, _BATCH)):
        for sentence, doubts in zip(batch, _token_doubts(model, batch), strict=True):
            words = tuple(normalise(token).lower() for token in sentence.tokens)
            best.setdefault(words, _Entry(sentence, dict(sorted(zip(words, doubts, strict=True)))))
        best = dict(heapq.nlargest(_KEPT_PER_PICK * count, best.items(), key=lambda item: item[1].worth({})))
    return islice(_unlike_each_other(list(best.values())), count)


def prelabelled(model: Model, sentences: Sequence[Sentence]) -> list[Sentence]:
    """Picked sentences with the model's labels. Each is tagged as a document of its own."""
    alone = [replace(each, document=number) for number, each in enumerate(sentences)]
    scheme = Scheme.PLAIN if model.scheme is Scheme.PLAIN else Scheme.IOB2
    found = (
        [convert(labels, scheme) for labels in model.written_labels(alone)]
        if model.corrections
        else model.predict(alone)
    )
    return [replace(each, labels=labels) for each, labels in zip(sentences, found, strict=True)]


def _token_doubts(model: Model, sentences: Sequence[Sentence]) -> list[list[float]]:
    """From each token's own probability where the model has it, since calibration is for entities only."""
    if model.crf_tagger:
        model = replace(model, tagger=replace(model.crf_tagger, calibration=(1.0, 0.0)))
    return [np.sqrt(1 - np.minimum(each.confidences, 1)).tolist() for each in model.predict_scored(sentences)]


def _unlike_each_other(entries: list[_Entry]) -> Iterator[Sentence]:
    """Lazy greedy choice: a sentence's worth only falls as others are picked."""
    discounts: dict[str, float] = defaultdict(lambda: 1.0)
    queue = sorted((-entry.worth({}), place) for place, entry in enumerate(entries))
    while queue:
        _, place = heapq.heappop(queue)
        now = -entries[place].worth(discounts), place
        if queue and now > queue[0]:
            heapq.heappush(queue, now)
            continue
        yield entries[place].sentence
        for word, doubt in entries[place].doubts.items():
            discounts[word] *= 1 - (1 - _AFTER_A_PICK) * min(1.0, 3 * doubt)
