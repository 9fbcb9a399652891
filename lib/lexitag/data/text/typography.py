"""Undoes typography that hides words: character references, zero-width characters and full-width letters."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from lexitag.data.text.rewriting import Piece, Rewritten, replaced
from lexitag.data.text.scripts import EAST_ASIAN, PLAIN_LETTERS, UNSPACED

_REFERENCE = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,8};|[A-Za-z][A-Za-z0-9]{1,31};)")
"""Matches a character reference, even one that was escaped more than once, such as `&amp;eacute;`."""
_ODD_CHARACTERS = re.compile("[\u200b-\u200d\u2060\ufeff]+|[\ufb00-\ufb06\uff01-\uff5e\U0001d400-\U0001d7ff]")
_ZERO_WIDTH = "\u200b\u200c\u200d\u2060\ufeff"
_LINE = re.compile(r"[^\r\n]+")
_EAST_ASIAN = re.compile(f"[{EAST_ASIAN}]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_FIRST_SCRIPT_WITH_JOINERS = "\u0590"
"""Latin, Greek, Cyrillic and Armenian come before Hebrew, and spell nothing with the zero-width joiners."""


def plain_typography(text: str, narrow_letters: bool = False, source: Rewritten | None = None) -> Rewritten:
    """Return the text as a plain keyboard would have typed it, with the way back to its offsets.

    Args:
        text: Running text, without markup.
        narrow_letters: Replace full-width letters and digits even in a line of Chinese, Japanese or Korean.
        source: What `text` was rewritten from, if anything.
    """
    result = Rewritten(replaced(text, _decoded_references(text)), source)
    if result.text.isascii() or not _ODD_CHARACTERS.search(result.text):
        return result
    return Rewritten(replaced(result.text, _plain_characters(result.text, narrow_letters)), result)


def _decoded_references(text: str) -> Iterator[Piece]:
    for found in _REFERENCE.finditer(text):
        if found[1][0] == "#" or found[1] in html5:
            yield Piece(html.unescape(f"&{found[1]}"), *found.span())
        elif found[0].startswith("&amp;"):  # as in `R&amp;D;`
            yield Piece("&", found.start(), found.start(1))


def _plain_characters(text: str, narrow_letters: bool) -> Iterator[Piece]:
    for line in _LINE.finditer(text):
        is_east_asian = bool(_EAST_ASIAN.search(text, *line.span()))
        for found in _ODD_CHARACTERS.finditer(text, *line.span()):
            odd, (start, end) = found[0], found.span()
            if odd[0] in _ZERO_WIDTH:
                if not _has_meaning(odd, text[max(start - 1, 0) : start] + text[end : end + 1]):
                    yield Piece("", start, end)
            elif not (is_east_asian and "\uff01" <= odd <= "\uff5e") or (narrow_letters and odd.isalnum()):
                yield Piece(PLAIN_LETTERS[ord(odd)], start, end)


def _has_meaning(zero_width: str, neighbours: str) -> bool:
    """Whether zero-width characters separate words, as in Khmer, or are spelling, as in Persian, Indic and emoji."""
    if "\u200c" in zero_width or "\u200d" in zero_width:
        return any(each >= _FIRST_SCRIPT_WITH_JOINERS and not "\u1e00" <= each <= "\u206f" for each in neighbours)
    return "\u200b" in zero_width and bool(_UNSPACED.search(neighbours))
