"""Keeps what depends on a word alone, so that tagging works it out once."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.normalise import all_normalised
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import SEED, Ids, Keys, mixed, slot_count, slot_of

Arrays = Sequence[NDArray[Any]]
EDGE = 0
"""The number of the word beyond a sentence's ends."""
MOST_BYTES = 48_000_000
_ENTRY_BYTES = 24
"""What a word takes in the hash table."""
_LINE_FEED = ord("\n")


class WordCache:
    """Caches a row of each of a few arrays for every recently seen token. When it is full, it is emptied.

    It is safe under threads: a row is written before its number is given out, and is never written again.
    """

    def __init__(self, write_rows: Callable[[list[str], Arrays, int], None], edge: Arrays) -> None:
        """`write_rows` writes normalised words' rows from a given row on, and `edge` is the rows of `EDGE`."""
        self._write_rows, self._edge, self._lock = write_rows, edge, threading.Lock()
        self._capacity = MOST_BYTES // (_ENTRY_BYTES + sum(row.nbytes for row in edge))
        self._store: tuple[Ids, Keys, Arrays, int] | None = None

    def __call__(self, tokens: Sequence[str]) -> tuple[Ids, Arrays]:
        """Return each token's row number and the cached arrays, after adding the tokens that are new."""
        if (text := "\n".join(tokens)).count("\n") >= len(tokens):
            text = "\n".join(all_normalised(tokens))
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        numbers, firsts = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.int32)
        with self._lock:
            store, self._store = self._store, None  # so that an interrupted call leaves no word without its rows
            slots, keys, arrays, count = store if store and store[3] <= self._capacity else self._empty(len(tokens))
            while (new := _number_tokens(codes, slots, keys, count, numbers, firsts)) < 0:
                slots, keys, arrays, count = self._empty(len(tokens))
            if new:
                self._write_rows(all_normalised([tokens[place] for place in firsts[:new].tolist()]), arrays, count)
            self._store = slots, keys, arrays, count + new
        return numbers, arrays

    def _empty(self, least: int) -> tuple[Ids, Keys, Arrays, int]:
        size = 1 + max(least, self._capacity)
        arrays = [np.empty((size, *row.shape), row.dtype) for row in self._edge]
        for array, row in zip(arrays, self._edge, strict=True):
            array[EDGE] = row
        return np.full(slot_count(size), -1, np.int32), np.empty(size, np.uint64), arrays, 1

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self._write_rows, self._edge)


@kernel
def _number_tokens(codes: NDArray[np.uint32], slots: Ids, keys: Keys, count: int, numbers: Ids, firsts: Ids) -> int:
    """Number the lines of `codes`, adding new ones to a table that holds `count`. `firsts` gets the new ones' places.

    Return how many are new, or -1 if they do not fit.
    """
    at = new = 0
    for token in range(len(numbers)):
        key = SEED
        while at < len(codes) and codes[at] != _LINE_FEED:
            key, at = mixed(key, codes[at]), at + 1
        slot, at = slot_of(slots, keys, key), at + 1
        if slots[slot] < 0:
            if count + new == len(keys):
                return -1
            slots[slot], keys[count + new], firsts[new] = count + new, key, token
            new += 1
        numbers[token] = slots[slot]
    return new
