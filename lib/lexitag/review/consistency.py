"""Phrases that a training set labels in more than one way."""

from collections import Counter, defaultdict
from typing import NamedTuple

from lexitag.data.text.labels import OUTSIDE, join_label, spans_of
from lexitag.data.text.sentence import Dataset


class Conflict(NamedTuple):
    phrase: str
    labels: list[tuple[str, int]]
    """Each type, or O, with its count, the commonest first."""

    @property
    def exceptions(self) -> int:
        return sum(count for _, count in self.labels[1:])


def conflicts(data: Dataset) -> list[Conflict]:
    """Return the conflicts, those with most exceptions first. A phrase that is mostly O, such as `May`, is left out."""
    counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    lengths: dict[str, set[int]] = defaultdict(set)
    for sentence in data.sentences:
        for start, end, label in spans_of(sentence.labels):
            counts[tuple(sentence.tokens[start:end])][label] += 1
            lengths[sentence.tokens[start]].add(end - start)
    for sentence in data.sentences:
        for start, token in enumerate(sentence.tokens):
            for length in lengths.get(token, ()):
                phrase = tuple(sentence.tokens[start : start + length])
                if (
                    len(phrase) == length
                    and phrase in counts
                    and {*sentence.labels[start : start + length]} == {OUTSIDE}
                    and not sentence.allows(start, join_label("B", next(iter(counts[phrase]))))
                ):
                    counts[phrase][OUTSIDE] += 1
    found = [Conflict(" ".join(phrase), labels.most_common()) for phrase, labels in counts.items() if len(labels) > 1]
    return sorted((each for each in found if each.labels[0][0] != OUTSIDE), key=lambda each: -each.exceptions)
