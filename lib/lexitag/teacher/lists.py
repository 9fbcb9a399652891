"""A list of names as a teacher: it labels what it holds, and leaves open whatever might be a name that it lacks."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lexitag.data.text.labels import OUTSIDE, Span, labels_of
from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.phrases import Entry, Phrases, read_gazetteer

log = logging.getLogger(__name__)

UNNAMED_TYPE = "NAME"
_MOST_MENTIONS = 5
_LONGEST_SENTENCE = 80


class ListTeacher:
    """From a file of names, one a line, each with a tab and its type after it, or else of the type NAME."""

    def __init__(self, path: Path, label_map: Mapping[str, str]) -> None:
        entries = [(phrase, label_map.get(label, label) or UNNAMED_TYPE) for phrase, label in read_gazetteer(path)]
        self._path, self._entries = path, [entry for entry in entries if entry[1] != OUTSIDE]
        self._phrases = Phrases((phrase, str(place)) for place, (phrase, _) in enumerate(self._entries))
        self._lower = {"".join(phrase.split()) for phrase, _ in self._entries if phrase.islower()}

    def find(self, tokens: Sequence[str]) -> list[Span]:
        """The matches, but for those that lack the listed capitals, as `as` does for `AS` and `will` for `Will`."""
        found = []
        for start, end, place in self._phrases.find(tokens):
            (phrase, label), text = self._entries[int(place)], "".join(tokens[start:end])
            lacks_capitals = text.islower() or (phrase.isupper() and not text.isupper())
            if not lacks_capitals or end - start > 1 or text.lower() in self._lower:
                found.append(Span(start, end, label))
        return found

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        """Each sentence with the listed names labelled."""
        return [replace(each, labels=labels_of(self.find(each.tokens), len(each))) for each in sentences]

    def unambiguous(self, sentences: Sequence[Sentence]) -> list[Entry]:
        """The names and their types, without those that are ordinary words too in these sentences."""
        pairs = (pair for each in sentences for pair in zip(each.tokens, each.labels, strict=True))
        ordinary = {token.lower() for token, label in pairs if label == OUTSIDE}
        return [(phrase, label) for phrase, label in self._entries if phrase.lower() not in ordinary]

    def lessons(self, candidates: Sequence[Sentence], lexicon: Lexicon | None) -> Iterator[Sentence]:
        return iter([each for each in self.label(candidates) if set(each.labels) != {"O"}])
