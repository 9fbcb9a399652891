"""The steps that see a whole document: choosing its markup, the model's patterns, and ids under other spellings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import tee

from lexitag import limits
from lexitag.data.text.markup import MarkupChoice, markup_of, without_markup
from lexitag.data.text.rewriting import Rewritten
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.linking import Linker
from lexitag.tagger.overlaps import laid_over
from lexitag.tagger.patterns import pattern_entities, without_overlaps
from lexitag.tagger.running_text import Entity, TaggedBlock

TagPlainTexts = Callable[[Iterable[Iterable[str]]], Iterator[Iterator[TaggedBlock]]]


class Finisher:
    """Applies a model's patterns and ids to documents that it has tagged."""

    def __init__(self, corrections: Corrections) -> None:
        self._corrections = corrections

    @cached_property
    def _linker(self) -> Linker:
        return Linker(self._corrections.ids)

    def finished(self, text: str, entities: list[Entity], matches: list[Entity] | None = None) -> list[Entity]:
        """Return the entities of a text without markup. `matches` are its `pattern_entities`, if they are known."""
        if self._corrections.variants:
            entities = self._linker.linked(text, entities)
        if matches is None:
            matches = pattern_entities(self._corrections.patterns, text)
        matches = without_overlaps(matches)
        if self._corrections.ids:
            matches = [replace(each, id=self._corrections.id_of([each.text])) for each in matches]
        return laid_over(entities, matches)

    def documents(
        self, documents: Iterable[Iterable[str]], markup: MarkupChoice, tag: TagPlainTexts
    ) -> Iterator[Iterator[TaggedBlock]]:
        """Tag and finish documents, each given as pieces. After an error in one's blocks, the next can be read."""
        if not markup:
            return map(self._plain_blocks, tag(documents))
        pages, ahead = tee((text, shown_text(text, markup)) for text in map("".join, documents))
        tagged = tag([shown.text if shown else text] for text, shown in ahead)
        return (self._page_blocks(*page, blocks) for page, blocks in zip(pages, tagged, strict=True))

    def _plain_blocks(self, blocks: Iterator[TaggedBlock]) -> Iterator[TaggedBlock]:
        """Finish a text in stretches as long as a table's longest document, so that memory stays bounded."""
        held: list[TaggedBlock] = []
        for block in blocks:
            if held and block.offset - held[0].offset > limits.DOCUMENT_CHARACTERS:
                yield self._joined(held)
                held = []
            held.append(block)
        yield self._joined(held)

    def _joined(self, blocks: list[TaggedBlock]) -> TaggedBlock:
        offset = blocks[0].offset
        text = "".join(block.text for block in blocks)
        entities = _shifted([entity for block in blocks for entity in block.entities], -offset)
        return TaggedBlock(offset, text, _shifted(self.finished(text, entities), offset))

    def _page_blocks(self, text: str, shown: Rewritten | None, blocks: Iterator[TaggedBlock]) -> Iterator[TaggedBlock]:
        entities = [entity for block in self._plain_blocks(blocks) for entity in block.entities]
        yield TaggedBlock(0, text, in_original(entities, shown, text))


def shown_text(text: str, choice: MarkupChoice) -> Rewritten | None:
    """Return the text that a reader sees, or None if the document has no markup."""
    markup = markup_of(text, choice)
    return without_markup(text, markup) if markup else None


def in_original(entities: list[Entity], shown: Rewritten | None, text: str) -> list[Entity]:
    """Move entities from the `shown_text` of a document to the document as it came."""
    if shown is None:
        return entities
    places = (shown.original_span(each.start, each.end) for each in entities)
    pairs = zip(entities, places, strict=True)
    return [replace(each, start=start, end=end, text=text[start:end]) for each, (start, end) in pairs]


def _shifted(entities: list[Entity], by: int) -> list[Entity]:
    return [replace(each, start=each.start + by, end=each.end + by) for each in entities] if by else entities
