"""Entities in running text of any length, with offsets into the text as it came."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from lexitag.data.text.documents import batches, in_context
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser, locate
from lexitag.tagger.corrections import ScoredSpan

BLOCK_CHARACTERS = 500_000

IdOf = Callable[[Sequence[str]], str | None]


@dataclass(frozen=True)
class Entity:
    """An entity that a model found in a document.

    Attributes:
        start: The offset of its first character, in the document as it was given.
        end: The offset just after its last character.
        label: Its type, such as `PER`.
        text: The same as `document[start:end]`.
        confidence: An estimate of the probability that the span and the label are both right.
        id: The id that one of the model's lists gives this phrase, or None.
    """

    start: int
    end: int
    label: str
    text: str
    confidence: float
    id: str | None = None


class TaggedBlock(NamedTuple):
    """A stretch of a document. Its entities' offsets count from the document's start, as `offset` does."""

    offset: int
    text: str
    entities: list[Entity]


@dataclass(frozen=True, slots=True)
class _Block:
    document: int
    offset: int
    text: str
    sentences: list[list[str]]

    def __len__(self) -> int:
        return len(self.text) + 10  # so that empty documents fill a batch too


def tagged_documents(
    documents: Iterable[Iterable[str]],
    tokeniser: Tokeniser,
    spans: Callable[[Sequence[Sentence]], list[list[ScoredSpan]]],
    id_of: IdOf | None = None,
) -> Iterator[Iterator[TaggedBlock]]:
    """For each document, given as any pieces of its text, at least one block. Read a document out before the next."""
    blocks = (
        _Block(number, offset, text, tokeniser.split(text))
        for number, pieces in enumerate(documents)
        for offset, text in _cut(pieces, tokeniser)
    )
    stream = (
        (batch, [Sentence(tokens, document=block.document) for block in batch for tokens in block.sentences])
        for batch in batches(blocks, BLOCK_CHARACTERS // 2)
    )
    tagged = (each for batch, found in in_context(stream, spans) for each in _with_entities(batch, iter(found), id_of))
    return ((block for _, block in group) for _, group in groupby(tagged, lambda entry: entry[0]))


def _cut(pieces: Iterable[str], tokeniser: Tokeniser) -> Iterator[tuple[int, str]]:
    """Offsets and texts of blocks, each ending before a late sentence or, failing that, before its last token."""
    offset, rest = 0, ""
    for piece in pieces:
        rest += piece
        start = 0
        while len(rest) - start > BLOCK_CHARACTERS:
            end = start + BLOCK_CHARACTERS
            tail = end - BLOCK_CHARACTERS // 10
            if found := tokeniser.offsets(rest[tail:end]):
                end = tail + (found[max(1, len(found) - 2)][0][0] if len(found) > 1 else found[0][-1][0])
            yield offset, rest[start:end]
            offset, start = offset + end - start, end
        rest = rest[start:]
    yield offset, rest


def _with_entities(
    blocks: list[_Block], spans: Iterator[list[ScoredSpan]], id_of: IdOf | None
) -> Iterator[tuple[int, TaggedBlock]]:
    for block in blocks:
        offset, text, entities = block.offset, block.text, list[Entity]()
        for tokens, places in zip(block.sentences, locate(block.sentences, text), strict=True):
            for span, confidence in next(spans):
                start, end = places[span.start][0], places[span.end - 1][1]
                listed_id = id_of(tokens[span.start : span.end]) if id_of else None
                entities.append(
                    Entity(offset + start, offset + end, span.label, text[start:end], confidence, listed_id)
                )
        yield block.document, TaggedBlock(offset, text, entities)
