"""Cuts text into plain and labelled pieces, and holds the Jinja templates, which escape all that they show."""

from collections.abc import Iterable, Iterator
from importlib import resources
from zlib import crc32

import jinja2

from lexitag.tagger.running_text import TaggedBlock

Piece = tuple[str, str | None]

TEMPLATES = jinja2.Environment(
    loader=jinja2.FunctionLoader(lambda name: (resources.files(__package__) / name).read_text(encoding="utf-8")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
TEMPLATES.filters["points"] = lambda share, digits=1: f"{100 * share:.{digits}f}"
TEMPLATES.filters["thousands"] = lambda number: f"{number:,}"
TEMPLATES.filters["spelt_out"] = lambda kind: f"wrong {kind}" if kind in ("type", "extent") else kind
TEMPLATES.filters["hue"] = lambda label: crc32(label.encode(errors="replace")) % 360


def marked(text: str, spans: Iterable[tuple[int, int, str]]) -> list[Piece]:
    pieces: list[Piece] = []
    position = 0
    for start, end, label in spans:
        pieces += [(text[position:start], None), (text[start:end], label)]
        position = end
    return [*pieces, (text[position:], None)]


def highlighted_page(documents: Iterable[Iterable[TaggedBlock]]) -> Iterator[str]:
    """Stream an HTML page that highlights the entities. Each document comes as blocks from `Model.tag_texts`."""

    def pieces(blocks: Iterable[TaggedBlock]) -> Iterator[list[Piece]]:
        for offset, text, entities in blocks:
            yield marked(text, ((each.start - offset, each.end - offset, each.label) for each in entities))

    return TEMPLATES.get_template("highlighted.html").generate(documents=map(pieces, documents))
