"""Finds the other mentions of a document's names, and of their parts, which redaction hides too."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate

import regex

from lexitag.data.text.labels import Span
from lexitag.data.text.scripts import UNSPACED

_WORD = regex.compile(rf"(?V1)([[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+|[{UNSPACED}])")
"""A word, or one character of a script without spaces."""
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_LONGEST_NAME = 100


def other_mentions(
    text: str, names: Mapping[str, str], is_common: Callable[[str], bool], is_prose: bool = True
) -> Iterator[Span]:
    """Yield each place in the text that has one of the names or a part of one, with that name's label.

    Args:
        text: One document.
        names: The names that were found in it, each with its label.
        is_common: Whether a word in lower case is among the commonest of its language.
        is_prose: False for addresses and attributes, where a name may have any letter case and be joined to others.
    """
    if not names:
        return
    pieces = _WORD.split(text)
    words = pieces[1::2]
    counts = Counter(words)
    has_capitals = not text.islower()
    parts: dict[str, str] = {}
    lengths = defaultdict[str, set[int]](set)
    for name, label in names.items():
        own = _WORD.findall(name)
        if len(own) > 1 and name.startswith(own[0]) and len(name) <= _LONGEST_NAME:
            lengths[own[0]].add(len(name))
        for word in own:
            is_usually_small = has_capitals and (word.islower() or counts[word.lower()] > counts[word])
            if len(word) > (3 if word.isdecimal() else 1) and not (is_usually_small and is_common(word.lower())):
                parts.setdefault(word.casefold(), label)
    labels = {}
    for word in counts:
        if label := _label_of(word.casefold(), parts, is_prose):
            is_small = is_prose and has_capitals and word.islower()
            if not (is_small and (is_common(word) or word not in parts)):
                labels[word] = label
    offsets = list(accumulate(map(len, pieces)))
    sought = labels.keys() | lengths.keys()
    for place in [place for place, word in enumerate(words) if word in sought]:
        start = offsets[2 * place]
        for length in lengths.get(words[place], ()):
            if (name := text[start : start + length]) in names:
                yield Span(start, start + len(name), names[name])
        if words[place] in labels:
            yield Span(start, offsets[2 * place + 1], labels[words[place]])


def _label_of(word: str, parts: Mapping[str, str], is_prose: bool) -> str:
    """Return the label of the part that a word is, perhaps with an ending as in `Wilsons`, or else nothing."""
    if word in parts or len(word) > _LONGEST_NAME:
        return parts.get(word, "")
    shortest = max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM) if is_prose else _SHORTEST_STEM
    for length in range(shortest, len(word)):
        if word[:length] in parts:
            return parts[word[:length]]
        if not is_prose and word[-length:] in parts:
            return parts[word[-length:]]
    return ""
