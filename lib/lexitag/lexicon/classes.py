"""Induced word classes, and the Viterbi trigram tagger that picks one for each token."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import prefetch
from lexitag.lexicon.class_affixes import CANDIDATES, AffixClassifier, guessed, hashed_affixes
from lexitag.lexicon.hashing import Ids, Keys, find_all, indexed
from lexitag.storage.state_dict import StateDict

MOST_CLASSES = 1000
CANDIDATE_KEYS = 2 * CANDIDATES
NO_TRANSITIONS = tuple(
    np.zeros((1,) * rank, dtype) for rank, dtype in zip((1, 1, 1, 1, 2, 1), ("i4", "u8", *["f4"] * 4), strict=True)
)
"""Stands in for `WordClasses.transitions` where there are no classes."""

_SMOOTHING = 20.0
"""The weight, in observations, of the lower-order estimate when a transition probability is smoothed."""
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
"""A trigram's number times this is its key. It is odd, so no two trigrams share one."""


@dataclass(frozen=True)
class WordClasses:
    """The word classes and their tagger. Classes count from 0; in a trigram, `class_count` is a sentence's edge."""

    class_count: int
    candidates: NDArray[np.int16]
    """The classes of each word of the lexicon, likeliest first, padded with -1."""
    shares: NDArray[np.uint8]
    """The word's probability of each of those classes, out of 255."""
    trigrams: NDArray[np.int16]
    """The sequences of three classes that the raw text has, sorted."""
    trigram_counts: NDArray[np.float32]
    affixes: AffixClassifier

    @cached_property
    def best(self) -> NDArray[np.int32]:
        """Each lexicon word's likeliest class, or -1."""
        return self.candidates[:, 0].astype(np.int32)

    @property
    def candidate_tables(self) -> tuple[NDArray[Any], ...]:
        """The arrays that the kernel `write_candidates` finds a word's classes in."""
        return self.candidates, self.shares, self.affixes.keys, self.affixes.candidates, self.affixes.shares

    def pruned(self, word_count: int) -> Self:
        """Return a copy with only the `word_count` commonest words, and at most as many trigrams."""
        kept = np.sort(np.argsort(-self.trigram_counts, kind="stable")[:word_count])
        words = self.candidates[:word_count], self.shares[:word_count]
        return type(self)(self.class_count, *words, self.trigrams[kept], self.trigram_counts[kept], self.affixes)

    @cached_property
    def transitions(self) -> tuple[NDArray[Any], ...]:
        """The arrays from which `best_classes` works out the probability of a class c after the classes a and b.

        P(c | a, b) = (n(a, b, c) + s P(c | b)) / (n(a, b) + s) with s = _SMOOTHING; P(c | b) likewise from P(c).
        """
        size = self.class_count + 1
        first, second, third = self.trigrams.T.astype(np.int32)
        history = first * size + second
        known = (history * size + third).astype(np.uint64) * _SPREAD
        scale = 1 / (np.bincount(history, self.trigram_counts, size * size) + _SMOOTHING)
        pairs = np.bincount(second * size + third, self.trigram_counts, size * size).reshape(size, size)
        prior = (pairs.sum(axis=0) + 1) / (pairs.sum() + size)
        backoff = _SMOOTHING * (pairs + _SMOOTHING * prior) / (pairs.sum(axis=1, keepdims=True) + _SMOOTHING)
        tables = (array.astype(np.float32) for array in (scale, backoff, prior))
        counts = np.append(self.trigram_counts, np.float32(0))  # the last is for a trigram that is not found
        return indexed(known), known, counts, *tables

    def to_state_dict(self) -> StateDict:
        names = ("candidates", "shares", "trigrams", "trigram_counts")
        stored = StateDict({"class_count": self.class_count}, {name: getattr(self, name) for name in names})
        stored.put_nested("affixes", self.affixes.to_state_dict())
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict, word_count: int) -> Self:
        count = stored.values["class_count"]
        if type(count) is not int or not 0 <= count <= MOST_CLASSES:
            raise ValueError("the number of classes is out of range")
        trigrams = stored.array("trigrams", np.int16, (None, 3), within=(0, count + 1))
        return cls(
            count,
            stored.array("candidates", np.int16, (word_count, CANDIDATES), within=(-1, count)),
            stored.array("shares", np.uint8, (word_count, CANDIDATES)),
            trigrams,
            stored.array("trigram_counts", np.float32, (len(trigrams),)),
            AffixClassifier.from_state_dict(stored.nested("affixes"), count),
        )


@kernel
def write_candidates(
    codes: NDArray[np.uint32], starts: NDArray[np.int64], initials: NDArray[np.int64], ids: Ids, tables: Any, keys: Keys
) -> None:
    """Start each word's row with its candidate classes, plus 1, and their shares. Its id is `ids[word, 0]`."""
    candidates, shares, affixes, affix_candidates, affix_shares = tables
    unknown, count = np.empty(len(ids), np.int64), 0
    for word in range(len(ids)):
        if ids[word, 0] < 0 or candidates[ids[word, 0], 0] < 0:
            unknown[count], count = word, count + 1
            continue
        for k in range(CANDIDATES):
            keys[word, k], keys[word, CANDIDATES + k] = candidates[ids[word, 0], k] + 1, shares[ids[word, 0], k]
    hashed = hashed_affixes(codes, starts, initials, unknown[:count])
    candidates, shares = guessed(hashed, affixes, affix_candidates, affix_shares)
    for row in range(count):
        for k in range(CANDIDATES):
            keys[unknown[row], k], keys[unknown[row], CANDIDATES + k] = candidates[row, k] + 1, shares[row, k]


@kernel
def best_classes(
    keys: Keys,
    token_types: NDArray[np.int32],
    starts: NDArray[np.int64],
    slots: Ids,
    known: Keys,
    counts: NDArray[np.float32],
    scale: NDArray[np.float32],
    backoff: NDArray[np.float32],
    prior: NDArray[np.float32],
) -> NDArray[np.int32]:
    """Each token's class by Viterbi, from the keys that `write_candidates` wrote and `WordClasses.transitions`."""
    size, longest, tags = len(prior), 0, np.full(len(token_types), -1, np.int32)
    if size == 1:
        return tags
    for sentence in range(len(starts) - 1):
        longest = max(longest, starts[sentence + 1] - starts[sentence])
    # Places 0 and 1 are the edge before the sentence, and the edge follows it once more.
    options = np.empty((longest + 3, CANDIDATES), np.int32)
    emissions = np.empty((longest + 3, CANDIDATES))
    widths = np.empty(longest + 3, np.int32)
    back = np.zeros((longest + 3, CANDIDATES, CANDIDATES), np.int8)
    best = np.empty((2, CANDIDATES, CANDIDATES))
    wanted = np.empty((longest + 3) * CANDIDATES**3, np.uint64)
    found = np.empty(len(wanted), np.int32)
    for sentence in range(len(starts) - 1):
        start, end = starts[sentence] - 2, starts[sentence + 1] - starts[sentence] + 2
        for t in (0, 1, end):
            options[t, 0], emissions[t, 0], widths[t] = size - 1, 1.0, 1
        for t in range(2, end):
            word, k = token_types[start + t], 0
            while k < CANDIDATES and keys[word, k]:
                options[t, k] = np.int64(keys[word, k]) - 1
                emissions[t, k] = np.uint8(keys[word, CANDIDATES + k]) / prior[options[t, k]]
                k += 1
            widths[t] = k
        # The sentence's trigrams are looked up together, so that their cache misses overlap.
        count = 0
        for t in range(2, end + 1):
            for j in range(widths[t - 1] if widths[t - 2] * widths[t - 1] * widths[t] > 1 else 0):
                for k in range(widths[t]):
                    for i in range(widths[t - 2]):
                        history = options[t - 2, i] * size + options[t - 1, j]
                        wanted[count] = np.uint64(history * size + options[t, k]) * _SPREAD
                        count += 1
                    prefetch(scale, options[t - 1, j] * size + options[t, k])
                    prefetch(backoff, options[t - 1, j] * size + options[t, k])
        find_all(slots, known, wanted[:count], found)
        count = 0
        # best[t, b, c] = P(c | word t) / P(c) * max over a of best[t - 1, a, b] * P(c | a, b), rescaled at each t
        best[1, 0, 0] = top = 1.0
        for t in range(2, end + 1):
            if widths[t - 2] * widths[t - 1] * widths[t] == 1:
                best[t & 1, 0, 0] = top = 1.0
                back[t, 0, 0] = 0
                continue
            rescale, top = 1 / top, 0.0
            for j in range(widths[t - 1]):
                for k in range(widths[t]):
                    b, c = options[t - 1, j], options[t, k]
                    highest, came_from = -1.0, 0
                    for i in range(widths[t - 2]):
                        history = options[t - 2, i] * size + b
                        seen = counts[found[count]]
                        count += 1
                        score = best[(t - 1) & 1, i, j] * (seen + backoff[b, c]) * scale[history]
                        if score > highest:
                            highest, came_from = score, i
                    best[t & 1, j, k], back[t, j, k] = highest * emissions[t, k] * rescale, came_from
                    top = max(top, best[t & 1, j, k])
        j, k = 0, 0
        for i in range(1, widths[end - 1]):
            if best[end & 1, i, 0] > best[end & 1, j, 0]:
                j = i
        for t in range(end, 2, -1):
            tags[start + t - 1] = options[t - 1, j]
            j, k = back[t, j, k], j
    return tags
