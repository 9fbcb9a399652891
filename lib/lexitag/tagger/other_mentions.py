"""Finds the other mentions of a document's names, and of their parts, which redaction hides too."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache

import numpy as np
import regex

from lexitag.data.text.labels import Span
from lexitag.data.text.scripts import UNSPACED

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = regex.compile(f"(?V1){_LETTER}+")
_JOINED = regex.compile(f"(?V1)(?<={_LETTER}){_LETTER}{{1,100}}")
"""Matches the rest of a word from within it. In a script without spaces, a word may begin and end anywhere."""
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_LONGEST_NAME = 100
_BUCKETS = 1 << 14


def other_mentions(
    text: str, names: Mapping[str, str], is_common: Callable[[str], bool], is_prose: bool = True
) -> Iterator[Span]:
    """Yield each place in the text that has one of the names or a word of one, with that name's label.

    Args:
        text: One document.
        names: The names that were found in it, each with its label.
        is_common: Whether a word in lower case is among the commonest of its language.
        is_prose: False for addresses and attributes, where a name may have any letter case and be joined to others.
    """
    sought = {small: (part, label) for name, label in reversed(list(names.items())) for small, part in _parts(name)}
    found = []
    for start, end in occurrences(_lowered(text), sought):
        is_stem = end - start >= _SHORTEST_STEM
        if _JOINED.match(text, start) and (is_prose or not is_stem):
            continue
        ending = _JOINED.match(text, end)
        if not ending or (is_stem and (len(ending[0]) <= _LONGEST_ENDING or not is_prose)):  # as in `Wilsons`
            found.append((start, end, ending.end() if ending else end))
    counts = Counter(text[start:end] for start, end, last in found if end == last)
    has_capitals = not text.islower()
    for start, end, last in found:
        small = _lowered(text[start:end])
        part, label = sought[small]
        is_small_here = is_prose and text[start:last].islower()
        is_usually_small = part.islower() or counts[small] > counts[part]
        if has_capitals and (is_small_here or is_usually_small) and is_common(small):
            continue
        if not (has_capitals and is_small_here and last > end):
            yield Span(start, last, label)


@lru_cache(10_000)
def _parts(name: str) -> list[tuple[str, str]]:
    """Return a name and those of its words that can tell something, each in lower case and as it is written."""
    parts = (part for part in (name, *_WORD.findall(name)) if len(part) <= _LONGEST_NAME)
    return [(_lowered(part), part) for part in parts if len(part) > (3 if part.isdecimal() else 1)]


def _lowered(text: str) -> str:
    """Return a text in lower case, with every character in its place."""
    return text.replace("İ", "I").lower().replace("ς", "σ")


def occurrences(text: str, strings: Collection[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each of the strings in the text, in a time that hardly grows with their number.

    Each string has two characters or more. Only the places whose next two or three characters hash like a string's
    first ones are looked at.
    """
    if not strings:
        return
    codes = np.frombuffer(f"{text}  ".encode("utf-32-le", "surrogatepass"), np.uint32)
    pairs = codes[:-2] * 131 + codes[1:-1]
    lengths = defaultdict[str, set[int]](set)
    for string in strings:
        lengths[string[:3]].add(len(string))
    for size in {len(head) for head in lengths}:
        is_head = np.zeros(_BUCKETS, bool)
        is_head[[_hash(head) for head in lengths if len(head) == size]] = True
        hashes = pairs if size == 2 else pairs * 131 + codes[2:]
        for start in np.flatnonzero(is_head.take(hashes & _BUCKETS - 1)).tolist():
            for length in lengths.get(text[start : start + size], ()):
                if text[start : start + length] in strings and start + length <= len(text):
                    yield start, start + length


def _hash(head: str) -> int:
    pair = ord(head[0]) * 131 + ord(head[1])
    return (pair if len(head) == 2 else pair * 131 + ord(head[2])) % _BUCKETS
