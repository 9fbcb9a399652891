"""Columns that need nothing but the tokens: affixes, shapes, digits and places in the sentence."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from lexitag.compiled import kernel
from lexitag.features.hashing import SEED, Keys, Spelt, key_between, lines_of, spelt, whole_keys
from lexitag.features.tokens import Tokens
from lexitag.features.values import UNDEFINED, Values, of_lines, of_numbers

LONGEST_AFFIX = 8
_LONG_WORD = 5
_REPEATS = re.compile(r"(.)\1+")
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


class _Shapes(dict[int, str]):
    """X and x for cased letters, a for other letters and their marks, d for digits. Anything else is itself."""

    def __missing__(self, code: int) -> str:
        kind = unicodedata.category(chr(code))
        caseless = kind[0] in "LM" or kind == "Cf"
        shape = self[code] = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d"}.get(kind, "a" if caseless else chr(code))
        return shape


_SHAPES = _Shapes()


class Spelling:
    """What several columns share, worked out once for a batch."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.lines = lines_of(tokens.words)

    @cached_property
    def letters(self) -> Spelt:
        return spelt(self.lines)

    @cached_property
    def lower_letters(self) -> Spelt:
        return spelt(self.lines.lower())

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.letters.starts) - 1

    @cached_property
    def long_shapes(self) -> list[str]:
        return self.lines.translate(_SHAPES).split("\n")[:-1]

    @cached_property
    def with_digits(self) -> list[int]:
        return [word for word, shape in enumerate(self.long_shapes) if "d" in shape]


def _affix(length: int, spelling: Spelling) -> Values:
    """The first letters, or with a negative length the last, in lower case."""

    def show() -> list[str]:
        words = spelling.lines.lower().split("\n")[:-1]
        return [
            UNDEFINED if len(word) < abs(length) else word[:length] if length > 0 else word[length:] for word in words
        ]

    return Values(_affix_keys(*spelling.lower_letters, length), show)


def _shape(spelling: Spelling) -> Values:
    """Runs of one kind count once, except short runs of digits: `Xx-dddd`."""
    short = {
        shape: _REPEATS.sub(lambda run: run[0][: 5 if run[1] == "d" else 1], shape)
        for shape in set(spelling.long_shapes)
    }
    return of_lines(lines_of(list(map(short.__getitem__, spelling.long_shapes))))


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
    "0": lambda spelling: Values(whole_keys(*spelling.letters), lambda: spelling.tokens.words),
    "lower": lambda spelling: Values(
        whole_keys(*spelling.lower_letters), lambda: spelling.lines.lower().split("\n")[:-1]
    ),
    **{f"prefix{length}": partial(_affix, length) for length in range(1, LONGEST_AFFIX + 1)},
    **{f"suffix{length}": partial(_affix, -length) for length in range(1, LONGEST_AFFIX + 1)},
    "shape": _shape,
    "capital": lambda spelling: of_numbers(np.array([shape[0] == "X" for shape in spelling.long_shapes])),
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
