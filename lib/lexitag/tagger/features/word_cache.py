"""Keeps what depends on a word alone, so that tagging works it out once."""

import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import not_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.normalise import normalise
from lexitag.lexicon.hashing import Ids

Arrays = Sequence[NDArray[Any]]
EDGE = 0
"""The number of the word beyond a sentence's ends."""
MOST_BYTES = 48_000_000
_ENTRY_BYTES = 200
"""The approximate memory that one entry of the dictionary takes."""
_LETTER_BYTES = 4


class WordCache:
    """Caches a row of each of a few arrays for every recently seen token. When it is full, it is emptied.

    It is safe under threads: a row is written before its number is published, and is never written again.
    """

    def __init__(self, rows_of: Callable[[list[str]], Arrays], edge: Arrays) -> None:
        """`rows_of` gives arrays with a row for each normalised word, and `edge` is their rows for `EDGE`."""
        self._rows_of, self._edge, self._lock = rows_of, edge, threading.Lock()
        self._word_bytes = _ENTRY_BYTES + sum(row.nbytes for row in edge)
        self._store: tuple[dict[str, int], Arrays] = {}, [row[None] for row in edge]
        self._free_bytes = 0

    def __call__(self, tokens: Sequence[str]) -> tuple[Ids, Arrays]:
        """Return each token's row number and the cached arrays, after adding the tokens that are new."""
        known, arrays = self._store
        numbers = list(map(known.get, tokens))
        if not all(numbers):
            with self._lock:
                missing = compress(tokens, map(not_, numbers)) if known is self._store[0] else tokens
                known, arrays = self._add_words(missing, tokens)
            numbers = list(map(known.get, tokens))
        return np.array(numbers, np.int32), arrays

    def _add_words(self, missing: Iterable[str], tokens: Sequence[str]) -> tuple[dict[str, int], Arrays]:
        known, arrays = self._store
        new = [token for token in dict.fromkeys(missing) if token not in known]
        self._free_bytes -= self._bytes(new)
        if self._free_bytes < 0 or len(known) + len(new) >= len(arrays[0]):
            new = list(dict.fromkeys(tokens))
            size = 1 + max(len(new), MOST_BYTES // self._word_bytes)
            known, arrays = {}, [np.empty((size, *row.shape), row.dtype) for row in self._edge]
            for array, row in zip(arrays, self._edge, strict=True):
                array[EDGE] = row
            self._free_bytes = MOST_BYTES - self._bytes(new)
        first = 1 + len(known)
        for array, rows in zip(arrays, self._rows_of(list(map(normalise, new))), strict=True):
            array[first : first + len(new)] = rows
        known.update(zip(new, range(first, first + len(new)), strict=True))
        self._store = known, arrays
        return known, arrays

    def _bytes(self, words: list[str]) -> int:
        return len(words) * self._word_bytes + _LETTER_BYTES * sum(map(len, words))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self._rows_of, self._edge)
