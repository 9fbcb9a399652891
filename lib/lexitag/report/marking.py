"""The Jinja templates, which escape all that they show, and the page of highlighted text."""

from collections.abc import Iterable, Iterator
from importlib import resources
from zlib import crc32

import jinja2

from lexitag.data.text.labels import Span
from lexitag.data.text.nesting import pieces_of
from lexitag.tagger.running_text import TaggedBlock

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


def highlighted_page(documents: Iterable[Iterable[TaggedBlock]]) -> Iterator[str]:
    """Stream an HTML page that highlights the entities. Each document comes as blocks from `Model.tag_texts`."""

    def pieces(blocks: Iterable[TaggedBlock]) -> Iterator[Iterator[tuple[str, str | None, bool]]]:
        for offset, text, entities in blocks:
            yield pieces_of(text, (Span(each.start - offset, each.end - offset, each.label) for each in entities))

    return TEMPLATES.get_template("highlighted.html").generate(documents=map(pieces, documents))
