"""Columns for tokens that are only pieces of words: the word of ICU's dictionaries that each is a piece of."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Sentence
from lexitag.data.text.units import dictionary_ends
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import Keys, key_between, keys_of, lines_of
from lexitag.tagger.features.tokens import sentence_bounds

DICTIONARY_COLUMNS = ("word_place", "word", "word_end", "word_before", "word_after")
"""`word_place` is B, M, E or S with the word's number of pieces, up to 4. `word_end` is its last piece."""
_EDGE = "_"
_PLACES = ((), ("S1",), ("B2", "E2"), ("B3", "M3", "E3"))


def dictionary_values(sentences: Sequence[Sentence]) -> list[list[str]]:
    """Return each of `DICTIONARY_COLUMNS` as text, with a value for every token of the sentences."""
    places, words, ends, before, after = columns = [list[str]() for _ in DICTIONARY_COLUMNS]
    for sentence in sentences:
        tokens = sentence.tokens
        cuts = set(dictionary_ends("".join(tokens)))
        lasts = [count for count, end in enumerate(accumulate(map(len, tokens)), 1) if end in cuts]
        parts = [tokens[first:last] for first, last in zip([0, *lasts], lasts, strict=False)]
        spelt = [_EDGE, *map("".join, parts), _EDGE]
        for number, part in enumerate(parts):
            count = len(part)
            places += _PLACES[count] if count < len(_PLACES) else ("B4", *["M4"] * (count - 2), "E4")
            words += [spelt[number + 1]] * count
            ends += [part[-1]] * count
            before += [spelt[number]] * count
            after += [spelt[number + 2]] * count
    return columns


def dictionary_keys(sentences: Sequence[Sentence]) -> Keys:
    """Return a row for each token with the keys of `dictionary_values`, without making their strings."""
    text = "\n".join(["".join(each.tokens) for each in sentences])
    codes, is_cut = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32), np.zeros(len(text) + 1, bool)
    is_cut[dictionary_ends(text)] = True
    lengths = np.fromiter(map(len, chain.from_iterable([each.tokens for each in sentences])), np.int64)
    return _word_keys(codes, is_cut, lengths, sentence_bounds(sentences), _constant_keys())


@cache
def _constant_keys() -> Keys:
    """The key of a sentence's edge, and those of B, M and E for each number of pieces from one to four."""
    return keys_of(lines_of([_EDGE, "S1", "S1", "S1", *(f"{place}{count}" for count in (2, 3, 4) for place in "BME")]))


@kernel
def _word_keys(
    codes: NDArray[np.uint32],
    is_cut: NDArray[np.bool_],
    lengths: NDArray[np.int64],
    bounds: NDArray[np.int64],
    constants: Keys,
) -> Keys:
    """One character parts the sentences in `codes`. A word ends with the first token that a cut follows."""
    keys, end = np.empty((len(lengths), 5), np.uint64), -1
    for sentence in range(len(bounds) - 1):
        end += 1
        first, previous, start, before = bounds[sentence], bounds[sentence], end, constants[0]
        for token in range(bounds[sentence], bounds[sentence + 1]):
            end += lengths[token]
            if is_cut[end] or token == bounds[sentence + 1] - 1:
                word, last = key_between(codes, start, end), key_between(codes, end - lengths[token], end)
                for piece in range(first, token + 1):
                    place = 2 if piece == token else int(piece > first)
                    keys[piece, 0] = constants[1 + 3 * min(token - first, 3) + place]
                    keys[piece, 1], keys[piece, 2], keys[piece, 3], keys[piece, 4] = word, last, before, constants[0]
                for piece in range(previous, first):
                    keys[piece, 4] = word
                previous, first, start, before = first, token + 1, end, word
    return keys
