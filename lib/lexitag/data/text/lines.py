"""Which line ends of a text end a paragraph and which only wrap it, and where a table's rows part into cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

_WIDEST_WRAPPED_LINE = 132
_NARROWEST_DOUBLE_SPACED_LINE = 30
_WIDEST_LIST_ITEM = 60
_MOST_WORDS_OF_LIST_ITEM = 8
_WIDE_GAP = 4
"""Justified prose seldom has this many spaces between two words."""
_ENDS_HYPHENATED = re.compile(r"[^\s\d-][-‐\xad][ \t]*[\r\n]+\Z")
_CLAUSE_MARK = re.compile(r"[,;!?،؟।።፡、。，！？]|\.\s*\Z")
_ENDS_SENTENCE = re.compile(r"""[.:!?؟।።。！？]["'”’»)]*\Z""")
_GAP = re.compile(r"(?<=\S)(?:[ \xa0]*\t[ \t\xa0]*|[ \xa0]{2,})(?=\S)")
_SIGN_OF_LOG = re.compile(r"=(?<=\w=)\S|:(?<=\d:)\d\d:\d\d|\[[A-Za-z]\S{0,40}\]")
"""Matches `key=value`, a time with seconds, or a word in square brackets."""


def paragraphs(lines: Sequence[str]) -> Iterator[str]:
    """Yield the stretches that no sentence runs out of. `lines` come with their ends, and hard-wrapped ones are joined.

    A blank line, a heading, an item of a list, a table's cell and a paragraph on one line each end a paragraph.
    """
    if len(lines) == 1:
        yield from _cells(lines, 0)
        return
    lines = _single_spaced(lines)
    rows = [_cells(lines, index) for index in range(len(lines))]
    held: list[str] = []
    for index, cells in enumerate(rows):
        *finished, last = cells
        yield from finished
        held.append(last)
        is_before_row = index + 1 < len(rows) and len(rows[index + 1]) > 1
        if is_before_row or (finished and _is_list_item(last)) or not _is_wrapped(lines, index):
            yield "".join(held)
            held = []


def _is_wrapped(lines: Sequence[str], index: int) -> bool:
    """Whether this line runs on into the next."""
    following = lines[index + 1].strip() if index + 1 < len(lines) else ""
    if not following or not (line := lines[index].rstrip()):
        return False
    if following[0].isalpha() and _ENDS_HYPHENATED.search(lines[index][-80:]):
        return True
    if _is_list_item(line) and _is_list_item(following):
        return False
    width = max(len(near.rstrip()) for near in lines[max(index - 1, 0) : index + 2])
    next_word = following.split(None, 1)[0]
    is_full = width <= _WIDEST_WRAPPED_LINE and len(line) + 1 + len(next_word) > 0.8 * width
    return (is_full or next_word[0].islower()) and not (_is_logged(line) and _is_logged(following))


def _is_logged(line: str) -> bool:
    return bool(_SIGN_OF_LOG.search(line))


def _is_list_item(line: str) -> bool:
    """Whether a line looks like a name or a term: a few words that are capitalised, or show no sign of a clause."""
    if len(line.strip()) > _WIDEST_LIST_ITEM or line.endswith("-"):
        return False
    if len(words := line.split()) > _MOST_WORDS_OF_LIST_ITEM:
        return False
    uncapitalised = [word for word in words if _is_uncapitalised(word)]
    if not uncapitalised:
        return True
    if _CLAUSE_MARK.search(line):
        return False
    if not any(word[0].islower() for word in uncapitalised):  # a script without capitals
        return len(words) <= 4
    return len(words) <= 2 or (2 * len(uncapitalised) <= len(words) and not words[-1][0].islower())


def _is_uncapitalised(word: str) -> bool:
    return word[0].isalpha() and not word[0].isupper()


def _single_spaced(lines: Sequence[str]) -> list[str]:
    """Return the lines, with each blank one that only stands between two wrapped lines added to the line before it."""
    joined: list[str] = []
    for index, line in enumerate(lines):
        if index and line.isspace() and _wraps_over_blank(lines, index - 1):
            joined[-1] += line
        else:
            joined.append(line)
    return joined


def _wraps_over_blank(lines: Sequence[str], index: int) -> bool:
    """Whether this line, which a blank one follows, is a line of double-spaced prose that runs on into the next.

    It must break off in mid-sentence at the right margin. A heading may do that by chance, so the next line must
    start in lower case, or else a line near this one must break off so too.
    """
    if not _NARROWEST_DOUBLE_SPACED_LINE <= len(lines[index]) <= _WIDEST_WRAPPED_LINE:
        return False
    near = {place: lines[place].rstrip() for place in range(index - 6, index + 7, 2) if 0 <= place < len(lines)}
    width = max(map(len, near.values()))

    def is_full(place: int) -> bool:
        line = near.get(place)
        following = near.get(place + 2)
        if not line or not following or not lines[place + 1].isspace():
            return False
        return len(line) + 1 + len(following.split(None, 1)[0]) > 0.85 * width

    def breaks_off(place: int) -> bool:
        return is_full(place) and not _ENDS_SENTENCE.search(near[place])

    if width > _WIDEST_WRAPPED_LINE or not breaks_off(index):
        return False
    if near[index + 2].lstrip()[0].islower() and not "".join(near.values()).islower():
        return True
    is_prose = any(_ENDS_SENTENCE.search(line) or ". " in line for line in near.values())
    has_like_line = any(
        breaks_off(index + step) or (is_full(index + step) and breaks_off(index + 2 * step)) for step in (-2, 2)
    )
    return is_prose and has_like_line


def _cells(lines: Sequence[str], index: int) -> list[str]:
    """Cut a line after each tab or run of spaces that parts two cells of a table."""
    line = lines[index]
    if "\t" not in line and "  " not in line and "\xa0" not in line:
        return [line]
    gaps = list(_GAP.finditer(line))
    ends = [gap.end() for gap in gaps]
    parts = [line[start:end] for start, end in zip([0, *ends], [*ends, len(line)], strict=True)]
    are_in_clause = [
        _is_uncapitalised(before.rsplit(None, 1)[-1]) and _is_uncapitalised(after) for before, after in pairwise(parts)
    ]
    if len(line.split()) == len(parts) and sum(are_in_clause) > max(2, len(gaps) / 3):
        return [line]  # prose with a tab or several spaces after every word
    is_justified = any(is_in and len(gap[0]) < _WIDE_GAP for gap, is_in in zip(gaps, are_in_clause, strict=True))
    beside = [*lines[max(index - 1, 0) : index], *lines[index + 1 : index + 2]]
    columns = {gap.end() for near in beside for gap in _GAP.finditer(near)}
    cells = [[parts[0]]]
    for gap, before, after in zip(gaps, parts, parts[1:], strict=False):
        items = _is_list_item(before) + _is_list_item(after)
        is_wide = len(gap[0]) >= (_WIDE_GAP if is_justified else _WIDE_GAP - 1)
        is_in_row = not is_justified and (len(gaps) > 1 or gap.end() in columns)
        if "\t" in gap[0] or (is_wide and items) or (is_in_row and items == 2):
            cells.append([])
        cells[-1].append(after)
    return list(map("".join, cells))
