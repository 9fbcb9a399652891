"""Restores the usual letter case of sentences that come without capitals, in capitals or with each word capitalised."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
import regex

from lexitag.data.text.documents import CASE_SENTENCES
from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import COMMON, Lexicon
from lexitag.lexicon.words import Words
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.features.tokens import distinct
from lexitag.tagger.kinds import tagger_class
from lexitag.tagger.protocol import Tagger

LOWER, CAPITALS, CAPITALISED = ODD_CASES = "lower case", "capitals", "each word capitalised"
_FEWEST_WORDS = {LOWER: 2, CAPITALS: 3, CAPITALISED: 5}
"""A shorter sentence may well be written so, as a name or an acronym is."""
_LONG_LOWER_WORD = regex.compile(r" \p{Ll}[\p{Ll}\p{M}]{3}")
_MOST_SMALL_WORDS = 0.25
"""A headline may leave this share of its words in lower case, if they are as short as "of" and "the"."""
_SEPARATORS = frozenset(",;|/•·")
_WORDS_IN_A_NAME = 3
_NO_CAPITAL, _ALL_CAPITALS, _UNKNOWN = "x", "X", "?"


def odd_case(tokens: Sequence[str]) -> str | None:
    """Which of `ODD_CASES` a sentence is written in. None means usual text, or a script without letter case."""
    text = " ".join(tokens)
    case = LOWER if text.islower() else CAPITALS if text.isupper() else CAPITALISED
    if case == CAPITALISED and (_LONG_LOWER_WORD.search(text) or text == text.lower()):
        return None
    capitals, small = sum(token[:1].isupper() for token in tokens), sum(token[:1].islower() for token in tokens)
    if case == CAPITALISED and (small > _MOST_SMALL_WORDS * (small + capitals) or _is_list(tokens, capitals)):
        return None
    return case if (small if case == LOWER else capitals) >= _FEWEST_WORDS[case] else None


def _is_list(tokens: Sequence[str], capitals: int) -> bool:
    """Whether separators cut that many capitalised words into pieces as short as names, as in a team or a byline."""
    pieces = 1 + sum(token in _SEPARATORS for token in tokens)
    return pieces > 2 and capitals <= _WORDS_IN_A_NAME * pieces


def _has_no_later_capital(tokens: Sequence[str]) -> bool:
    """Whether only the first letter may be a capital. A lone letter, such as English `I`, does not count."""
    if len(next(filter(str.istitle, tokens[2:]), "")) > 1:  # the quick way out, which most sentences take
        return False
    return "".join([token for token in tokens if len(token) > 1])[1:].islower()


def word_hashes(words: Iterable[str]) -> Iterator[int]:
    return map(zlib.crc32, " ".join(words).encode(errors="surrogatepass").split())


@lru_cache(50_000)
def case_pattern(token: str) -> str:
    """For each part between hyphens: `X` if it is in capitals, `x` if it has none, or else the place of its first.

    Example:
        >>> [case_pattern(each) for each in ("left", "Lagos", "iPod", "EU-Rat", "Self-made")]
        ['x', '0', '1', 'X/0', '0']
    """
    parts = []
    for part in token.split("-"):
        places = [place for place, letter in enumerate(part) if letter.isupper()]
        parts.append(_ALL_CAPITALS if len(places) > 1 and part.isupper() else str(places[0]) if places else _NO_CAPITAL)
    while len(parts) > 1 and parts[-1] == _NO_CAPITAL:
        parts.pop()
    return "/".join(parts)


def in_pattern(token: str, pattern: str) -> str:
    """Write a lower-case token as a `case_pattern` says, as far as it has those parts and places."""
    parts = token.split("-")
    for number, (part, mark) in enumerate(zip(parts, pattern.split("/"), strict=False)):
        if mark == _ALL_CAPITALS:
            parts[number] = part.upper()
        elif mark != _NO_CAPITAL:
            place = int(mark)
            parts[number] = part[:place] + part[place : place + 1].title() + part[place + 1 :]
    return "-".join(parts)


def lowered(sentences: Sequence[Sentence], lexicon: Lexicon | None) -> tuple[list[Sentence], dict[str, str]]:
    """The sentences as a restorer reads them, and the raw text's commonest spelling of each word that it has.

    Tokens are in lower case, and one further column holds the `case_pattern` of that spelling.
    """
    rows = [[_lower(token) for token in sentence.tokens] for sentence in sentences]
    tokens, spellings = list(dict.fromkeys(token for row in rows for token in row)), {}
    if lexicon:
        words, places = distinct(tokens)
        ids = lexicon.look_up(Words.of(words))[places, COMMON].tolist()
        spellings = {token: lexicon.words[found] for token, found in zip(tokens, ids, strict=True) if found >= 0}
    patterns = {token: case_pattern(spellings[token]) if token in spellings else _UNKNOWN for token in tokens}
    return [Sentence(row, columns=[[patterns[token] for token in row]]) for row in rows], spellings


def _lower(token: str) -> str:
    return token.replace("İ", "i").lower()  # Python keeps the dot of the Turkish İ as a mark of its own


@dataclass(frozen=True)
class CaseRestorer:
    """A small CRF that labels each lower-case token with its `case_pattern`."""

    tagger: Tagger
    cases: tuple[str, ...]
    """Those of `ODD_CASES` that it restores. The model itself has learned any that its training text often has."""
    names: frozenset[int] = frozenset()
    """The `word_hashes` of lower-case words that usual text always capitalises. They give away text that has kept only
    each sentence's first capital, which otherwise looks like usual text without names."""

    def restored(self, sentences: Sequence[Sentence], lexicon: Lexicon | None) -> Sequence[Sentence]:
        """The same sentences, with those in an odd case as they would usually be written."""
        cases = {n: case for n, each in enumerate(sentences) if (case := odd_case(each.tokens)) in self.cases}
        cases |= dict.fromkeys(self._with_only_first_capital(sentences), LOWER)
        if not cases:
            return sentences
        result, (plain, spellings) = list(sentences), lowered([sentences[n] for n in cases], lexicon)
        for (number, case), lower, patterns in zip(cases.items(), plain, self.tagger.predict(plain), strict=True):
            tokens = []
            for given, token, pattern in zip(result[number].tokens, lower.tokens, patterns, strict=True):
                if case == CAPITALISED and (given[:1].islower() or given not in (given.title(), given.capitalize())):
                    tokens.append(given)  # its writer chose that: "of", "EU" or "McAdoo"
                elif token in spellings and case_pattern(spellings[token]) == pattern:
                    tokens.append(spellings[token])
                else:
                    tokens.append(in_pattern(token, pattern))
            result[number] = replace(result[number], tokens=tokens)
        return result

    def _with_only_first_capital(self, sentences: Sequence[Sentence]) -> list[int]:
        """Return the places of the sentences that have lost all capitals but the first.

        Such a sentence has one of `names`, or else a sentence near it does and none near it has a later capital.
        """
        if not self.names:
            return []
        bare = {place for place, each in enumerate(sentences) if _has_no_later_capital(each.tokens)}
        sure = {place for place in bare if not self.names.isdisjoint(word_hashes(sentences[place].tokens))}

        def near(place: int) -> set[int]:
            places = range(max(place - CASE_SENTENCES, 0), min(place + CASE_SENTENCES + 1, len(sentences)))
            return {other for other in places if sentences[other].document == sentences[place].document}

        return sorted(sure | {other for place in sure for other in near(place) if near(other) <= bare})

    def to_state_dict(self) -> StateDict:
        stored = StateDict({"cases": list(self.cases)})
        if self.names:
            stored.arrays["names"] = np.array(sorted(self.names), np.uint32)
        stored.put_nested("tagger", self.tagger.to_state_dict())
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        tagger = tagger_class("crf").from_state_dict(stored.nested("tagger"))
        names = stored.array("names", np.uint32, (None,)).tolist() if "names" in stored.arrays else ()
        return cls(tagger, tuple(stored.values["cases"]), frozenset(names))
