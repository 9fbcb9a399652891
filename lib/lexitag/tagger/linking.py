"""Gives an entity its id under spellings that the list lacks, and follows the abbreviations that a document defines."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product

import regex

from lexitag.tagger.features.phrases import Entry
from lexitag.tagger.other_mentions import occurrences
from lexitag.tagger.overlaps import laid_over
from lexitag.tagger.running_text import Entity

_TAG_OR_POSSESSIVE = re.compile(r"</?[a-z][^<>]*>|(?<=\w) ?['’]s\b")
_WORD = regex.compile(r"[\p{L}\p{M}]+|\p{N}+(?:[.,]\p{N}+)*|\+")
_ACCENT = re.compile("[\u0300-\u036f]")
_PLURAL = re.compile(r"(?<=\w{3})s{0,2}(?:(?<=[hisxz])e)?s?$")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
_CODE = re.compile(r".|[ivx]+|.*\d.*")
"""A letter or a number, which tells one kind of a thing from another."""
_NEGATION = re.compile("non|without|pre|post|anti|pseudo")
_SAME_SOUNDS = str.maketrans("yzk", "isc")
_DEFINITION = re.compile(r"\( ?(\w[\w-]{1,9}) ?[);,]")
_LONGEST_NAME = 150
_SHORTEST_MISSPELT = 6
_SHORTEST_STEM = 8
_MOST_SPELLINGS = 100
_LEAST_KEPT = 0.6
"""A name that is matched without some of its words keeps at least this share of its characters."""


def normalised_name(text: str) -> str:
    """Return a name's words and numbers in lower case, without punctuation and possessives: `crohn disease`."""
    folded = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    return " ".join(_WORD.findall(_TAG_OR_POSSESSIVE.sub("", folded)))


class Linker:
    """Finds the id of a name that is a variant of a listed one. A variant of names with two ids gets neither."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._ids = defaultdict[tuple[str, ...], set[str]](set)
        for phrase, id in entries:
            self._ids[_key(_words(phrase))].add(id)
        self._by_shortening = defaultdict[str, set[str]](set)
        for word in {word for key in self._ids for word in key}:
            for shortened in _shortenings(word):
                self._by_shortening[shortened].add(word)
        self.id_of = lru_cache(100_000)(self._id_of)
        self._listed_spellings = lru_cache(100_000)(self._find_spellings)

    def linked(self, text: str, entities: Sequence[Entity]) -> list[Entity]:
        """Return a document's entities with their ids, and with each mention of an abbreviation that one defines."""
        entities = [each if each.id else _with_id(each, self.id_of(each.text)) for each in entities]
        by_end = {entity.end: entity for entity in reversed(entities)}
        long_forms: dict[str, Entity] = {}
        ids: dict[str, str | None] = {_initials(each.text): each.id for each in entities if each.id}
        for found in _DEFINITION.finditer(text):
            long_form = by_end.get(found.start()) or by_end.get(found.start() - 1)
            if long_form and _abbreviates(found[1], long_form.text):
                long_forms.setdefault(found[1], _with_id(long_form, long_form.id or self.id_of(found[1])))
            elif id := self._id_before(found):
                ids[found[1]] = id
        mentions: list[Entity] = []
        for start, end in sorted(occurrences(text, long_forms), key=lambda place: (place[0], -place[1])):
            is_joined = text[max(start - 1, 0) : start].isalnum() or text[end : end + 1].isalnum()
            if not is_joined and not (mentions and start < mentions[-1].end):
                mentions.append(replace(long_forms[text[start:end]], start=start, end=end, text=text[start:end]))
        others = [each if each.id else _with_id(each, ids.get(each.text)) for each in entities]
        return laid_over(others, mentions, spares_longer=True)

    def _id_before(self, definition: re.Match[str]) -> str | None:
        """Return the id of a listed name that stands before its abbreviation, though it is no entity there."""
        end = definition.start()
        words = definition.string[max(end - _LONGEST_NAME, 0) : end].split()[-len(definition[1]) - 1 :]
        endings = (" ".join(words[start:]) for start in range(len(words)))
        return next(filter(None, (self.id_of(each) for each in endings if _abbreviates(definition[1], each))), None)

    def _id_of(self, name: str) -> str | None:
        for words in filter(None, map(_words, _cores(name[:_LONGEST_NAME]))):
            spellings = islice(product(*map(self._listed_spellings, words)), _MOST_SPELLINGS)
            ids = self._ids.get(_key(words)) or {id for each in spellings for id in self._ids.get(_key(each), ())}
            if ids:
                return min(ids) if len(ids) == 1 else None
        return None

    def _find_spellings(self, word: str) -> list[str]:
        similar = {listed for shortened in _shortenings(word) for listed in self._by_shortening.get(shortened, ())}
        return sorted(listed for listed in similar if _is_same_word(word, listed))


def _with_id(entity: Entity, id: str | None) -> Entity:
    return replace(entity, id=id) if id else entity


def _cores(name: str) -> Iterator[str]:
    """Yield a name, and then what is left of it without an ordinary word or two in front, or one at its end."""
    yield name
    if (found := _DEFINITION.search(name)) and _abbreviates(found[1], name[: found.start()]):
        name = name[: found.start()] + name[found.end() :].lstrip()
        yield name
    words = (name.lower() if name[1:].islower() else name).split()
    for start, end in ((1, len(words)), (0, len(words) - 1), (2, len(words))):
        core = " ".join(words[start:end])
        is_enough = len(core) >= _LEAST_KEPT * len(name) and end > 1
        if is_enough and all(map(_is_ordinary, words[:start] + words[end:])):
            yield core


def _is_ordinary(word: str) -> bool:
    return len(word) > 3 and word.islower() and not _NEGATION.match(word) and not _CODE.fullmatch(word)


def _words(name: str) -> list[str]:
    """Return a name's words without accents and plural endings, and with one letter for sounds that have two."""
    words = _ACCENT.sub("", unicodedata.normalize("NFD", normalised_name(name))).split()
    return [_PLURAL.sub("", word).translate(_SAME_SOUNDS) if len(word) > 3 else word for word in _with_digits(words)]


def _with_digits(words: list[str]) -> Iterator[str]:
    return (_ROMAN.get(word, word) for word in words)


def _key(words: Sequence[str]) -> tuple[str, ...]:
    """The order of the words does not count, except among numbers and letters: `type 1 stage 2`."""
    return *sorted(word for word in words if not _CODE.fullmatch(word)), *filter(_CODE.fullmatch, words)


def _shortenings(word: str) -> Iterator[str]:
    """Yield a word and, if it is long, each form of it that lacks an inner letter, or a letter or two of its end."""
    yield word
    if _SHORTEST_MISSPELT <= len(word) < _LONGEST_NAME and not _CODE.fullmatch(word):
        yield from (word[:place] + word[place + 1 :] for place in range(1, len(word) - 1))
        yield from (word[:end] for end in range(max(len(word) - 2, _SHORTEST_STEM), len(word)))


def _is_same_word(word: str, other: str) -> bool:
    """Whether two words that share a shortening are one. `dysphagia` and `dysphasia` are not, nor `micro`, `macro`."""
    if len(word) != len(other) or sorted(word) == sorted(other):
        return True
    differing = {letter for pair in zip(word, other, strict=True) if pair[0] != pair[1] for letter in pair}
    return word[:2] == other[:2] and word[-1] == other[-1] and differing <= set("aeiou")


def _initials(name: str) -> str:
    words = name.replace("-", " ").split()
    return "".join(word[0] for word in words).upper() if len(words) > 1 else ""


def _abbreviates(short: str, name: str) -> bool:
    """Whether `short` is mostly capitals, all of which the name has. Their order may differ, as in Latin."""
    letters = "".join(filter(str.isalpha, short))
    has_capitals = 2 * sum(map(str.isupper, letters)) >= max(len(letters), 1)
    return has_capitals and len(short) < len(name) and set(letters.casefold()) <= set(name.casefold())
