"""Columns that need nothing but the word: affixes, n-grams, shapes and digits."""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import ABSENT, SEED, ZERO, Keys, key_between, mixed
from lexitag.lexicon.words import LOWER, UNACCENTED

LONGEST_AFFIX = 8
NGRAMS = {"ngrams3": 3, "ngrams": 4, "ngrams5": 5}
"""The n of each n-gram column. Such a column holds a word's lower-case n-grams after its first letter."""
MOST_NGRAMS = 10
LONGEST_NUMBER = 5
"""A word's shape, such as `Xx-dddd`, collapses each run of one character class, but keeps up to this many digits."""
_LONG_WORD = 5
_MARKS = {"digit_hyphen": "-", "digit_slash": "/", "digit_dot": ".", "digit_percent": "%", "digit_comma": ","}
NUMBERS = ("capital", "long", "length", "digits", "two_digits", "four_digits", *_MARKS)
_AFFIXES = [f"{side}{length}" for side in ("prefix", "suffix") for length in range(1, LONGEST_AFFIX + 1)]

SPELLING_COLUMNS = dict.fromkeys(("lower", "0", "unaccented", "from_capital", "shape", *NUMBERS, *_AFFIXES), 1)
"""The width of each spelling column, in the order of `write_spelling`. `from_capital` is the word in lower case from
its first capital on: the name inside Xhosa's `uMandela` or Irish's `hÉireann`."""
SPELLING_COLUMNS |= dict.fromkeys(NGRAMS, MOST_NGRAMS)

_MARK_CODES, _NGRAM_LENGTHS, _NUMBER_COUNT = tuple(map(ord, _MARKS.values())), tuple(NGRAMS.values()), len(NUMBERS)
_UPPER, _DIGIT = ord("X"), ord("d")


@kernel
def write_spelling(
    codes: NDArray[np.uint32], starts: NDArray[np.int64], shapes: NDArray[np.uint32], keys: Keys, first: Any
) -> None:
    """Write the keys of `SPELLING_COLUMNS` into each word's row, from position `first` on. The arrays are `Words`'."""
    count = len(keys)
    for word in range(count):
        start, end = starts[word], starts[word + 1] - 1
        low, high = starts[LOWER * count + word], starts[LOWER * count + word + 1] - 1
        bare, capital = UNACCENTED * count + word, 0
        for at in range(end - 1, start - 1, -1):
            capital = at - start if shapes[at] == _UPPER else capital
        keys[word, first], keys[word, first + 1] = key_between(codes, low, high), key_between(codes, start, end)
        keys[word, first + 2] = key_between(codes, starts[bare], starts[bare + 1] - 1)
        keys[word, first + 3] = key_between(codes, low + capital, high) if capital else keys[word, first]
        _write_shape(shapes, start, end, keys, word, first + 4)
        place, prefix = first + 5 + _NUMBER_COUNT, SEED
        for length in range(1, LONGEST_AFFIX + 1):
            fits = length <= high - low
            keys[word, place] = prefix = mixed(prefix, codes[low + length - 1]) if fits else SEED
            keys[word, place + LONGEST_AFFIX] = key_between(codes, high - length, high) if fits else SEED
            place += 1
        place += LONGEST_AFFIX
        for length in _NGRAM_LENGTHS:
            for at in range(low + 1, low + 1 + MOST_NGRAMS):
                keys[word, place] = key_between(codes, at, at + length) if at + length <= high else np.uint64(ABSENT)
                place += 1


@register_jitable
def _write_shape(shapes: Any, start: int, end: int, keys: Any, word: int, place: int) -> None:
    """Write the key of a word's shape, and then the keys of the `NUMBERS` columns."""
    length, shape, run, digits = end - start, SEED, 0, 0
    for at in range(start, end):
        run = run + 1 if at > start and shapes[at] == shapes[at - 1] else 1
        digits += shapes[at] == _DIGIT
        if run <= (LONGEST_NUMBER if shapes[at] == _DIGIT else 1):
            shape = mixed(shape, shapes[at])
    keys[word, place] = shape
    keys[word, place + 1], keys[word, place + 2] = ZERO + (shapes[start] == _UPPER), ZERO + (length > _LONG_WORD)
    keys[word, place + 3], keys[word, place + 4] = ZERO + min(length, 15), ZERO + (digits == length)
    keys[word, place + 5], keys[word, place + 6] = ZERO + (digits == length == 2), ZERO + (digits == length == 4)
    for mark in range(len(_MARK_CODES)):
        keys[word, place + 7 + mark] = ZERO
        for at in range(start, end if digits else start):
            if shapes[at] == _MARK_CODES[mark]:
                keys[word, place + 7 + mark] = ZERO + 1
