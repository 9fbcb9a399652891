"""Distinct words as code points, in each form that a column reads."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import Spelt, line_starts, lines_of

AS_IT_IS, LOWER, TITLE, UNACCENTED = range(4)
_ACCENTS = re.compile("[\u0300-\u036f]")
CHARACTERS = np.zeros((0x110000, 2), np.uint32)
"""Caches the result of `_describe_character` for each code point seen so far."""


class Words(NamedTuple):
    """Normalised words. Form f of word i is string `f * len(strings) + i` of `Spelt(codes, starts)`."""

    strings: Sequence[str]
    codes: NDArray[np.uint32]
    starts: NDArray[np.int64]
    shapes: NDArray[np.uint32]
    """For each character of the first form: X and x for cased letters, a for other letters and their marks, d for
    digits. Anything else is itself."""
    initials: NDArray[np.int64]
    """What each word starts with: a small letter (0), a capital (1), a digit (3) or something else (2)."""

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Words":
        codes = forms_of(strings)
        while not (parts := split_forms(codes, len(strings), CHARACTERS))[-1]:
            learn_characters(strings)
        return cls(strings, codes, *parts[:-1])

    def form(self, form: int) -> Spelt:
        count = len(self.strings)
        return Spelt(self.codes, self.starts[form * count : (form + 1) * count + 1])


def forms_of(strings: Sequence[str]) -> NDArray[np.uint32]:
    """Return the code points of the strings in all four forms, a string a line, as `Words.codes` holds them."""
    lines = lines_of(strings)
    lower = lines.lower()
    text = "".join((lines, lower, lines.title(), _ACCENTS.sub("", unicodedata.normalize("NFD", lower))))
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def learn_characters(strings: Sequence[str]) -> None:
    """Add the strings' characters to `CHARACTERS`."""
    for character in set(lines_of(strings)):
        CHARACTERS[ord(character)] = _describe_character(character)


def _describe_character(character: str) -> tuple[int, int]:
    """Return a character's shape, and 1 plus its code in `Words.initials`."""
    kind = unicodedata.category(character)
    caseless = kind[0] in "LM" or kind == "Cf"
    shape = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d"}.get(kind, "a" if caseless else character)
    return ord(shape), 1 + (character.isupper() if character.isalpha() else 2 + character.isdigit())


@kernel
def split_forms(
    codes: NDArray[np.uint32], count: int, characters: NDArray[np.uint32]
) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.int64], bool]:
    """The other arrays of `Words`, and whether `characters` knows all the words' characters."""
    starts, all_met = line_starts(codes), True
    shapes, initials = np.empty(starts[count], np.uint32), np.empty(count, np.int64)
    for at in range(len(shapes)):
        all_met &= characters[codes[at], 1] > 0
        shapes[at] = characters[codes[at], 0]
    for word in range(count):
        initials[word] = np.int64(characters[codes[starts[word]], 1]) - 1
    return starts, shapes, initials, all_met
