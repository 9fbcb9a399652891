"""Reads lists of phrases, and finds their phrases in sentences."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import accumulate, takewhile, zip_longest
from pathlib import Path

from lexitag import limits
from lexitag.data.formats.files import text_lines
from lexitag.data.text.normalise import dehyphenated, normalise
from lexitag.data.text.scripts import PLAIN_LETTERS, UNSPACED
from lexitag.errors import LexitagError
from lexitag.tagger.features.list_files import list_rows

Entry = tuple[str, str]
"""A phrase and its label, which may be empty."""
Match = tuple[int, int, str]
"""The first token of a phrase in a sentence, the token after its last, and its label."""

MATCHING = 3
"""The version of the rules by which phrases match. A model records it, and keeps the rules that it was built with."""

log = logging.getLogger(__name__)

_LONGEST_ACRONYM = 4
_PLAIN_FORMS = PLAIN_LETTERS | {ord("’"): "'"}
_MOST_TYPES = 300
_MOST_CODED_TYPES = 20
_DROPPED_IN_CAPITALS = re.compile("(?<=[\u0370-\u03ff])[\u0300-\u036f]+|(?<=i)\u0307+")
"""Greek's accents, and the dot that is left of İ."""


def read_phrases(path: Path, labelled: bool = False) -> list[Entry]:
    """Read a phrase from each line, and the label in its second column, which `labelled` makes compulsory."""
    entries = []
    for line, row in _numbered_rows(path):
        entries.append((row[0], row[1] if len(row) > 1 else ""))
        if labelled and not entries[-1][1]:
            raise LexitagError(f"the phrase {row[0]} is always an entity, so it needs a label after a tab.", path, line)
    return entries


def read_ids(path: Path, column: int | None = None) -> list[Entry]:
    """Read the phrases that have an id, each with its id. By default the ids are in the file's last column."""
    rows = _rows(path)
    place = max(map(len, rows), default=2) - 1 if column is None else column
    if place == 0:
        raise LexitagError("each phrase here needs a tab and an id after it.", path, 1)
    return [(row[0], row[place]) for row in rows if len(row) > place and row[place]]


def read_gazetteer(path: Path) -> list[Entry]:
    """Read phrases and their types. Types that differ only in letter case get their commonest spelling.

    A column of identifiers is skipped, since a model can learn nothing from it.
    """
    columns = list(zip_longest(*list_rows(path), fillvalue=""))
    if len(columns) > 1 and all(map(_has_digit, columns[0])) and _is_identifiers(columns[1]):
        columns[:2] = columns[:2] if any(map(_has_digit, columns[1][:5])) else columns[1::-1]
    labels = next((column for column in columns[1:] if not _is_identifiers(column)), None)
    if len(columns) > 1 and labels is None:
        log.info("%s: only the phrases were read, since what stands beside them identifies each", path)
    spellings = {label.casefold(): label for label, _ in reversed(Counter(labels or ()).most_common())}
    types = [spellings[label.casefold()] for label in labels or ()]
    return list(zip_longest(columns[0], types, fillvalue="")) if columns else []


def _rows(path: Path) -> list[list[str]]:
    return [row for _, row in _numbered_rows(path)]


def _numbered_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text_lines(path), 1):
        if line.strip():
            yield number, [value.strip() for value in line.strip().split("\t")]


def _has_digit(value: str) -> bool:
    return any(map(str.isdecimal, value))


def _is_identifiers(column: Sequence[str]) -> bool:
    """Whether it has too many different values to hold types. A few synonyms may share an identifier."""
    values = set(column) - {""}
    is_coded = 2 * sum(map(_has_digit, values)) > len(values) > 1
    if len(values) > (_MOST_CODED_TYPES if is_coded else _MOST_TYPES):
        return True
    return 4 * len(values) > len(column) and (is_coded or len(values) > _MOST_CODED_TYPES)


class Phrases:
    """Finds listed phrases as whole words, spaced as they are in the list: `Togo` does not match `to go`.

    Spaces beside punctuation do not count, so the list need not be tokenised.

    Args:
        entries: The phrases, each with its label. Of two that are spelt alike, the later one wins.
        strict: Match another letter case only where that cannot be a different word. Otherwise any case matches,
            except that an acronym such as `US` does not match `us` in a sentence that has capitals.

    Example:
        >>> list(Phrases([("New York", "LOC")]).find(["in", "New", "York"]))
        [(1, 3, 'LOC')]
    """

    def __init__(self, entries: Iterable[Entry], strict: bool = False) -> None:
        self._strict = strict
        self._spellings: dict[str, dict[str, str]] = {}
        """Maps each case-folded phrase to the list's spellings of it, and each spelling to its label."""
        for phrase, label in entries:
            spelling = _spelling([phrase])
            self._spellings.setdefault(_caseless(spelling), {})[spelling] = label
        self._beginnings = {key[:end] for key in self._spellings for end in range(1, len(key))}

    def find(self, tokens: Sequence[str]) -> Iterator[Match]:
        """Yield the start, end and label of each match in a sentence. The leftmost wins, and then the longest."""
        words = [_caseless(_spelling([token])) for token in tokens]
        start = 0
        while start < len(words):
            key, found = "", None
            for end in range(start + 1, len(words) + 1):
                key = _join(key, words[end - 1])
                if key in self._spellings and (label := self.label_at(tokens, start, end)) is not None:
                    found = start, end, label
                if key not in self._beginnings:
                    break
            if found:
                yield found
            start = found[1] if found else start + 1

    def label_at(self, tokens: Sequence[str], start: int, end: int) -> str | None:
        """Return the label of the phrase that `tokens[start:end]` spell in this sentence, or None."""
        written = _spelling(tokens[start:end])
        spellings = self._spellings.get(_caseless(written), {})
        if written in spellings:
            return spellings[written]
        for listed in reversed(spellings):
            if _is_same_phrase(listed, written, tokens, start):
                return spellings[listed]
        for listed in () if self._strict else reversed(spellings):
            is_acronym = listed.isupper() and not _is_long(listed)
            if not (is_acronym and written.islower() and not "".join(tokens).islower()):
                return spellings[listed]
        return None

    def label_of(self, tokens: Sequence[str]) -> str | None:
        """Return the label of the phrase that these tokens spell when they stand alone, or None."""
        return self.label_at(tokens, 0, len(tokens))


class ListColumn:
    """A gazetteer as a feature. A match in a doubtful letter case gets its own label, so it is weighted separately."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._any_case, self._strict = Phrases(entries), Phrases(entries, strict=True)

    def find(self, tokens: Sequence[str]) -> Iterator[Match]:
        """As `Phrases.find`, with `~` after the label of each doubtful match."""
        for start, end, label in self._any_case.find(tokens):
            yield start, end, label + "~" * (self._strict.label_at(tokens, start, end) is None)


class StoredPhrases(Phrases):
    """The lists of models that were stored before `MATCHING` was 3. They ignore letter case and all spaces."""

    def __init__(self, entries: Iterable[Entry], matching: int) -> None:
        self._fold = str.casefold if matching == 1 else _caseless
        self._labels = {self._key(phrase.split()): label for phrase, label in entries}
        self._beginnings = {key[:end] for key in self._labels for end in range(1, len(key))}

    def find(self, tokens: Sequence[str]) -> Iterator[Match]:
        words = [self._key([token]) for token in tokens]
        start = 0
        while start < len(words):
            keys = accumulate(words[place] for place in range(start, len(words)))
            known = takewhile(lambda key: key in self._beginnings or key in self._labels, keys)
            found = [(start, end, self._labels[key]) for end, key in enumerate(known, start + 1) if key in self._labels]
            yield from found[-1:]
            start = found[-1][1] if found else start + 1

    def label_at(self, tokens: Sequence[str], start: int, end: int) -> str | None:
        return self._labels.get(self._key(tokens[start:end]))

    def _key(self, tokens: Sequence[str]) -> str:
        return "".join(self._fold(normalise(token)).replace(" ", "") for token in tokens)


def list_finder(entries: Sequence[Entry], matching: int) -> ListColumn | Phrases:
    """Return what computes a list's column, by the version of the rules that the model was trained with."""
    return ListColumn(entries) if matching >= MATCHING else StoredPhrases(entries, matching)


def _is_same_phrase(listed: str, written: str, sentence: Sequence[str], start: int) -> bool:
    """Whether a phrase that is written in another letter case than the list's must still be the listed one."""
    has_several_words = " " in listed
    if written.isupper() and _is_long(listed):
        return True
    if "".join(sentence).isupper() and sum(map(str.isupper, sentence)) > 1:
        return True
    if written.islower():
        return has_several_words and "".join(sentence).islower()
    if listed.isupper():
        return has_several_words and written.istitle()
    if any(own.isupper() and not other.isupper() for own, other in zip(listed, written, strict=False)):
        return False
    if has_several_words:
        return True
    opens_sentence = not any(map(str.isalnum, "".join(sentence[:start])))
    is_title = sum(map(str.istitle, sentence)) > 2 and not any(token[:1].islower() for token in sentence)
    return written[1:] == listed[1:] and (opens_sentence or is_title)


def _is_long(phrase: str) -> bool:
    return sum(map(str.isalpha, phrase)) > _LONGEST_ACRONYM


def _spelling(tokens: Sequence[str]) -> str:
    """Return the tokens as one normalised string, which is the same however their punctuation was split off."""
    if len(tokens) == 1 and tokens[0].isascii() and tokens[0].isalnum():
        return tokens[0]
    words = (word for token in tokens for word in dehyphenated(token).split())
    return reduce(_join, (normalise(word).translate(_PLAIN_FORMS) for word in words), "")


def _join(before: str, word: str) -> str:
    """Append a word, with a space if letters or digits meet there and their script puts spaces between words."""
    is_spaced = _needs_space(before[-1:]) and _needs_space(word[:1]) and word.lower() != "n't"
    return f"{before} {word}" if is_spaced else before + word


@cache
def _needs_space(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] in "LMN" and not re.match(f"[{UNSPACED}]", character)


def _caseless(text: str) -> str:
    """Fold the letter case, and drop what capitals lose: Greek's accents, and the dot that tells Turkish i from ı."""
    form = text.casefold()
    if form.isascii() or len(form) > limits.TOKEN_CHARACTERS:
        return form
    return _DROPPED_IN_CAPITALS.sub("", unicodedata.normalize("NFD", form)).replace("ı", "i")
