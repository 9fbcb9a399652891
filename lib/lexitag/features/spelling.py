"""Columns that need nothing but the tokens: affixes, shapes, digits and places in the sentence."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from lexitag.compiled import kernel
from lexitag.features.hashing import SEED, Keys, Spelt, key_between, whole_keys
from lexitag.features.tokens import Tokens
from lexitag.features.values import UNDEFINED, Values, of_lines, of_numbers

LONGEST_AFFIX = 8
_LONG_WORD = 5
_LONGEST_NUMBER = 5
_DIGIT_PATTERNS = {
    "digits": r"\d+",
    "two_digits": r"\d\d",
    "four_digits": r"\d{4}",
    "digit_hyphen": r"(?=.*-).*",
    "digit_slash": r"(?=.*/).*",
    "digit_dot": r"(?=.*\.).*",
    "digit_percent": r"(?=.*%).*",
    "digit_comma": r"(?=.*,).*",
}


def _shape_of(code: int) -> int:
    """X and x for cased letters, a for other letters and their marks, d for digits. Anything else is itself."""
    kind = unicodedata.category(chr(code))
    caseless = kind[0] in "LM" or kind == "Cf"
    return ord({"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d"}.get(kind, "a" if caseless else chr(code)))


class Spelling:
    """What several columns share, worked out once for a batch."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.tokens.letters.starts) - 1

    @cached_property
    def shapes(self) -> Spelt:
        """The shape of every letter."""
        codes, starts = self.tokens.letters
        table = np.bincount(codes).astype(np.uint32)
        table[table > 0] = list(map(_shape_of, np.flatnonzero(table).tolist()))
        return Spelt(table[codes], starts)

    @cached_property
    def with_digits(self) -> list[int]:
        codes, starts = self.shapes
        return np.unique(np.searchsorted(starts, np.flatnonzero(codes == ord("d")), "right") - 1).tolist()


def _affix(length: int, spelling: Spelling) -> Values:
    """The first letters, or with a negative length the last, in lower case."""

    def show() -> list[str]:
        words = spelling.tokens.lines.lower().split("\n")[:-1]
        return [
            UNDEFINED if len(word) < abs(length) else word[:length] if length > 0 else word[length:] for word in words
        ]

    return Values(_affix_keys(*spelling.tokens.lower_letters, length), show)


def _shape(spelling: Spelling) -> Values:
    """Runs of one kind count once, except short runs of digits: `Xx-dddd`."""
    codes = spelling.shapes.codes
    kept = np.ones(len(codes), bool)
    kept[1:] = codes[1:] != codes[:-1]
    digits = np.flatnonzero(codes == ord("d"))
    kept[digits] = True
    kept[digits[_LONGEST_NUMBER:]] = digits[_LONGEST_NUMBER:] - digits[:-_LONGEST_NUMBER] > _LONGEST_NUMBER
    return of_lines(codes[kept].tobytes().decode("utf-32-le"))


def _digits(pattern: re.Pattern[str], spelling: Spelling) -> Values:
    words = spelling.tokens.words
    flags = np.zeros(len(words), bool)
    flags[[word for word in spelling.with_digits if pattern.fullmatch(words[word])]] = True
    return of_numbers(flags)


def _at_edge(last: bool, spelling: Spelling) -> Values:
    starts = spelling.tokens.starts
    flags = np.zeros(starts[-1], bool)
    flags[starts[1:] - 1 if last else starts[:-1]] = True
    return of_numbers(flags, per_token=True)


SPELLING_COLUMNS: dict[str, Callable[[Spelling], Values]] = {
    "0": lambda spelling: Values(whole_keys(*spelling.tokens.letters), lambda: spelling.tokens.words),
    "lower": lambda spelling: Values(
        whole_keys(*spelling.tokens.lower_letters), lambda: spelling.tokens.lines.lower().split("\n")[:-1]
    ),
    **{f"prefix{length}": partial(_affix, length) for length in range(1, LONGEST_AFFIX + 1)},
    **{f"suffix{length}": partial(_affix, -length) for length in range(1, LONGEST_AFFIX + 1)},
    "shape": _shape,
    "capital": lambda spelling: of_numbers(spelling.shapes.codes[spelling.shapes.starts[:-1]] == ord("X")),
    "long": lambda spelling: of_numbers(spelling.lengths > _LONG_WORD),
    "length": lambda spelling: of_numbers(np.minimum(spelling.lengths, 15)),
    **{name: partial(_digits, re.compile(pattern)) for name, pattern in _DIGIT_PATTERNS.items()},
    "first": partial(_at_edge, False),
    "last": partial(_at_edge, True),
}


@kernel
def _affix_keys(codes: NDArray[np.uint32], starts: NDArray[np.int64], length: int) -> Keys:
    keys = np.full(len(starts) - 1, SEED)
    for word in range(len(keys)):
        start, end = starts[word], starts[word + 1] - 1
        if end - start >= abs(length):
            first = start if length > 0 else end + length
            keys[word] = key_between(codes, first, first + abs(length))
    return keys
