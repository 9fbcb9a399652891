"""Raw sentences as EM sees them: any number of batches, over which one function is summed."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lexitag import limits
from lexitag.data.formats.files import text_lines
from lexitag.data.text.documents import batches
from lexitag.data.text.normalise import normalise
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.tagger.features.tokens import distinct

MOST_WORDS = 300_000
BATCH_TOKENS = 5_000

Lines = Sequence[Sequence[str]]
Encode = Callable[[str], int]
"""A function from a normalised word to its symbol number."""


class SentenceBatch(NamedTuple):
    symbols: NDArray[np.int64]
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, sentences: Lines, encode: Encode) -> Self:
        words, types = distinct(chain.from_iterable(sentences))
        return cls(np.array(list(map(encode, words)), np.int64)[types], np.cumsum([0, *map(len, sentences)]))

    def shifted(self, values: NDArray[Any], by: int, edge: int) -> NDArray[Any]:
        """For each token, the value of its neighbour before (-1) or after (1) it in its sentence, or else `edge`."""
        moved = np.roll(values, -by)
        moved[self.bounds[:-1] if by < 0 else self.bounds[1:] - 1] = edge
        return moved


Total = Callable[[Callable[[SentenceBatch], Any]], Any]
"""Applies a function to every batch, and gives the results as `added` sums them."""


class Corpus(Protocol):
    def word_counts(self) -> Counter[str]:
        """Return the counts of the MOST_WORDS commonest normalised words, by falling count and then by spelling."""

    def encoded(self, encode: Encode) -> AbstractContextManager[Total]: ...


def added(one: Any, other: Any) -> Any:
    """Add two numbers or arrays, or two lists of them element by element."""
    return list(map(added, one, other)) if isinstance(one, list) else one + other


class LocalCorpus:
    """A corpus read without Spark. Encoded batches are kept in a temporary file, so memory does not grow with it."""

    def __init__(self, read: Callable[[], Iterable[Sequence[str]]]) -> None:
        self._read = read

    def word_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for token, count in Counter(chain.from_iterable(self._read())).items():
            counts[normalise(token)] += count
        return Counter(dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:MOST_WORDS]))

    @contextmanager
    def encoded(self, encode: Encode) -> Iterator[Total]:
        with tempfile.TemporaryFile() as file:
            sizes = []
            for sentences in batches(self._read(), BATCH_TOKENS):
                batch = SentenceBatch.of(sentences, encode)
                file.writelines(array.tobytes() for array in batch)
                sizes.append([array.nbytes for array in batch])

            def total(function: Callable[[SentenceBatch], Any]) -> Any:
                file.seek(0)
                batches = (
                    SentenceBatch(*(np.frombuffer(file.read(size), np.int64).copy() for size in pair)) for pair in sizes
                )
                return reduce(added, map(function, batches))

            yield total


def lines_as_sentences(paths: Sequence[Path], tokeniser: Tokeniser, encoding: str) -> Iterator[list[str]]:
    for path in paths:
        found = False
        for number, line in enumerate(text_lines(path, encoding), 1):
            for tokens in tokeniser.split(line):
                if len(tokens) > limits.SENTENCE_TOKENS:
                    raise LexitagError(
                        f"this line is over the limit of {limits.SENTENCE_TOKENS:,} tokens.", path, number
                    )
                found = True
                yield tokens
        if not found:
            raise LexitagError("this file holds no text.", path)
