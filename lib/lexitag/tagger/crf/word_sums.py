"""Sums of weights over a token's attributes, where the part that depends on a word alone is added up once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.compiled import kernel
from lexitag.lexicon.hashing import Ids, Keys
from lexitag.tagger.crf.lanes import LANES, store
from lexitag.tagger.crf.lattice import Floats, add_rows
from lexitag.tagger.features.joining import Numbers, values_of
from lexitag.tagger.features.table import Encoder

_NO_KEYS = np.zeros((0, 0), np.uint64)


class SplitSlots(NamedTuple):
    """An encoder's slots, split into those that read its `word_index` and those that read its `token_index`."""

    offsets: Numbers
    """The distances from a token at which a template reads one word."""
    word_slots: Numbers
    """[slot, 2]: the place among the word's values, and the base. They are in the order of `offsets`."""
    word_bounds: Numbers
    """Where each offset's slots start, and where the last one's end."""
    steps: Numbers
    """The other slots, as in `Slots`, over a table of the token index's values alone."""
    bases: Numbers

    @classmethod
    def of(cls, encoder: Encoder) -> "SplitSlots":
        slots, word_width = encoder.layout.slots(), int(encoder.word_index.groups[-1, 1])
        rows, places = np.divmod(slots.steps, encoder.width)
        own, others = np.flatnonzero(places < word_width), places >= word_width
        own = own[np.argsort(rows[own], kind="stable")]
        offsets, firsts = np.unique(rows[own], return_index=True)
        steps = rows * (encoder.width - word_width) + places - word_width
        word_slots = np.column_stack([places[own], slots.bases[own]])
        return cls(offsets, word_slots, np.append(firsts, len(own)), steps[others], slots.bases[others])


def word_sums(encoder: Encoder, slots: SplitSlots, keys: Keys | None, rows: Ids, weights: NDArray[Any]) -> Floats:
    """Return each word's summed weights at each offset, as [word, offset, width]. `keys=None` is a sentence's edge."""
    keys, edge = (_NO_KEYS, 0) if keys is None else (keys, -1)
    return _word_sums(tuple(encoder.word_index), keys, edge, slots.word_slots, slots.word_bounds, rows, weights)


@kernel
def _word_sums(
    index: Any, keys: Keys, edge: int, slots: Numbers, bounds: Numbers, rows: Ids, weights: NDArray[Any]
) -> Floats:
    words, width = np.empty(len(keys) if edge else 1, np.int32), weights.shape[1]
    for word in range(len(words)):
        words[word] = word
    values, found = values_of(index, keys, keys, words, words, edge), np.empty(len(slots), np.int64)
    sums = np.empty((len(words), len(bounds) - 1, width), np.float32)
    for word in range(len(words)):
        for slot in range(len(slots)):
            found[slot] = rows[slots[slot, 1] + values[word, slots[slot, 0]]]
        for offset in range(len(bounds) - 1):
            for block in range(0, width, LANES):
                summed = add_rows(weights, found, bounds[offset], bounds[offset + 1], block)
                store(sums, (word * sums.shape[1] + offset) * width + block, summed)
    return sums
