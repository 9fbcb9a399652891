"""Entities in running text, with offsets into the text as it came."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lexitag.errors import LexitagError
from lexitag.features.phrases import Entry, Phrases
from lexitag.models.bundle import Bundle
from lexitag.text.labels import Scheme, Span, labels_of, runs_of, units_of
from lexitag.text.sentence import Sentence
from lexitag.text.tokeniser import locate

BLOCK_CHARACTERS = 500_000


@dataclass(frozen=True)
class Entity:
    """`text` is `document[start:end]`. `confidence` estimates the probability that span and label are both right."""

    start: int
    end: int
    label: str
    text: str
    confidence: float


@dataclass(frozen=True)
class Annotator:
    bundle: Bundle
    min_confidence: float = 0.0
    always: Sequence[Entry] = ()
    never: Sequence[Entry] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise LexitagError(f"the least confidence is a number from 0 to 1, not {self.min_confidence}.")
        if unlabelled := [phrase for phrase, label in self.always if not label]:
            raise LexitagError(f"the phrase {unlabelled[0]} is always an entity, so it needs a label after a tab.")

    @cached_property
    def _phrases(self) -> tuple[Phrases, Phrases]:
        return Phrases(self.always), Phrases(self.never)

    def spans(self, sentences: Sequence[Sentence]) -> list[list[tuple[Span, float]]]:
        """Each sentence's entities over tokens, with their confidences."""
        bundle, found = self.bundle, []
        for sentence, (labels, confidences) in zip(sentences, bundle.predict_scored(sentences), strict=True):
            spans = runs_of(labels) if bundle.runs else units_of(labels, bundle.scheme)
            scored = [(span, round(min(confidences[span.start : span.end]), 4)) for span in spans]
            scored = [entry for entry in scored if entry[1] >= self.min_confidence]
            found.append(self._with_phrases(scored, sentence.tokens) if self.always or self.never else scored)
        return found

    def labels(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """In the scheme of the training file."""
        scheme = self.bundle.scheme
        if self.min_confidence or self.always or self.never:
            spans = [[span for span, _ in scored] for scored in self.spans(sentences)]
        elif scheme in (Scheme.PLAIN, Scheme.IOB2):
            return self.bundle.predict(sentences)
        else:
            spans = [units_of(labels, scheme) for labels in self.bundle.predict(sentences)]
        return [labels_of(each, len(sentence), scheme) for each, sentence in zip(spans, sentences, strict=True)]

    def _with_phrases(self, scored: list[tuple[Span, float]], tokens: Sequence[str]) -> list[tuple[Span, float]]:
        always, never = self._phrases
        listed = [Span(*found) for found in always.find(tokens)]
        taken = {place for start, end, _ in listed for place in range(start, end)}
        kept = [
            (span, confidence)
            for span, confidence in scored
            if taken.isdisjoint(range(span.start, span.end))
            and never.label_of(tokens[span.start : span.end]) not in ("", span.label)
        ]
        return sorted(kept + [(span, 1.0) for span in listed])

    def documents(self, texts: Iterable[str]) -> Iterator[tuple[str, list[Entity]]]:
        """Each text with its entities. Short texts are tagged many at a time."""
        self.check_takes_text()
        held: list[str] = []
        size = 0
        for text in texts:
            if held and size + len(text) > BLOCK_CHARACTERS:
                yield from zip(held, self._entities(held), strict=True)
                held, size = [], 0
            if len(text) > BLOCK_CHARACTERS:
                yield text, [entity for _, _, entities in self.blocks([text]) for entity in entities]
            else:
                held.append(text)
                size += len(text) + 10
        yield from zip(held, self._entities(held), strict=True)

    def blocks(self, pieces: Iterable[str]) -> Iterator[tuple[int, str, list[Entity]]]:
        """One document of any length, a block at a time: the block's offset, its text and its entities."""
        self.check_takes_text()
        offset, rest = 0, ""
        for piece in pieces:
            rest += piece
            start = 0
            while len(rest) - start > BLOCK_CHARACTERS:
                block = self._first_block(rest[start : start + BLOCK_CHARACTERS])
                yield offset, block, self._entities([block], offset)[0]
                offset, start = offset + len(block), start + len(block)
            rest = rest[start:]
        yield offset, rest, self._entities([rest], offset)[0]

    def check_takes_text(self) -> None:
        if self.bundle.column_count:
            raise LexitagError(
                f"this model was trained with {self.bundle.column_count} further column(s), which plain text lacks. "
                "Give it a column file, or train one on tokens and labels alone."
            )

    def _first_block(self, text: str) -> str:
        """Up to the start of a late sentence; failing that, of the last token."""
        tail = len(text) - len(text) // 10
        sentences = self.bundle.tokeniser.offsets(text[tail:])
        if len(sentences) > 1:
            return text[: tail + sentences[max(1, len(sentences) - 2)][0][0]]
        return text[: tail + sentences[0][-1][0]] if sentences else text

    def _entities(self, texts: list[str], offset: int = 0) -> list[list[Entity]]:
        split = list(map(self.bundle.tokeniser.split, texts))
        spans = iter(self.spans([Sentence(tokens) for sentences in split for tokens in sentences]))
        found: list[list[Entity]] = []
        for text, sentences in zip(texts, split, strict=True):
            found.append([])
            for places in locate(sentences, text):
                for span, confidence in next(spans):
                    start, end = places[span.start][0], places[span.end - 1][1]
                    found[-1].append(Entity(offset + start, offset + end, span.label, text[start:end], confidence))
        return found
