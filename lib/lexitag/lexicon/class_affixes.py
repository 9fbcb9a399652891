"""The affix classifier, which guesses an unknown word's classes from its shape, its prefix and its suffix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import sorted_place
from lexitag.lexicon.words import Words
from lexitag.storage.state_dict import StateDict

CANDIDATES = 3
"""The most classes that a word or an affix can have."""
WHOLE = 255
"""Probabilities are stored as bytes, in which this value means 1."""

_LONGEST = 6
_LEAST_WORDS = 5
_PREFIX_WEIGHT = 0.5


def likeliest(
    rows: NDArray[np.integer], classes: NDArray[np.integer], weights: NDArray[np.number], row_count: int
) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """Return each row's top classes, padded with -1, and their shares of its weight. (row, class) must be unique."""
    order = np.lexsort((classes, -weights, rows))
    rows, classes, weights = rows[order], classes[order], weights[order]
    rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
    share = np.ceil(WHOLE * (weights / np.bincount(rows, weights)[rows]))
    kept = rank < CANDIDATES
    candidates = np.full((row_count, CANDIDATES), -1, np.int16)
    shares = np.zeros((row_count, CANDIDATES), np.uint8)
    candidates[rows[kept], rank[kept]] = classes[kept]
    shares[rows[kept], rank[kept]] = share[kept]
    return candidates, shares


@dataclass(frozen=True)
class AffixClassifier:
    """Prefix and suffix tries, flattened: an affix is found by its hash among sorted `keys`."""

    keys: NDArray[np.int64]
    candidates: NDArray[np.int16]
    shares: NDArray[np.uint8]

    @classmethod
    def learn(cls, words: Sequence[str], classes: NDArray[np.integer]) -> Self:
        """Learn from words and their classes. Each word counts once, since unknown words resemble the rare ones."""
        spelt = Words.of(words)
        keys = hashed_affixes(spelt.codes, spelt.starts, spelt.initials, np.arange(len(words)))
        affixes, rows, sizes = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
        useful = (sizes >= _LEAST_WORDS) & (affixes != 0)
        seen = useful[rows]
        width = int(classes.max(initial=0)) + 1
        cells = (np.cumsum(useful) - 1)[rows[seen]] * width + np.repeat(classes, 2 * (_LONGEST + 1))[seen]
        cells, counts = np.unique(cells, return_counts=True)
        return cls(affixes[useful], *likeliest(cells // width, cells % width, counts, int(useful.sum())))

    def to_state_dict(self) -> StateDict:
        return StateDict(arrays={"keys": self.keys, "candidates": self.candidates, "shares": self.shares})

    @classmethod
    def from_state_dict(cls, stored: StateDict, class_count: int) -> Self:
        keys = stored.array("keys", np.int64, (None,))
        shape = (len(keys), CANDIDATES)
        candidates = stored.array("candidates", np.int16, shape, within=(-1, class_count))
        return cls(keys, candidates, stored.array("shares", np.uint8, shape))


@kernel
def hashed_affixes(
    letters: NDArray[np.uint32], starts: NDArray[np.int64], initials: NDArray[np.int64], chosen: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Hash the chosen words' suffixes (side 0) and prefixes (side 1) of each length. A length past the word gets 0."""
    keys = np.zeros((len(chosen), 2, _LONGEST + 1), np.int64)
    for word in range(len(chosen)):
        start, length = starts[chosen[word]], starts[chosen[word] + 1] - 1 - starts[chosen[word]]
        for side in range(2):
            # key[0] = initial and side;  key[n] = (key[n - 1] * prime + letter n) mod 2^64
            key = np.uint64(1 + 2 * initials[chosen[word]] + side)
            keys[word, side, 0] = key
            for n in range(min(length, _LONGEST)):
                letter = letters[start + n if side else start + length - 1 - n]
                key = key * np.uint64(0x100000001B3) + np.uint64(letter)
                keys[word, side, n + 1] = key
    return keys


@kernel
def guessed(
    word_keys: NDArray[np.int64], keys: NDArray[np.int64], candidates: NDArray[np.int16], shares: NDArray[np.uint8]
) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """Return the classes and shares that `hashed_affixes` suggest. A word with no known affix gets class 0."""
    classes = np.full((len(word_keys), CANDIDATES), -1, np.int16)
    guessed_shares = np.zeros((len(word_keys), CANDIDATES), np.uint8)
    pool = np.empty(2 * CANDIDATES, np.int16)
    weights = np.empty(2 * CANDIDATES)
    for word in range(len(word_keys)):
        # weight(c) = P(c | longest known suffix) + _PREFIX_WEIGHT * P(c | longest known prefix)
        size = 0
        for side in range(2):
            row = -1
            for key in word_keys[word, side]:
                place = sorted_place(keys, key)
                if place < 0:
                    break
                row = place
            for k in range(CANDIDATES):
                if row < 0 or candidates[row, k] < 0:
                    break
                slot = 0
                while slot < size and pool[slot] != candidates[row, k]:
                    slot += 1
                if slot == size:
                    pool[slot], weights[slot] = candidates[row, k], 0.0
                    size += 1
                weights[slot] += shares[row, k] * (_PREFIX_WEIGHT if side else 1.0)
        classes[word, 0], guessed_shares[word, 0] = 0, WHOLE
        for k in range(min(size, CANDIDATES)):
            slot = 0
            for other in range(1, size):
                slot = other if weights[other] > weights[slot] else slot
            classes[word, k], guessed_shares[word, k] = pool[slot], max(1, int(weights[slot] / (1 + _PREFIX_WEIGHT)))
            weights[slot] = -1.0
    return classes, guessed_shares
