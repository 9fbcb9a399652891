"""The ways in which tools count a span's offsets, turned into code points with the end exclusive."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

from lexitag.data.formats.mentions import is_word_edge
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import Record
from lexitag.data.text.labels import Span

COUNTING_NAMES = ("characters", "characters-inclusive", "utf16", "bytes", "tokens", "tokens-inclusive", "strings")
"""What may follow a colon in --format."""
GUESSED_COUNTINGS = {
    "utf16": "spans whose offsets count UTF-16 units",
    "characters-inclusive": "spans whose ends are inclusive",
    "short-line-ends": "spans whose offsets count CRLF as one character",
    "bytes": "spans whose offsets count bytes",
}
"""The countings that are tried when code points do not fit, each with its warning."""
_WIDTHS: dict[str, Callable[[str], int]] = {
    "utf16": lambda character: 2 if character > "\uffff" else 1,
    "short-line-ends": lambda character: 0 if character == "\r" else 1,
    "bytes": lambda character: len(character.encode(errors="replace")),
}


@lru_cache(maxsize=8)
def counted_offsets(text: str, counting: str) -> Sequence[int]:
    """Return the offset of each character of a text, and of its end, by a counting such as `utf16` or `bytes`."""
    if counting == "utf16" and max(text, default="") <= "\uffff":
        return range(len(text) + 1)
    return array("q", accumulate(map(_WIDTHS[counting], text), initial=0))


def in_code_points(text: str, span: Span, counting: str) -> Span:
    """Convert a span whose offsets count that way. An offset outside the text stays outside it."""
    if counting not in _WIDTHS:
        return span._replace(end=span.end + (counting == "characters-inclusive"))
    start, end = (bisect_left(counted_offsets(text, counting), at) if at > 0 else at for at in span[:2])
    return Span(start, end, span.label)


def is_quoted(text: str, span: Span, quote: str) -> bool:
    """Whether the quote is the span's text. Label Studio writes a line end in a quote as a backslash and an n."""
    return text[span.start : span.end].split() in (quote.split(), re.sub(r"\\[nr]", " ", quote).split())


def convert_unquoted(records: Sequence[Record], is_from_browser: bool, reading: Reading) -> None:
    """Convert the offsets of spans that quote no text, by the way of counting that cuts the fewest words.

    Of code points and UTF-16 units, a tie goes to the one that the tool is known for.
    """
    written = [(record.text, span) for record in records for span in record.spans]

    def misfits(counting: str) -> int:
        return sum(is_misfit(text, in_code_points(text, span, counting)) for text, span in written)

    if _ends_are_inclusive(written):
        counting = "characters-inclusive"
    elif misfits("utf16") < misfits("characters") + is_from_browser:
        counting = "utf16"
    elif misfits("characters") >= max(2, 0.2 * len(written)) and not misfits("bytes"):
        counting = "bytes"
    else:
        return
    for record in records:
        spans = [in_code_points(record.text, span, counting) for span in record.spans]
        if moved := sum(new != old for new, old in zip(spans, record.spans, strict=True)):
            reading.count(GUESSED_COUNTINGS[counting], record.line, moved)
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
        (cuts_cased_word(record.text, span.start), cuts_cased_word(record.text, span.end), record.line)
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


def is_misfit(text: str, span: Span) -> bool:
    """Whether a span lies outside the text, cuts a word, or has white space at an edge."""
    if not 0 <= span.start < span.end <= len(text):
        return True
    edges = (text[place - 1 : place + 1] for place in span[:2] if 0 < place < len(text))
    return any(map(str.isalnum, edges)) or text[span.start].isspace() or text[span.end - 1].isspace()


def cuts_cased_word(text: str, place: int) -> bool:
    """Whether an offset cuts a word of a cased script. Others often lack spaces, or attach particles to names."""
    return 0 < place < len(text) and text[place - 1].lower() != text[place - 1].upper() and text[place].islower()
