"""Replaces the entities of chosen types in a text. Where it is in doubt, it hides."""

import hmac
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import tee
from typing import NamedTuple

from lexitag import limits
from lexitag.data.text.labels import Span
from lexitag.data.text.markup import MarkupChoice
from lexitag.data.text.rewriting import Rewritten
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError, suggest
from lexitag.tagger.corrections import ScoredSpan
from lexitag.tagger.finishing import in_original, shown_text
from lexitag.tagger.linking import normalised_name
from lexitag.tagger.model import Model
from lexitag.tagger.other_mentions import other_mentions
from lexitag.tagger.patterns import TooSlow, pattern_entities
from lexitag.tagger.profile import word_hashes
from lexitag.tagger.running_text import Entity, tagged_documents
from lexitag.tagger.suspects import scored_with_suspects

HIDE_ABOVE = 0.05
"""A token is hidden from this probability on, unless the model has a threshold of its own."""
_NAME_ABOVE = 0.3
"""From this probability on, a token's other mentions are hidden too, and so is a common word in lower case.
A threshold below `HIDE_ABOVE` makes no such exception for common words."""
_SUSPECT = "\t"
"""Starts the label of a suspect token on its way through tagging. No label of a model has a tab."""
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_GAP = re.compile(r"[ \xa0]{0,2}|[-'’]")
_SYNTAX = re.compile(r"</?(?:[a-z][a-z\d:-]*|[A-Z][A-Z\d]*)(?=[\s/>])|(?<=\s)[\w:-]+=|<!--|-->|mailto:|\]\(|[<>\"\[\]]")
_ESCAPED_IN_URL = re.compile("%[0-9A-Fa-f]{2}")
_PSEUDONYM_DIGITS = 10


class Redacted(NamedTuple):
    text: str
    hidden: list[Span]
    """The stretches of the document that were replaced."""
    entities: list[Entity]
    """What tagging the document gives."""


class _Stretch(NamedTuple):
    """Something to hide. Of those that are joined, the one with the highest `rank` gives the label and the `name`."""

    start: int
    end: int
    label: str
    name: str
    rank: int


class _Page(NamedTuple):
    text: str
    shown: Rewritten | None
    parts: list[str]
    """What is tagged: the text that a reader sees and, with markup, what `_unseen_text` gives."""


class Redactor:
    """Redacts documents with a model. The arguments are those of `Model.redact`."""

    def __init__(self, model: Model, types: Iterable[str] | None = None, key: str | bytes | None = None) -> None:
        model.check_takes_text()
        known = {*model.labels, *(label for _, label in model.corrections.always)} - {"O"}
        self.types = frozenset(known if types is None else [types] if isinstance(types, str) else types)
        if unknown := sorted(self.types - known):
            raise LexitagError(f"this model has no type {unknown[0]}. {suggest(str(unknown[0]), known)}")
        if not self.types or (key is not None and not key):
            raise LexitagError("the key is empty." if self.types else "name at least one type to hide.")
        self._model = model
        self._key = key.encode() if isinstance(key, str) else key
        given = model.corrections.hide_above
        self._thresholds = {label: given.get(label, given.get("", HIDE_ABOVE)) for label in sorted(self.types)}
        common = model.profile.words if model.profile else ()
        self._is_common = lru_cache(100_000)(lambda word: word_hashes([word])[0] in common)

    def redacted(self, text: str, markup: MarkupChoice) -> Redacted:
        """Redact one document, or raise if it cannot be tagged."""
        (result,) = self.documents([text], markup)
        if isinstance(result, LexitagError):
            raise result
        return result

    def documents(self, texts: Iterable[str], markup: MarkupChoice) -> Iterator[Redacted | LexitagError]:
        """Yield each document's result, or else the reason why it is withheld."""
        model = self._model
        pages, ahead = tee(_page(text, markup) for text in texts)
        id_of = model.corrections.id_of if model.corrections.ids else None
        spans = partial(model.streamed, predict=self._spans)
        tagged = tagged_documents(([part] for page in ahead for part in page.parts), model.tokeniser, spans, id_of)
        for page in pages:
            found = [[entity for block in next(tagged) for entity in block.entities] for _ in page.parts]
            if len(page.text) > limits.DOCUMENT_CHARACTERS:
                yield LexitagError(f"this document is over the limit of {limits.DOCUMENT_CHARACTERS:,} characters.")
                continue
            try:
                yield self._redacted(page, found)
            except TooSlow as error:
                yield error

    def _spans(self, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
        """Return each sentence's entities, and after them its suspect tokens, which no threshold holds back."""
        model = self._model
        if model.crf_tagger:
            pairs = model.in_batches(partial(scored_with_suspects, model.crf_tagger, self._thresholds), sentences)
            entities = model.spans(sentences, [scored for scored, _ in pairs])
            suspects = [own for _, own in pairs]
        else:
            entities = model.spans(sentences)
            suspects = [[] for _ in sentences]
        if (model.inner or not model.crf_tagger) and model.corrections:
            others = model.uncorrected().spans(sentences)
            suspects = [own + [(span, 1.0) for span, _ in more] for own, more in zip(suspects, others, strict=True)]
        for sentence, own, doubtful in zip(sentences, entities, suspects, strict=True):
            listed = [(span, 1.0) for span in model.corrections.listed(sentence.tokens)]  # even inside a longer entity
            for (start, end, label), probability in (
                model.corrections.without_barred(doubtful, sentence.tokens) + listed
            ):
                own.append((Span(start, end, _SUSPECT + label), probability))
        return entities

    def _redacted(self, page: _Page, found: list[list[Entity]]) -> Redacted:
        names: dict[str, str] = {}
        entities, stretches = zip(*map(partial(self._stretches, names), page.parts, found), strict=True)
        plain = self._model.tokeniser.plain
        names = {name if name.isascii() and "&" not in name else plain(name).text: names[name] for name in names}
        for part, own, is_prose in zip(page.parts, stretches, (True, False), strict=False):
            typed = plain(part)
            for start, end, label in other_mentions(typed.text, names, self._is_common, is_prose):
                own.append(_Stretch(*typed.original_span(start, end), label, typed.text[start:end], 1))
        changes = []
        for part, own, shown in zip(page.parts, stretches, (page.shown, None), strict=False):
            for stretch in _joined(own, part):
                first, *rest = _pieces(shown, page.text, stretch.start, stretch.end)
                changes.append((Span(*first, stretch.label), self._replacement(stretch)))
                changes += [(Span(*piece, stretch.label), "") for piece in rest]
        changes.sort()
        written: list[str] = []
        position = 0
        for span, replacement in changes:
            written += page.text[position : span.start], replacement
            position = max(position, span.end)
        text = "".join(written) + page.text[position:]
        return Redacted(text, [span for span, _ in changes], in_original(entities[0], page.shown, page.text))

    def _stretches(self, names: dict[str, str], text: str, found: list[Entity]) -> tuple[list[Entity], list[_Stretch]]:
        """Return the entities of a text and what is to be hidden in it, and add the names among that to `names`."""
        tagged = [each for each in found if each.label[:1] != _SUSPECT]
        matches = pattern_entities(self._model.corrections.patterns, text)
        entities = self._model.finisher.finished(text, tagged, matches)
        stretches = [_Stretch(*_place(each), 3) for each in matches if each.label in self.types]
        matched = {(each.start, each.end) for each in matches}
        for entity in tagged if entities == tagged else [*entities, *tagged]:
            if entity.label in self.types and (entity.start, entity.end) not in matched:
                stretches.append(_Stretch(*_place(entity), 2))
                names.setdefault(entity.text, entity.label)
        # A corpus's common words include names, which only their capitals tell apart.
        may_spare = not (self._model.profile and self._model.profile.errors and text.islower())
        may_spare &= min(self._thresholds.values()) >= HIDE_ABOVE
        for token in found:
            label = token.label[1:]
            if token.label[:1] != _SUSPECT or label not in self.types or not _LETTER_OR_DIGIT.search(token.text):
                continue
            if token.confidence >= _NAME_ABOVE:
                names.setdefault(token.text, label)
            elif may_spare and token.text.islower() and self._is_common(token.text):
                continue
            stretches.append(_Stretch(token.start, token.end, label, token.text, 0))
        return entities, stretches

    def _replacement(self, stretch: _Stretch) -> str:
        if self._key is None:
            return f"[{stretch.label}]"
        code = hmac.digest(self._key, normalised_name(stretch.name).encode(), "sha256").hex()
        return f"[{stretch.label}-{code[:_PSEUDONYM_DIGITS]}]"


def _place(entity: Entity) -> tuple[int, int, str, str]:
    return entity.start, entity.end, entity.label, entity.text


def _page(text: str, markup: MarkupChoice) -> _Page:
    if len(text) > limits.DOCUMENT_CHARACTERS:
        return _Page(text, None, [""])
    shown = shown_text(text, markup)
    return _Page(text, shown, [shown.text, _unseen_text(text, shown)] if shown else [text])


def _unseen_text(text: str, shown: Rewritten) -> str:
    """Return a document's attributes, comments, scripts and link targets in their places, with line ends elsewhere."""
    characters = list(text)
    for word in re.finditer(r"\S+", shown.text):
        for start, end in _pieces(shown, text, *word.span()):
            characters[start:end] = "\n" * (end - start)
    return _ESCAPED_IN_URL.sub("___", _SYNTAX.sub(lambda found: "\n" * len(found[0]), "".join(characters)))


def _pieces(shown: Rewritten | None, text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Return the places in a document of a stretch of its shown text, without the markup between them."""
    if shown is None:
        return [(start, end)]
    first, last = shown.original_span(start, end)
    if text[first:last] == shown.text[start:end]:
        return [(first, last)]
    pieces: list[tuple[int, int]] = []
    for offset in range(start, end):
        first, last = shown.original_span(offset, offset + 1)
        if pieces and first <= pieces[-1][1]:
            first = pieces.pop()[0]
        pieces.append((first, last))
    return pieces


def _joined(stretches: list[_Stretch], text: str) -> list[_Stretch]:
    """Join the stretches that overlap, and those of one type that are neighbours, unless both are whole entities."""
    joined: list[_Stretch] = []
    for stretch in sorted(stretches, key=lambda each: (each.start, -each.rank, -each.end)):
        if not joined or (stretch.start >= joined[-1].end and not _are_neighbours(joined[-1], stretch, text)):
            joined.append(stretch)
            continue
        last = joined[-1]
        if stretch.end > last.end or stretch.rank > last.rank:
            leading = stretch if stretch.rank > last.rank else last
            is_one_name = stretch.rank == last.rank < 2
            name = text[last.start : stretch.end] if is_one_name else leading.name
            joined[-1] = _Stretch(last.start, max(last.end, stretch.end), leading.label, name, leading.rank)
    return joined


def _are_neighbours(first: _Stretch, second: _Stretch, text: str) -> bool:
    is_near = bool(_GAP.fullmatch(text, first.end, second.start))
    return is_near and first.label == second.label and min(first.rank, second.rank) < 2
