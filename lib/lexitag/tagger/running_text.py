"""Entities in running text of any length, with offsets into the text as it came."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from lexitag.data.text.documents import batches
from lexitag.data.text.labels import Span
from lexitag.data.text.markup import Markup
from lexitag.data.text.rewriting import Rewritten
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
        found_by: `teacher` if a teacher on call gave this entity, and otherwise `student`.
    """

    start: int
    end: int
    label: str
    text: str
    confidence: float
    id: str | None = None
    found_by: str = field(default="student", repr=False)


class TeacherSpan(Span):
    """A span that a teacher on call gave."""


class TaggedBlock(NamedTuple):
    """A stretch of a document. Its entities' offsets count from the document's start, as `offset` does."""

    offset: int
    text: str
    entities: list[Entity]


@dataclass(frozen=True, slots=True)
class _Block:
    """A stretch of a document that is yet to be tagged: its `text` as it came, and the `plain` text that is split."""

    document: int
    offset: int
    text: str
    plain: str
    document_span: Callable[[int, int], tuple[int, int]]
    """Turns offsets in `plain` into offsets in the document."""
    sentences: list[list[str]]

    def __len__(self) -> int:
        return len(self.text) + 10  # so that empty documents fill a batch too


def tagged_documents(
    documents: Iterable[Iterable[str]],
    tokeniser: Tokeniser,
    spans: Callable[[Iterable[tuple[Any, Sequence[Sentence]]]], Iterable[tuple[Any, list[list[ScoredSpan]]]]],
    id_of: IdOf | None = None,
    markup: Markup | None = None,
) -> Iterator[Iterator[TaggedBlock]]:
    """Tag documents, each given as any pieces of its text, and yield at least one block for each.

    `spans` turns a stream of batches of sentences, each with a key, into one of their spans. Read all of a document's
    blocks before asking for the next document.
    """
    blocks = (
        block
        for number, pieces in enumerate(documents)
        for block in (
            _markup_blocks(number, pieces, tokeniser, markup) if markup else _text_blocks(number, pieces, tokeniser)
        )
    )
    stream = (
        (batch, [Sentence(tokens, document=block.document) for block in batch for tokens in block.sentences])
        for batch in batches(blocks, BLOCK_CHARACTERS // 2)
    )
    tagged = (each for batch, found in spans(stream) for each in _with_entities(batch, iter(found), id_of))
    return ((block for _, block in group) for _, group in groupby(tagged, lambda entry: entry[0]))


def _text_blocks(document: int, pieces: Iterable[str], tokeniser: Tokeniser) -> Iterator[_Block]:
    for offset, text in _cut_blocks(pieces, tokeniser):
        plain = tokeniser.plain(text)
        document_span = partial(_shifted_span, plain, 0, offset)
        yield _Block(document, offset, text, plain.text, document_span, tokeniser.split(plain.text))


def _markup_blocks(document: int, pieces: Iterable[str], tokeniser: Tokeniser, markup: Markup) -> Iterator[_Block]:
    """Yield the blocks of a document with markup. Markup must be parsed whole, so the plain text is cut afterwards."""
    whole, offset = "".join(pieces), 0
    plain = tokeniser.plain(whole, markup)
    for start, text in _cut_blocks([plain.text], tokeniser):
        after = start + len(text)
        end = plain.original_span(after, after + 1)[0] if after < len(plain.text) else len(whole)
        document_span = partial(_shifted_span, plain, start, 0)
        yield _Block(document, offset, whole[offset:end], text, document_span, tokeniser.split(text))
        offset = end


def _shifted_span(plain: Rewritten, plain_offset: int, offset: int, start: int, end: int) -> tuple[int, int]:
    start, end = plain.original_span(plain_offset + start, plain_offset + end)
    return offset + start, offset + end


def _cut_blocks(pieces: Iterable[str], tokeniser: Tokeniser) -> Iterator[tuple[int, str]]:
    """Yield each block's offset and text. A block ends before one of its last sentences, or else its last token."""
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
        entities = list[Entity]()
        for tokens, places in zip(block.sentences, locate(block.sentences, block.plain), strict=True):
            for span, confidence in next(spans):
                start, end = block.document_span(places[span.start][0], places[span.end - 1][1])
                text = block.text[start - block.offset : end - block.offset]
                listed_id = id_of(tokens[span.start : span.end]) if id_of else None
                finder = "teacher" if type(span) is TeacherSpan else "student"
                entities.append(Entity(start, end, span.label, text, confidence, listed_id, finder))
        yield block.document, TaggedBlock(block.offset, block.text, entities)
