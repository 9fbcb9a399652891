"""Text that was rewritten for the tokeniser, and the way back to offsets in the text as it came."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Piece(NamedTuple):
    """New text, and the start and end of the old text that it stands for."""

    text: str
    start: int
    end: int


class Rewritten:
    """A text that is joined from pieces, each of which knows its place in an older text.

    Args:
        pieces: In order. One that is as long as its old text maps to it character by character, and any other as a
            whole.
        source: The older text, if that was rewritten too. Offsets then lead all the way back.
    """

    def __init__(self, pieces: Iterable[Piece], source: "Rewritten | None" = None) -> None:
        self._source = source
        self._bounds, self._starts, self._ends = array("q", [0]), array("q"), array("q")
        texts = []
        for text, start, end in pieces:
            if text:
                texts.append(text)
                self._bounds.append(self._bounds[-1] + len(text))
                self._starts.append(start)
                self._ends.append(end)
        self.text = "".join(texts)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Return the offsets of `text[start:end]`, which is not empty, in the text as it came."""
        start, end = self._old_character(start)[0], self._old_character(end - 1)[1]
        return self._source.original_span(start, end) if self._source else (start, end)

    def _old_character(self, offset: int) -> tuple[int, int]:
        piece = bisect_right(self._bounds, offset) - 1
        start, end = self._starts[piece], self._ends[piece]
        if end - start != self._bounds[piece + 1] - self._bounds[piece]:
            return start, end
        start += offset - self._bounds[piece]
        return start, start + 1


def replaced(text: str, changes: Iterable[Piece]) -> Iterator[Piece]:
    """Yield the pieces of a text with the changes made, which are in order and do not overlap."""
    position = 0
    for change in changes:
        yield Piece(text[position : change.start], position, change.start)
        yield change
        position = change.end
    yield Piece(text[position:], position, len(text))
