"""Finds which entity type holds people's names, by their form and whatever the type is called."""

from collections import defaultdict
from collections.abc import Sequence

from lexitag.data.text.labels import OUTSIDE, Scheme, spans_of
from lexitag.data.text.sentence import Dataset

_FEWEST_FULL_NAMES = 10
_LEAST_SHARE = 0.25


def is_full_name(tokens: Sequence[str]) -> bool:
    """Whether the tokens are two or three words, each with a capital and a small letter."""
    return 2 <= len(tokens) <= 3 and all(each[:1].isalpha() and each.lower() != each != each.upper() for each in tokens)


def personal_type(data: Dataset) -> str | None:
    """Return the type with the highest share of full names that hold no ordinary word, or None if none has many."""
    if data.scheme is Scheme.PLAIN:
        return None
    sentences = [each for each in data.sentences if not each.source.is_copy]
    pairs = (pair for each in sentences for pair in zip(each.tokens, each.labels, strict=True))
    ordinary = {token for token, label in pairs if label == OUTSIDE}
    names = defaultdict(set)
    for sentence in sentences:
        for start, end, label in spans_of(sentence.labels):
            names[label].add(tuple(sentence.tokens[start:end]))
    shares = {}
    for label, own in sorted(names.items()):
        full = sum(is_full_name(name) and ordinary.isdisjoint(map(str.lower, name)) for name in own)
        if full >= max(_FEWEST_FULL_NAMES, _LEAST_SHARE * len(own)):
            shares[label] = full / len(own)
    return max(shares, key=shares.__getitem__, default=None)
