"""Columns for tokens that are only pieces of words: the word of ICU's dictionaries that each is a piece of."""

from collections.abc import Sequence
from itertools import accumulate

from lexitag.data.text.sentence import Sentence
from lexitag.data.text.units import dictionary_cuts

DICTIONARY_COLUMNS = ("word_place", "word", "word_end", "word_before", "word_after")
"""`word_place` is B, M, E or S with the word's number of pieces, up to 4. `word_end` is its last piece."""
_EDGE = "_"
_PLACES = ((), ("S1",), ("B2", "E2"), ("B3", "M3", "E3"))


def dictionary_values(sentences: Sequence[Sentence]) -> list[list[str]]:
    """Return each of `DICTIONARY_COLUMNS`, with a value for every token of the sentences."""
    places, words, ends, before, after = columns = [list[str]() for _ in DICTIONARY_COLUMNS]
    for sentence in sentences:
        tokens = sentence.tokens
        cuts = dictionary_cuts("".join(tokens))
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
