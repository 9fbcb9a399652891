"""A word as the counts of its relatives: the words that share its stem and differ in their suffix class."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lexitag.classic.trellis import Doubles
from lexitag.data.formats.files import text_lines
from lexitag.errors import LexitagError

NEIGHBOURS = 5
_SHORTEST_STEM = 3
_DELTA = 2


class SuffixClasses:
    """Classes of suffixes, each with its spellings. Class 0 is the empty suffix."""

    def __init__(self, spellings: Sequence[Sequence[tuple[str, str]]]) -> None:
        self._spellings = [[("", "")], *spellings]

    @classmethod
    def read(cls, path: Path | None) -> Self:
        with resources.as_file(resources.files(__package__) / "english.suffixes") as english:
            rows = [(number, line.lower().split()) for number, line in enumerate(text_lines(path or english), 1)]
        rows = [(number, row) for number, row in rows if row and not row[0].startswith("#")]
        for number, row in rows:
            if len(row) < 2 or any(spelling[0] == ">" for spelling in row):
                raise LexitagError("write a class's name and then its spellings, as in: ed ed ied>y", path, number)
        return cls([[spelling.partition(">")[::2] for spelling in row[1:]] for _, row in rows])

    def class_of(self, word: str) -> int:
        fits = (
            (len(suffix), -number)
            for number, spellings in enumerate(self._spellings)
            for suffix, _ in spellings
            if word.endswith(suffix) and (len(word) - len(suffix) >= _SHORTEST_STEM or not suffix)
        )
        return -max(fits)[1]

    def vector(self, word: str, counts: Mapping[str, int]) -> list[int]:
        """The counts of -x+y for each class y, where x is the word's own class; and then of +y, the word itself
        first."""
        own = self.class_of(word)
        stems = set(self._stems(word, own)) if own else set()
        return [
            sum(counts.get(form, 0) for form in {form for base in bases for form in self._forms(base, number)})
            for bases in (stems, {word})
            for number in range(len(self._spellings))
        ]

    def _stems(self, word: str, number: int) -> Iterator[str]:
        for suffix, ending in self._spellings[number]:
            if word.endswith(suffix) and len(stem := word.removesuffix(suffix)) > 1:
                yield stem + ending
                if not ending and stem[-1] == stem[-2]:
                    yield stem[:-1]

    def _forms(self, stem: str, number: int) -> Iterator[str]:
        for suffix, ending in self._spellings[number]:
            if stem.endswith(ending):
                yield stem.removesuffix(ending) + suffix
                if suffix and not ending:
                    yield stem + stem[-1] + suffix


def distances(ours: NDArray[np.number], theirs: NDArray[np.number], measure: str) -> Doubles:
    """Return the distance from each of our words to each of theirs: the paper's BinDist, its RFDist, or their sum."""
    from scipy.spatial.distance import cdist

    has_ours, has_theirs = np.sign(ours).astype(float), np.sign(theirs).astype(float)
    binary = has_ours @ (1 - has_theirs.T) + (1 - has_ours) @ has_theirs.T
    if measure == "bin":
        return binary
    one, other = (rows / np.maximum(rows.sum(axis=1, keepdims=True), 1) for rows in (ours, theirs))
    # RFDist = RFsame + delta RFdiff, and the city-block distance is RFsame + RFdiff
    unshared = one @ (1 - has_theirs.T) + (1 - has_ours) @ other.T
    return cdist(one, other, "cityblock") + (_DELTA - 1) * unshared + binary * (measure == "both")


def square_root_smoothed(shares: Doubles) -> Doubles:
    """Of a row's n possible tags, the i-th likeliest gets a share in proportion to sqrt(n + 1 - i)."""
    ranks = np.argsort(-shares, axis=1, kind="stable").argsort(axis=1)
    scores = np.sqrt(np.maximum(np.count_nonzero(shares, axis=1, keepdims=True) - ranks, 0))
    return scores / scores.sum(axis=1, keepdims=True)
