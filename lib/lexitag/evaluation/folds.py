"""Parts of a data set: folds for cross-validation, and seeded samples."""

import numpy as np
from numpy.typing import NDArray

from lexitag.text.sentence import Dataset

_STRETCHES = 4


def folds_of(sentence_count: int, fold_count: int) -> NDArray[np.int64]:
    """Each sentence's fold. A fold is a few long stretches, so that one document's names seldom stand in two."""
    stretches = min(sentence_count, _STRETCHES * fold_count)
    return np.arange(sentence_count) * stretches // sentence_count % fold_count


def sample_of(data: Dataset, tokens: float, seed: int) -> NDArray[np.int64]:
    """The positions of random sentences that just reach this many tokens. A larger sample holds a smaller one."""
    order = np.random.default_rng(seed).permutation(len(data.sentences))
    totals = np.cumsum([len(data.sentences[place]) for place in order])
    return np.sort(order[: np.searchsorted(totals, tokens) + 1])
