"""Tells whether a sentence shares its text with others, however either side was split into sentences and tokens."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import regex

from lexitag.data.text.normalise import normalise

_WINDOW = 12
"""A sentence of fewer letters overlaps only one that is the same."""
_LEAST_SHARED = 25
"""Two sentences that only meet at their ends, or of which the other is the shorter, must share so many letters."""
_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{M}\p{N}]")


class Overlap:
    """An index of sentences, each given as its tokens. Case, spaces and punctuation are ignored.

    Two sentences overlap if one starts inside the other, and they agree from there until either ends.
    """

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        self._whole: set[str] = set()
        self._by_start: dict[str, list[str]] = defaultdict(list)
        self._by_token: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for tokens in sentences:
            letters = "".join(map(_letters, tokens))
            if letters in self._whole:
                continue
            self._whole.add(letters)
            self._by_start[letters[:_WINDOW]].append(letters)
            for start in _token_starts(tokens):
                self._by_token[letters[start : start + _WINDOW]].append((letters, start))

    def __contains__(self, tokens: Sequence[str]) -> bool:
        if not self._whole:
            return False
        own = "".join(map(_letters, tokens))
        if own in self._whole:
            return True
        if len(own) < _WINDOW:
            return False
        for other, start in self._by_token.get(own[:_WINDOW], ()):
            if other.startswith(own, start) or _runs_on(other[start:], own):
                return True
        return any(
            _runs_on(own[start:], other) or _runs_on(other, own[start:])
            for start in _token_starts(tokens)
            for other in self._by_start.get(own[start : start + _WINDOW], ())
        )


def _runs_on(shorter: str, longer: str) -> bool:
    return len(shorter) >= _LEAST_SHARED and longer.startswith(shorter)


@lru_cache(1 << 18)
def _letters(token: str) -> str:
    return _NOT_A_LETTER.sub("", normalise(token)).casefold()


def _token_starts(tokens: Sequence[str]) -> Iterator[int]:
    """Where each token that has any letters starts among the sentence's letters."""
    start = 0
    for token in tokens:
        if letters := _letters(token):
            yield start
            start += len(letters)
