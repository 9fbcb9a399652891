"""Finds where a string stands in a text as whole words, for entities that are given without offsets."""

import re
import unicodedata

import regex

from lexitag.data.text.normalise import nfc

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d\xad]--[{_UNSPACED}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)(?<={_LETTER}){_LETTER}|\p{{M}}|(?<=\d)[.,]\d|(?<=\d[.,])\d")
_HANGUL = regex.compile(r"\p{Hangul}")
_LOOK_ALIKES = {mark: f"[{marks}]" for marks in ("'’‘ʼ", '"“”„', "-‐‑–") for mark in marks}


def find_mentions(text: str, words: str) -> list[tuple[int, int]]:
    """Return the start and end of every whole-word occurrence of `words` in `text`, in order.

    White space, the shape of quotation marks and hyphens, and Unicode composition may differ. Letter case may
    differ only if the text never has the words as they are written. In scripts without spaces, any character
    may start or end a word.

    >>> find_mentions("Kano, not Kanoa", "Kano")
    [(0, 4)]
    """
    if not words.strip():
        return []
    forms = dict.fromkeys([words, nfc(words), unicodedata.normalize("NFD", words)])
    pattern = "|".join(map(_pattern, forms))
    return _whole_words(text, re.compile(pattern)) or _whole_words(text, re.compile(pattern, re.IGNORECASE))


def is_word_edge(text: str, place: int) -> bool:
    """Whether a word may start or end at this offset."""
    return not _INSIDE_WORD.match(text, place)


def _pattern(words: str) -> str:
    return r"\s+".join("".join(_LOOK_ALIKES.get(each) or re.escape(each) for each in word) for word in words.split())


def _whole_words(text: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    mentions, position = [], 0
    while found := pattern.search(text, position):
        start, end = found.span()
        has_particle = _HANGUL.match(text, end)  # Korean writes these on to a name
        is_whole = is_word_edge(text, start) and (has_particle or is_word_edge(text, end))
        if is_whole:
            mentions.append((start, end))
        position = end if is_whole else start + 1
    return mentions
