"""Which tags each word has, and how often: from a dictionary file, or from labelled sentences."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lexitag import limits
from lexitag.classic.trellis import Doubles
from lexitag.data.formats.files import text_lines
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError


class Dictionary(NamedTuple):
    words: list[str]
    tags: list[str]
    counts: Doubles
    """How often each word has each tag."""

    @classmethod
    def of(cls, pairs: Mapping[tuple[str, str], int], source: str | Path) -> Self:
        words, tags = sorted({normalise(word) for word, _ in pairs}), sorted({tag for _, tag in pairs})
        if len(tags) > limits.TRIGRAM_TAGS:
            raise LexitagError(
                f"here are {len(tags):,} different tags, and this kind's limit is {limits.TRIGRAM_TAGS}.", source
            )
        rows, columns = ({name: place for place, name in enumerate(names)} for names in (words, tags))
        counts = np.zeros((len(words), len(tags)))
        for (word, tag), count in pairs.items():
            counts[rows[normalise(word)], columns[tag]] += count
        return cls(words, tags, counts)

    @classmethod
    def from_labels(cls, data: Dataset) -> Self:
        return cls.of(
            Counter(pair for each in data.sentences for pair in zip(each.tokens, each.labels, strict=True)), data.source
        )

    def without_rare_tags(self, least_share: float) -> Self:
        return self._replace(counts=self.counts * (self.counts >= least_share * self.counts.max(axis=1, keepdims=True)))


def read_dictionary(path: Path) -> Dictionary:
    """A word and then its tags on each row. A tab after the word lets it hold spaces."""
    pairs: Counter[tuple[str, str]] = Counter()
    for number, line in enumerate(map(str.strip, text_lines(path)), 1):
        if line:
            word, *rest = line.split("\t" if "\t" in line else None, 1)
            if not rest:
                raise LexitagError("this row has no tag. Write a word, and then its possible tags.", path, number)
            pairs.update((word.strip(), tag) for tag in rest[0].split())
    if not pairs:
        raise LexitagError("this dictionary is empty.", path)
    return Dictionary.of(pairs, path)
