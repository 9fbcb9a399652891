"""What a file holds, for a look before training."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from lexitag.data.formats.files import Source, text_lines
from lexitag.data.text.documents import documents_of
from lexitag.data.text.labels import OUTSIDE, Scheme, units_of
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset

_NUMBERED_SENTENCE = re.compile(r"[0-9]+\t[^\t]+ [^\t]+ [^\t]+")
_LONG_SENTENCE = 1000
_RARE_SHARE = 0.02


def describe(data: Dataset, others: Sequence[Dataset] = ()) -> dict[str, Any]:
    """Count what a data set holds, and how many of its sentences each of the `others` has too."""
    entities = Counter(
        span.label for each in data.sentences for span in [*units_of(each.labels, data.scheme), *each.inner]
    )
    theirs = {other.source: set(_wordings(other)) for other in others}
    return {
        "format": data.format,
        "scheme": data.scheme.value,
        "documents": len(documents_of(data)),
        "sentences": len(data.sentences),
        "tokens": data.token_count,
        "further_columns": data.column_count,
        "layers": data.depth,
        "sentence_lengths": _lengths(list(map(len, data.sentences))),
        "entities": dict(entities.most_common()),
        "shared_sentences": {
            source: sum(each in known for each in _wordings(data)) for source, known in theirs.items()
        },
        "warnings": [*data.warnings, *_oddities(data, entities)],
    }


def is_leipzig(path: Source, encoding: str) -> bool:
    """Whether most of a file's first lines are a number, a tab and a raw sentence, as in the Leipzig corpora."""
    lines = [line for line, _ in zip(text_lines(path, encoding), range(50), strict=False) if line.strip()]
    return 2 * sum(bool(_NUMBERED_SENTENCE.fullmatch(line.rstrip())) for line in lines) > len(lines)


def describe_leipzig(path: Source, encoding: str) -> dict[str, Any]:
    """Describe a Leipzig file of numbered raw sentences. Its tokens are counted by splitting at spaces."""
    lengths = [len(line.split()) - 1 for line in text_lines(path, encoding) if line.strip()]
    counts = {"sentences": len(lengths), "tokens": sum(lengths), "sentence_lengths": _lengths(lengths), "entities": {}}
    return {"format": "leipzig", **counts, "warnings": ["this is raw text, without labels: name it in corpus.paths"]}


def _lengths(lengths: list[int]) -> dict[str, int]:
    return {"shortest": min(lengths), "median": int(np.median(lengths)), "longest": max(lengths)}


def _wordings(data: Dataset) -> list[tuple[str, ...]]:
    return [tuple(map(normalise, sentence.tokens)) for sentence in data.sentences]


def _oddities(data: Dataset, entities: Counter[str]) -> list[str]:
    """Return warnings about very long sentences, broken words, and rare types that look like typos."""
    found = []
    if long := [sentence for sentence in data.sentences if len(sentence) > _LONG_SENTENCE]:
        found.append(
            f"sentences of over {_LONG_SENTENCE:,} tokens, which may lack their separators: {len(long):,} "
            f"(first at line {long[0].lines[0]})"
        )
    rows = (row for sentence in data.sentences for row in zip(sentence.tokens, sentence.lines, strict=True))
    if broken := [line for token, line in rows if unicodedata.category(token[0])[0] == "M"]:
        found.append(
            f"tokens that start with a combining mark, as in a broken word: {len(broken):,} (first at line {broken[0]})"
        )
    for rare, count in entities.items():
        for usual, usual_count in entities.items():
            slip = _is_slip(rare.casefold(), usual.casefold(), data.scheme is not Scheme.PLAIN)
            if slip and count < _RARE_SHARE * usual_count and usual != OUTSIDE:
                found.append(f"likely typo {rare} ({count:,}) for {usual} ({usual_count:,}); mend it, or --map it")
    return found


def _is_slip(one: str, other: str, loosely: bool) -> bool:
    """Whether two names are equal or, if `loosely`, differ only in the order of letters or by one extra letter."""
    longer, shorter = sorted((one, other), key=len, reverse=True)
    if one == other or not loosely:
        return one == other
    return sorted(one) == sorted(other) or any(longer[:at] + longer[at + 1 :] == shorter for at in range(len(longer)))
