"""Parts of a data set: folds for cross-validation, and seeded samples."""

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.documents import FEWEST_DOCUMENTS, document_numbers
from lexitag.data.text.sentence import Dataset

_STRETCHES = 4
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


def sample_of(data: Dataset, tokens: float, seed: int) -> NDArray[np.int64]:
    """Return the positions of random sentences that just reach this many tokens. Samples of one seed are nested."""
    order = np.random.default_rng(seed).permutation(len(data.sentences))
    totals = np.cumsum([len(data.sentences[place]) for place in order])
    return np.sort(order[: np.searchsorted(totals, tokens) + 1])
