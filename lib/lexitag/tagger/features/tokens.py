"""A batch of sentences as arrays, so that strings are handled once for each distinct word."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.normalise import all_normalised
from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import Ids, key_between, slot_count, slot_of


def distinct(strings: Iterable[str]) -> tuple[list[str], Ids]:
    """The distinct strings, normalised, and each string's position among them."""
    strings = list(strings)
    codes = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.uint32)
    firsts, positions = _find_distinct(codes, np.fromiter(map(len, strings), np.int64, len(strings)))
    return all_normalised(strings[first] for first in firsts.tolist()), positions


class Tokens:
    """Token t is `words[types[t]]`; sentence s holds tokens `starts[s]` up to `starts[s + 1]`."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.words, self.types = distinct(chain.from_iterable([sentence.tokens for sentence in sentences]))
        self.starts = sentence_bounds(sentences)


def sentence_bounds(sentences: Sequence[Sentence]) -> NDArray[np.int64]:
    """Where each sentence starts among all their tokens, and where the last one ends."""
    return np.array([0, *accumulate([len(sentence.tokens) for sentence in sentences])], np.int64)


@kernel
def _find_distinct(codes: NDArray[np.uint32], lengths: NDArray[np.int64]) -> tuple[Ids, Ids]:
    """Return the first position of each distinct string, and each string's index among the distinct ones."""
    slots, keys = np.full(slot_count(len(lengths)), -1, np.int32), np.empty(len(lengths), np.uint64)
    firsts, positions = np.empty(len(lengths), np.int32), np.empty(len(lengths), np.int32)
    start = count = 0
    for string, length in enumerate(lengths):
        key = key_between(codes, start, start + length)
        slot = slot_of(slots, keys, key)
        if slots[slot] < 0:
            slots[slot], keys[count], firsts[count] = count, key, string
            count += 1
        positions[string] = slots[slot]
        start += length
    return firsts[:count], positions
