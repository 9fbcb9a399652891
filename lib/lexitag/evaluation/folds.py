"""Parts of a data set: folds for cross-validation, and seeded samples."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.documents import FEWEST_DOCUMENTS, document_numbers
from lexitag.data.text.labels import units_of
from lexitag.data.text.sentence import Dataset

_STRETCHES = 4
_NEAR = 5
_PASSAGE_SENTENCES, _FEWEST_PASSAGES = 20, 20


def folds_of(data: Dataset, fold_count: int) -> NDArray[np.int64]:
    """Each sentence's fold. A fold is a few long stretches of whole documents or, without those, of sentences."""
    units = document_numbers(data.sentences)
    if units[-1] + 1 < max(FEWEST_DOCUMENTS, fold_count):
        units = np.arange(len(units))
    count = units[-1] + 1
    return units * min(count, _STRETCHES * fold_count) // count % fold_count


def passages_of(data: Dataset) -> NDArray[np.int64]:
    """Each sentence's passage: its document or, in a long one, a stretch of it. A passage repeats its names."""
    documents = document_numbers(data.sentences)
    length = int(np.clip(len(documents) // _FEWEST_PASSAGES, 1, _PASSAGE_SENTENCES))
    return np.cumsum((np.arange(len(documents)) - np.searchsorted(documents, documents)) % length == 0) - 1


def local_repetition(data: Dataset) -> float:
    """The share of entities whose words are an entity in a nearby sentence too, beyond what chance would give.

    It is 0 for shuffled sentences, and for marked documents, which folds keep apart.
    """
    if document_numbers(data.sentences)[-1] + 1 >= FEWEST_DOCUMENTS:
        return 0.0
    places = defaultdict[tuple[str, ...], set[int]](set)
    for number, sentence in enumerate(data.sentences):
        for start, end, _ in units_of(sentence.labels, data.scheme):
            places[tuple(sentence.tokens[start:end])].add(number)
    near = by_chance = 0.0
    for own in places.values():
        gaps = np.diff(sorted(own), prepend=-np.inf, append=np.inf)
        near += np.count_nonzero(np.minimum(gaps[:-1], gaps[1:]) <= _NEAR)
        by_chance += len(own) * (1 - max(1 - 2 * _NEAR / len(data.sentences), 0) ** (len(own) - 1))
    return max(near - by_chance, 0) / max(sum(map(len, places.values())) - by_chance, 1)


def sample_of(data: Dataset, tokens: float, seed: int) -> NDArray[np.int64]:
    """Return the positions of random sentences that just reach this many tokens. Samples of one seed are nested."""
    order = np.random.default_rng(seed).permutation(len(data.sentences))
    totals = np.cumsum([len(data.sentences[place]) for place in order])
    return np.sort(order[: np.searchsorted(totals, tokens) + 1])
