"""Undoes typography that hides words: escapes, odd characters, footnote marks, and hyphens in broken words."""

import html
import re
from collections.abc import Collection, Iterable, Iterator
from html.entities import html5
from itertools import chain

from lexitag.data.text.conventions import Conventions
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
_ESCAPE = re.compile(r"""\\(?:[nrt"'/]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})""")
_OTHER_BACKSLASH = re.compile(r"""\\(?:[^nrtu"'/]|u(?![0-9a-fA-F]{4})|[a-z]{2,20}\{)|\b[A-Za-z]:\\""")
"""Matches a backslash that is no escape of JSON's, as in a Windows path or in LaTeX."""
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_RAISED_DIGIT = re.compile("[¹²³⁰⁴-⁹]")
_RAISED_NUMBERS = re.compile("[¹²³⁰⁴-⁹]+(?:[,˒⁻–-][¹²³⁰⁴-⁹]+)*")
_BASE_OF_POWER = re.compile(r"(?:\A|[\s(/])(?:[\d.,]*[A-Za-z]|[\d.,]*[a-zµ]{2}|[\d.,]{0,3}|.*⁻)\Z")
"""Matches the end of a text that a raised digit belongs to, as in `x²`, `5km²` and `10³`."""
_BROKEN_WORD = re.compile(r"-(?<=[^\W\d_]{2}-) (?=([^\W\d_]+))")


def plain_typography(text: str, conventions: Conventions, source: Rewritten | None = None) -> Rewritten:
    """Return the text as a plain keyboard would have typed it, with the way back to its offsets.

    Args:
        text: Running text, without markup.
        conventions: Those of the tokeniser that will split it.
        source: What `text` was rewritten from, if anything.
    """
    result = Rewritten(replaced(text, _decoded_references(text)), source)
    if "\\" in result.text:
        result = _changed(result, _decoded_escapes(result.text))
    if not result.text.isascii() and _ODD_CHARACTERS.search(result.text):
        result = _changed(result, _plain_characters(result.text, conventions.narrow_letters))
    if not result.text.isascii() and _RAISED_DIGIT.search(result.text):
        result = _changed(result, _footnote_marks(result.text))
    if conventions.common_words and not conventions.tokenised and _BROKEN_WORD.search(result.text):
        result = _changed(result, _breaks_in_words(result.text, conventions.common_words))
    return result


def _changed(old: Rewritten, changes: Iterable[Piece]) -> Rewritten:
    return Rewritten(replaced(old.text, changes), old)


def _decoded_escapes(text: str) -> Iterator[Piece]:
    """Decode JSON's escapes, such as a backslash and `n`, in each line that has no backslash of another kind."""
    lines = (line for line in _LINE.finditer(text) if not _OTHER_BACKSLASH.search(line[0]))
    for found in chain.from_iterable(_ESCAPE.finditer(text, *line.span()) for line in lines):
        code = found[0][1:]
        yield Piece(chr(int(code[1:], 16)) if code[0] == "u" else _CONTROLS.get(code, code), *found.span())


def _footnote_marks(text: str) -> Iterator[Piece]:
    """Drop the raised numbers that follow a word or precede a name, but no power, charge or isotope's mass."""
    for found in _RAISED_NUMBERS.finditer(text):
        start, end = found.span()
        after = text[end : end + 3]
        is_inside = after[:1].islower() or after.startswith(("⁺", "⁻"))
        if after.istitle() and after.isalpha():
            yield Piece(" ", start, end)
        elif not is_inside and not _BASE_OF_POWER.search(text[max(start - 12, 0) : start]):
            yield Piece(" " if after[:1].isupper() else "", start, end)


def _breaks_in_words(text: str, common_words: Collection[str]) -> Iterator[Piece]:
    """Drop the hyphen and space that are left where a line once ended inside a word."""
    for found in _BROKEN_WORD.finditer(text):
        if text[found.start() - 1].islower() and found[1].islower() and found[1] not in common_words:
            yield Piece("", *found.span())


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
