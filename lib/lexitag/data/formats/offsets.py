"""The ways in which tools count a span's offsets, turned into code points with the end exclusive."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property

from lexitag.data.formats.mentions import is_word_edge
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import Record
from lexitag.data.text.labels import Span

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Offsets:
    """Conversions for the spans of one text."""

    def __init__(self, text: str) -> None:
        self.text = text

    def from_utf16(self, span: Span) -> Span:
        """Convert UTF-16 offsets. JavaScript and Java count a character past U+FFFF, such as an emoji, twice."""
        start, end = (offset - bisect_left(self._units, offset) for offset in span[:2])
        return Span(start, end, span.label)

    def to_utf16(self, span: Span) -> Span:
        start, end = (offset + bisect_left(self._wide, offset) for offset in span[:2])
        return Span(start, end, span.label)

    def from_short_line_ends(self, span: Span) -> Span:
        """Convert offsets that count CRLF as one character, as a browser does."""
        start, end = (offset + bisect_left(self._line_ends, offset) for offset in span[:2])
        return Span(start, end, span.label)

    def from_bytes(self, span: Span) -> Span:
        """Convert offsets in UTF-8 bytes, as C and Go count. An offset past the text's end stays past it."""
        encoded = self.text.encode(errors="replace")
        start, end = (len(encoded[:at].decode(errors="ignore")) + max(at - len(encoded), 0) for at in span[:2])
        return Span(start, end, span.label)

    def from_inclusive(self, span: Span) -> Span:
        return span._replace(end=span.end + 1)

    def quotes(self, span: Span, quote: str) -> bool:
        """Whether this is the span's text. Label Studio writes a line end in it as a backslash and an n."""
        words = self.text[span.start : span.end].split()
        return words == quote.split() or words == re.sub(r"\\[nr]", " ", quote).split()

    @cached_property
    def _wide(self) -> list[int]:
        return [found.start() for found in _TWO_UNITS.finditer(self.text)]

    @cached_property
    def _units(self) -> list[int]:
        return [place + before for before, place in enumerate(self._wide)]

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() - before for before, found in enumerate(re.finditer("\r\n", self.text))]


Conversion = Callable[[Offsets, Span], Span]
CONVERSIONS: dict[Conversion, str] = {
    Offsets.from_utf16: "spans whose offsets count UTF-16 units",
    Offsets.from_inclusive: "spans whose ends are inclusive",
    Offsets.from_short_line_ends: "spans whose offsets count CRLF as one character",
    Offsets.from_bytes: "spans whose offsets count bytes",
}
COUNTINGS: dict[str, Conversion] = {
    "characters": lambda offsets, span: span,
    "characters-inclusive": Offsets.from_inclusive,
    "utf16": Offsets.from_utf16,
    "bytes": Offsets.from_bytes,
}
COUNTING_NAMES = (*COUNTINGS, "tokens", "tokens-inclusive", "strings")
"""What may follow a colon in --format."""


def convert_unquoted(records: Sequence[Record], is_from_browser: bool, reading: Reading) -> None:
    """Convert the offsets of spans that quote no text, by the way of counting that cuts the fewest words.

    Of code points and UTF-16 units, a tie goes to the one that the tool is known for.
    """
    written = [(record.text, span) for record in records for span in record.spans]

    def converted(conversion: Conversion) -> list[tuple[str, Span]]:
        of_texts = ((record, Offsets(record.text)) for record in records)
        return [(record.text, conversion(offsets, span)) for record, offsets in of_texts for span in record.spans]

    def misfits(spans: list[tuple[str, Span]]) -> int:
        return sum(_misfits(text, span) for text, span in spans)

    conversion: Conversion
    if _ends_are_inclusive(written):
        conversion = Offsets.from_inclusive
    elif misfits(converted(Offsets.from_utf16)) < misfits(written) + is_from_browser:
        conversion = Offsets.from_utf16
    elif misfits(written) >= max(2, 0.2 * len(written)) and not misfits(converted(Offsets.from_bytes)):
        conversion = Offsets.from_bytes
    else:
        return
    for record in records:
        offsets = Offsets(record.text)
        spans = [conversion(offsets, span) for span in record.spans]
        if moved := sum(new != old for new, old in zip(spans, record.spans, strict=True)):
            reading.count(CONVERSIONS[conversion], record.line, moved)
        record.spans = spans


def _ends_are_inclusive(spans: Sequence[tuple[str, Span]]) -> bool:
    """Whether most spans stop one character short of a word's end, or several would otherwise be empty."""
    if any(span.end >= len(text) for text, span in spans):
        return False
    empty = sum(span.start == span.end for _, span in spans)
    short = sum(not is_word_edge(text, span.end) for text, span in spans)
    still_cut = sum(not is_word_edge(text, span.end + 1) or text[span.end].isspace() for text, span in spans)
    is_likely = short >= max(2, 0.8 * len(spans)) or empty >= max(2, 0.01 * len(spans))
    return is_likely and still_cut <= 0.1 * len(spans)


def check_offsets(records: Sequence[Record], reading: Reading) -> None:
    """Refuse spans most of which start or end inside words, as they do if they count tokens or bytes."""
    cuts = [
        (_cuts_cased_word(record.text, span.start), _cuts_cased_word(record.text, span.end), record.line)
        for record in records
        for span in record.spans
    ]
    lines = [line for at_start, at_end, line in cuts if at_start or at_end]
    if len(lines) >= max(4, 0.6 * len(cuts)) and sum(at_start for at_start, _, _ in cuts) >= 0.25 * len(cuts):
        raise reading.error(
            f"{len(lines):,} of {len(cuts):,} spans start or end inside a word, so they seem not to count "
            f"characters. {reading.counting_advice}",
            lines[0],
        )


def _misfits(text: str, span: Span) -> bool:
    if not 0 <= span.start < span.end <= len(text):
        return True
    edges = (text[place - 1 : place + 1] for place in span[:2] if 0 < place < len(text))
    return any(map(str.isalnum, edges)) or text[span.start].isspace() or text[span.end - 1].isspace()


def _cuts_cased_word(text: str, place: int) -> bool:
    """Whether an offset cuts a word of a cased script. Others often lack spaces, or attach particles to names."""
    return 0 < place < len(text) and text[place - 1].lower() != text[place - 1].upper() and text[place].islower()
