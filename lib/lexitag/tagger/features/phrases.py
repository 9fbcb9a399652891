"""Lists of phrases, found in sentences whatever their letter case."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from lexitag import limits
from lexitag.data.formats.files import text_lines
from lexitag.data.text.normalise import normalise
from lexitag.errors import LexitagError

Entry = tuple[str, str]
"""A phrase and its label, which may be empty."""

log = logging.getLogger(__name__)

_MOST_TYPES = 300
_MOST_CODED_TYPES = 20
_DROPPED_IN_CAPITALS = re.compile("(?<=[\u0370-\u03ff])[\u0300-\u036f]+|(?<=i)\u0307+")
"""Greek's accents, and the dot that is left of İ."""


def read_phrases(path: Path, labelled: bool = False) -> list[Entry]:
    """A phrase a line, with a tab and a label after it if `labelled`, and else perhaps. Further columns are ignored."""
    entries = []
    for line, row in _numbered_rows(path):
        entries.append((row[0], row[1] if len(row) > 1 else ""))
        if labelled and not entries[-1][1]:
            raise LexitagError(f"the phrase {row[0]} is always an entity, so it needs a label after a tab.", path, line)
    return entries


def read_ids(path: Path, column: int | None = None) -> list[Entry]:
    """Those phrases that have an id, each with it. Without `column`, it is the file's last, which is not the first."""
    rows = _rows(path)
    place = max(map(len, rows), default=2) - 1 if column is None else column
    if place == 0:
        raise LexitagError("each phrase here needs a tab and an id after it.", path, 1)
    return [(row[0], row[place]) for row in rows if len(row) > place and row[place]]


def read_gazetteer(path: Path) -> list[Entry]:
    """As `read_phrases`, but a column of identifiers holds no labels: a model could learn nothing from each."""
    columns = list(zip_longest(*_rows(path), fillvalue=""))
    if len(columns) > 1 and all(map(_has_digit, columns[0])) and _is_identifiers(columns[1]):
        columns[:2] = columns[:2] if any(map(_has_digit, columns[1][:5])) else columns[1::-1]
    labels = next((column for column in columns[1:] if not _is_identifiers(column)), None)
    if len(columns) > 1 and labels is None:
        log.info("%s: only the phrases were read, since what stands beside them identifies each", path)
    return [(phrase, labels[place] if labels else "") for place, phrase in enumerate(columns[0])] if columns else []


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
    """A phrase matches any run of whole tokens that spells it, so the list need not be tokenised."""

    def __init__(self, entries: Iterable[Entry], casefold_only: bool = False) -> None:
        self._form = _casefolded if casefold_only else _caseless
        self._labels = {"".join(map(self._form, phrase.split())): label for phrase, label in entries}
        self._beginnings = {phrase[:end] for phrase in self._labels for end in range(1, len(phrase))}

    def label_of(self, tokens: Sequence[str]) -> str | None:
        """That of the phrase that these tokens spell, if there is one."""
        return self._labels.get("".join(map(self._form, tokens)))

    def find(self, tokens: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """The start, end and label of the leftmost longest matches."""
        forms = list(map(self._form, tokens))
        start = 0
        while start < len(forms):
            spelling, found = "", None
            for end in range(start, len(forms)):
                spelling += forms[end]
                if spelling in self._labels:
                    found = start, end + 1, self._labels[spelling]
                if spelling not in self._beginnings:
                    break
            if found:
                yield found
            start = found[1] if found else start + 1


def _casefolded(token: str) -> str:
    return normalise(token).casefold().replace(" ", "")


def _caseless(token: str) -> str:
    """Also without what capitals lose: the accents of Greek, and the difference between Turkish i and ı."""
    form = _casefolded(token)
    if form.isascii() or len(form) > limits.TOKEN_CHARACTERS:
        return form
    return _DROPPED_IN_CAPITALS.sub("", unicodedata.normalize("NFD", form)).replace("ı", "i")
