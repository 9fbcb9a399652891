"""A batch of sentences as arrays, so that strings are handled once for each distinct word."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, count

import numpy as np

from lexitag.features.hashing import Ids
from lexitag.text.normalise import normalise
from lexitag.text.sentence import Sentence


def distinct(strings: Iterable[str]) -> tuple[list[str], Ids]:
    """The distinct strings, normalised, and each string's position among them."""
    strings = list(strings)
    position = dict(zip(dict.fromkeys(strings), count()))
    return list(map(normalise, position)), np.fromiter(map(position.__getitem__, strings), np.int32, len(strings))


class Tokens:
    """Token t is `words[types[t]]`; sentence s holds tokens `starts[s]` up to `starts[s + 1]`."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.words, self.types = distinct(chain.from_iterable([sentence.tokens for sentence in sentences]))
        self.starts = np.fromiter(accumulate(map(len, sentences), initial=0), np.int64, len(sentences) + 1)

    def file_column(self, number: int) -> tuple[list[str], Ids]:
        """A further column of the user's file, from 1."""
        return distinct(chain.from_iterable([sentence.columns[number - 1] for sentence in self.sentences]))
