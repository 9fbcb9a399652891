"""Splits a paragraph that has a script without spaces into tokens, and says where its sentences may end."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from lexitag.data.text.conventions import OPENER_CHARACTERS, Conventions
from lexitag.data.text.units import CUTTERS, RUN
from lexitag.data.text.words import BREAK

_NO_FULL_STOP = re.compile("[ก-๎ກ-ໍ]")
"""Thai, and often Lao, end a sentence with a space alone, and put spaces between clauses and inside names too."""
_SHORTEST, _LONG, _LONGEST = 60, 450, 700
"""Characters of a sentence. Past the first a usual opening ends it, past the second a space between long phrases does,
and past the third any space."""
_LONG_PHRASE = 25


class Segmenter(Protocol):
    def starts(self, pieces: Sequence[str]) -> Sequence[bool]:
        """Whether a word starts at each of a text's clusters and other tokens."""
        ...


class UnspacedSplitter:
    def __init__(self, conventions: Conventions, segmenter: Segmenter | None) -> None:
        self._cut, self._openers = CUTTERS[conventions.units], frozenset(conventions.openers)
        self._segmenter = segmenter

    def tokens(self, text: str, words: Mapping[str, Sequence[str]]) -> list[str]:
        """Return the tokens, with a `BREAK` wherever a sentence may end. `words` splits what is in other scripts."""
        phrases = text.split()
        pieces = [self.pieces(phrase, words) for phrase in phrases]
        if self._segmenter:
            starts = iter(self._segmenter.starts([piece for own in pieces for piece in own if piece]))
            pieces = [_joined(phrase, own, starts) for phrase, own in zip(phrases, pieces, strict=True)]
        tokens, length = list[str](), 0
        for before, phrase, own in zip(["", *phrases], phrases, pieces, strict=False):
            if length >= _SHORTEST and self._ends_sentence(before, phrase, length):
                tokens.append(BREAK)
                length = 0
            tokens += own
            length = 0 if BREAK in own else length + len(phrase) + 1
        return tokens

    def pieces(self, phrase: str, words: Mapping[str, Sequence[str]]) -> list[str]:
        """Cut a stretch without white space into its units, before any segmenter."""
        pieces: list[str] = []
        for number, part in enumerate(RUN.split(phrase)):
            if number % 2:
                pieces += self._cut(part)
            elif part:
                if part[0] == "." and pieces and "ก" <= pieces[-1][-1] <= "๎":  # in Thai it ends an abbreviation
                    pieces.append(".")
                    part = part[1:]
                pieces += words[part] if part else ()
        return pieces

    def _ends_sentence(self, before: str, phrase: str, length: int) -> bool:
        if not (_NO_FULL_STOP.match(before[-1]) and _NO_FULL_STOP.match(phrase)):
            return False
        is_between_clauses = length >= _LONG and min(len(before), len(phrase)) >= _LONG_PHRASE
        return is_between_clauses or length >= _LONGEST or phrase[:OPENER_CHARACTERS] in self._openers


def _joined(phrase: str, pieces: list[str], starts: Iterator[bool]) -> list[str]:
    """Join one phrase's pieces into words. None runs over a possible end of a sentence, or an invisible character."""
    words, end = list[str](), 0
    for piece in pieces:
        start = phrase.index(piece, end)
        if piece and not next(starts) and start == end and words and words[-1]:
            words[-1] += piece
        else:
            words.append(piece)
        end = start + len(piece)
    return words
