"""The sentences most worth labelling next: uncertain for their length, and unlike each other."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, repeat
from typing import NamedTuple, TypeVar

import numpy as np

from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import Scheme, convert
from lexitag.data.text.nesting import outer_and_inner
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.model import Model

Item = TypeVar("Item")

_BATCH = 20_000
_KEPT_PER_PICK = 30
_OVERHEAD_TOKENS = 5
"""The fixed cost of reading a sentence, in tokens. Without it, one-word headings would be picked first."""
_AFTER_A_PICK = 0.25
"""The factor by which a word's uncertainty is discounted, at most, once a sentence with that word is picked."""


class _Entry(NamedTuple):
    sentence: Sentence
    doubts: dict[str, float]

    def worth(self, discounts: dict[str, float]) -> float:
        doubt = sum(value * discounts.get(word, 1.0) for word, value in self.doubts.items())
        return doubt / (len(self.sentence) + _OVERHEAD_TOKENS)


def suggestions(
    model: Model, sentences: Iterable[Sentence], count: int, skip: Iterable[str] = ()
) -> Iterator[Sentence]:
    """Yield up to `count` distinct sentences, best first, in bounded memory. `skip` holds `text_key`s to leave out."""
    known = set(skip)
    remaining = (each for each in sentences if not known or text_key(each.tokens) not in known)
    best: dict[tuple[str, ...], _Entry] = {}
    while batch := list(islice(remaining, _BATCH)):
        for sentence, own in zip(batch, token_doubts(model, batch), strict=True):
            doubts = np.sqrt(own).tolist()
            words = tuple(normalise(token).lower() for token in sentence.tokens)
            best.setdefault(words, _Entry(sentence, dict(sorted(zip(words, doubts, strict=True)))))
        best = dict(heapq.nlargest(_KEPT_PER_PICK * count, best.items(), key=lambda item: item[1].worth({})))
    return islice(_pick_diverse(list(best.values())), count)


def prelabelled(model: Model, sentences: Sequence[Sentence]) -> list[Sentence]:
    """Picked sentences with the model's labels. Each is tagged as a document of its own."""
    alone = [replace(each, document=number) for number, each in enumerate(sentences)]
    scheme = Scheme.PLAIN if model.scheme is Scheme.PLAIN else Scheme.IOB2
    found = (
        [convert(labels, scheme) for labels in model.written_labels(alone)]
        if model.corrections
        else model.predict(alone)
    )
    inner = [outer_and_inner(span for span, _ in own)[1] for own in model.spans(alone)] if model.inner else repeat(())
    return [replace(each, labels=labels, inner=own) for each, labels, own in zip(sentences, found, inner, strict=False)]


def token_doubts(model: Model, sentences: Sequence[Sentence]) -> list[list[float]]:
    """Return the probability that each token's label is wrong, without a calibration, which is for entities only."""
    if model.crf_tagger:
        model = replace(model, tagger=replace(model.crf_tagger, calibration=(1.0, 0.0)))
    return [(1 - np.minimum(each.confidences, 1)).tolist() for each in model.predict_scored(sentences)]


def _pick_diverse(entries: list[_Entry]) -> Iterator[Sentence]:
    discounts: dict[str, float] = defaultdict(lambda: 1.0)
    for entry in greedily(entries, lambda each: each.worth(discounts)):
        yield entry.sentence
        for word, doubt in entry.doubts.items():
            discounts[word] *= 1 - (1 - _AFTER_A_PICK) * min(1.0, 3 * doubt)


def greedily(items: Sequence[Item], worth: Callable[[Item], float]) -> Iterator[Item]:
    """Yield the item that is worth most at each moment. Worth may only fall, so it is worked out anew lazily."""
    queue = sorted((-worth(item), place) for place, item in enumerate(items))
    while queue:
        _, place = heapq.heappop(queue)
        now = -worth(items[place]), place
        if queue and now > queue[0]:
            heapq.heappush(queue, now)
        else:
            yield items[place]
