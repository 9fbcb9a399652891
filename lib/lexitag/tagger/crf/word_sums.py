"""Sums of weights over a token's attributes, where the part that depends on a word alone is added up once."""

from typing import Any, NamedTuple

import numpy as np

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, prefetch_row, store
from lexitag.lexicon.hashing import Keys
from lexitag.tagger.crf.lattice import Floats, add_rows
from lexitag.tagger.features.joining import Numbers, counted, values_of
from lexitag.tagger.features.table import Encoder


class SplitSlots(NamedTuple):
    """An encoder's slots, split into those that read its `word_index` and those that read its `token_index`."""

    offsets: Numbers
    """The distances from a token at which a template reads one word."""
    word_slots: Numbers
    """For each slot that reads one word: its place among the word's values, and its base. In the order of `offsets`."""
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


@kernel
def write_word_sums(tables: Any, keys: Keys, edge: Any, sums: Floats) -> None:
    """Fill `sums[word, offset]` with the summed weights of each row of `keys`. The row `edge` is a sentence's edge.

    `tables` are an encoder's `word_index`, `word_slots` and `word_bounds`, each attribute's row, and those rows.
    """
    (index, slots, bounds, rows, weights), words = tables, counted(len(keys))
    values, found = values_of(index, keys, keys, words, words, edge), np.empty((len(keys), len(slots)), np.int64)
    width, flat = weights.shape[1], found.reshape(-1)
    for word in range(len(keys)):
        for slot in range(len(slots)):
            found[word, slot] = rows[np.uint64(slots[slot, 1] + values[word, np.uint64(slots[slot, 0])])]
    for word in range(len(keys)):
        first = word * len(slots)
        for row in flat[first + len(slots) : first + 2 * len(slots)]:  # those of the next word
            prefetch_row(weights, row)
        for offset in range(len(bounds) - 1):
            for block in range(0, width, LANES):
                summed = add_rows(weights, flat, first + bounds[offset], first + bounds[offset + 1], block)
                store(sums, (word * sums.shape[1] + offset) * width + block, summed)
