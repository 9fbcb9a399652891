"""All that tagging keeps of a new word, worked out in one compiled call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import Keys
from lexitag.lexicon.vectors import write_vectors
from lexitag.lexicon.words import CHARACTERS, LOWER, forms_of, learn_characters, split_forms
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.word_sums import SplitSlots, write_word_sums
from lexitag.tagger.features.columns import write_word_keys
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.features.word_cache import Arrays
from lexitag.tagger.network.scorer import Network, write_word_inputs

_WORDS_A_CALL = 128
"""Their keys stay in the CPU's cache while each template group passes over them."""
_NO_VECTORS = np.zeros((0, 0), np.int8)


class WordRows:
    """Writes three rows for a word: the keys that templates join, its summed weights, and its input to the network."""

    def __init__(
        self, encoder: Encoder, rows: NDArray[np.int32], weights: NDArray[Any], network: Network | None
    ) -> None:
        slots, lexicon, self._columns = SplitSlots.of(encoder), encoder.columns.lexicon, encoder.columns
        sums = tuple(encoder.word_index), slots.word_slots, slots.word_bounds, rows, weights
        has_vectors = network and lexicon and lexicon.vectors is not None
        vectors = (lexicon.vectors, lexicon.ngrams) if lexicon and has_vectors else (_NO_VECTORS, _NO_VECTORS)
        self._tables = (
            self._columns.word_tables,
            encoder.joined_places,
            sums,
            network and (*vectors, network.word_tables),
        )
        edge_sums = np.empty((1, len(slots.offsets), weights.shape[1]), np.float32)
        write_word_sums(sums, np.zeros((1, 0), np.uint64), 0, edge_sums)
        inputs = np.zeros(network.width if network else 0, np.float32)
        self.edge: Arrays = np.zeros(len(encoder.joined_places), np.uint64), edge_sums[0], inputs
        """The rows of the word beyond a sentence's ends."""

    def __call__(self, words: Sequence[str], arrays: Arrays, first: int) -> None:
        """Write the rows of normalised words into the three arrays, from the row `first` on."""
        for start in range(0, len(words), _WORDS_A_CALL):
            own = words[start : start + _WORDS_A_CALL]
            given: tuple[Any, ...] = forms_of(own), *self._columns.uncompiled_columns(own), *arrays, first + start
            while not _write_rows(*self._tables, CHARACTERS, *given):
                learn_characters(own)


@kernel
def _write_rows(
    columns: Any,
    joined_places: NDArray[np.int64],
    crf: Any,
    network: Any,
    characters: NDArray[np.uint32],
    codes: NDArray[np.uint32],
    keys: Keys,
    pretrained: Floats,
    joined_keys: Keys,
    sums: Floats,
    inputs: Floats,
    first: int,
) -> bool:
    """Return False, having written nothing, if `characters` lacks one of the words' characters."""
    count = len(keys)
    starts, shapes, initials, all_met = split_forms(codes, count, characters)
    if not all_met:
        return False
    ids = write_word_keys(columns, codes, starts, shapes, initials, keys)
    for word in range(count):
        for place in range(len(joined_places)):
            joined_keys[first + word, place] = keys[word, joined_places[place]]
    write_word_sums(crf, keys, np.int64(-1), sums[first:])
    if network is not None:
        vectors, ngrams, tables = network
        dense = np.empty((count, len(tables[-1])), np.float32)
        if len(ngrams):
            write_vectors(codes, starts[LOWER * count :], ids, vectors, ngrams, dense)
        for word in range(len(pretrained)):
            for place in range(pretrained.shape[1]):
                dense[word, ngrams.shape[1] + place] = pretrained[word, place]
        write_word_inputs(tables, codes, starts, keys, dense, inputs[first:])
    return True
