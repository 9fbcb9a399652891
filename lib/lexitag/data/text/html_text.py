"""The text that a reader sees in HTML."""

import re
from html.parser import HTMLParser

from lexitag.data.text.rewriting import Piece, Rewritten, replaced

_BLOCKS = re.compile(
    "address|article|aside|blockquote|body|button|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption|figure|"
    "footer|form|h[1-6r]|head|header|html|legend|li|main|menu|nav|[ou]l|option|p|pre|section|select|summary|t[dhr]|"
    "table|textarea|title"
)
_HIDDEN = frozenset(["iframe", "noscript", "rp", "rt", "script", "style", "svg", "template"])
_BETWEEN_BLOCKS = "\n\n\n"
"""With only one blank line between them, blocks could be taken for the lines of double-spaced text."""
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SEPARATORS = {"br": "\n", "img": " ", "input": " "}
_SPACES = re.compile(r"[ \t\r\n\f]{2,}|[\t\r\n\f]")


def html_text(html: str, source: Rewritten | None = None) -> Rewritten:
    """Return a page's text, with blank lines between its blocks. Character references are left as they are."""
    parser = _TextParser(html)
    # Both replacements keep the length. With them the parser decodes nothing, and reads `<![` as browsers do.
    masked = html.replace("&", " ").replace("<![", "<!?")
    for opening, closing in (("<!--", "-->"), ("<", ">")):  # the parser takes quadratic time on what is never closed
        closed, mark, rest = masked.rpartition(closing)
        masked = closed + mark + rest.replace(opening, "?" * len(opening))
    parser.feed(masked)
    parser.close()
    return Rewritten(parser.pieces, source)


class _TextParser(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.pieces: list[Piece] = []
        self._html = html
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", html))]
        self._hidden: list[str] = []
        """The open elements whose content is not shown."""
        self._in_pre = False
        self._in_sup = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._separate(tag)
        if tag in _HIDDEN:
            self._hidden.append(tag)
        self._in_pre |= tag == "pre"
        self._in_sup |= tag == "sup"

    def handle_endtag(self, tag: str) -> None:
        for closed in ("rp", "rt") if tag == "ruby" else (tag,):  # the end tags of those two may be left out
            if closed in _HIDDEN and closed in self._hidden:
                del self._hidden[self._hidden.index(closed) :]
        self._in_pre &= tag != "pre"
        self._in_sup &= tag != "sup" and not _BLOCKS.fullmatch(tag)
        if tag not in _SEPARATORS:
            self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._hidden:
            return
        offset = self._offset()
        text = self._html[offset : offset + len(data)]
        if self._in_sup and text.isdecimal():  # it may be a footnote's mark
            text = text.translate(_RAISED)
        spaces = () if self._in_pre else (Piece(" ", *found.span()) for found in _SPACES.finditer(text))
        self.pieces += (Piece(new, offset + start, offset + end) for new, start, end in replaced(text, spaces))

    def _separate(self, tag: str) -> None:
        if not self._hidden:
            separator = _BETWEEN_BLOCKS if _BLOCKS.fullmatch(tag) else _SEPARATORS.get(tag, "")
            self.pieces.append(Piece(separator, self._offset(), self._offset()))

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column
