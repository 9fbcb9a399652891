"""Which line ends of a text end a paragraph, and which only wrap it."""

import re
from collections.abc import Iterator, Sequence

_WIDEST_WRAPPED_LINE = 132
_WIDEST_LIST_ITEM = 60
_MOST_WORDS_OF_LIST_ITEM = 8
_ENDS_HYPHENATED = re.compile(r"[^\s\d-][-‐\xad][ \t]*[\r\n]+\Z")
_CLAUSE_MARK = re.compile(r"[,;!?،؟।።፡、。，！？]|\.\s*\Z")


def paragraphs(lines: Sequence[str]) -> Iterator[str]:
    """Join the lines of hard-wrapped text, which come with their ends.

    A blank line, a heading, an item of a list and a paragraph on one line each end a paragraph.
    """
    start = 0
    for index in range(len(lines)):
        if not _is_wrapped(lines, index):
            yield "".join(lines[start : index + 1])
            start = index + 1


def _is_wrapped(lines: Sequence[str], index: int) -> bool:
    """Whether this line runs on into the next."""
    line = lines[index].rstrip()
    following = lines[index + 1].strip() if index + 1 < len(lines) else ""
    if not line or not following:
        return False
    if following[0].isalpha() and _ENDS_HYPHENATED.search(lines[index][-80:]):
        return True
    if _is_list_item(line) and _is_list_item(following):
        return False
    width = max(len(near.rstrip()) for near in lines[max(index - 1, 0) : index + 2])
    next_word = following.split(None, 1)[0]
    is_full = width <= _WIDEST_WRAPPED_LINE and len(line) + 1 + len(next_word) > 0.8 * width
    return is_full or next_word[0].islower()


def _is_list_item(line: str) -> bool:
    """Whether a line looks like a name or a term: a few words that are capitalised, or show no sign of a clause."""
    if len(line.strip()) > _WIDEST_LIST_ITEM or line.endswith("-"):
        return False
    if len(words := line.split()) > _MOST_WORDS_OF_LIST_ITEM:
        return False
    uncapitalised = [word for word in words if word[0].isalpha() and not word[0].isupper()]
    if not uncapitalised:
        return True
    if _CLAUSE_MARK.search(line):
        return False
    if not any(word[0].islower() for word in uncapitalised):  # a script without capitals
        return len(words) <= 4
    return len(words) <= 2 or (2 * len(uncapitalised) <= len(words) and not words[-1][0].islower())
