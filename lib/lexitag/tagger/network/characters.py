"""A convolution over a word's characters: each filter reads three in a row, and gives its highest value in the word."""

from collections.abc import Sequence, Set
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, load, maximum, splat, store
from lexitag.lexicon.hashing import Ids, lines_of, sorted_place, spelt
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.crf.lattice import FORBIDDEN, Floats
from lexitag.tagger.network.lstm import Places
from lexitag.tagger.network.optimisers import adam

FILTERS = 64
_WINDOW = 3
_DIMENSIONS = 24
_MOST_CHARACTERS = 1000
_EDGE = ord("\n")


class Convolution(NamedTuple):
    """The trained filters, multiplied out with the characters' embeddings."""

    alphabet: NDArray[np.uint32]
    """Code points, in order. The line feed stands for a word's edge."""
    table: Floats
    """For each place in the window, what each character adds to each filter. A last row is for unknown characters."""

    def to_state_dict(self) -> StateDict:
        return StateDict(arrays={"alphabet": self.alphabet, "table": self.table.astype(np.float16)})

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        alphabet = stored.array("alphabet", np.uint32, (None,))
        return cls(alphabet, stored.array("table", np.float16, (_WINDOW, len(alphabet) + 1, None)).astype(np.float32))


class ConvolutionTrainer:
    """Trains the convolution on a training file's distinct words. A character that occurs once counts as unknown."""

    def __init__(self, words: Sequence[str], random: np.random.Generator, made_up: Set[str] = frozenset()) -> None:
        """The characters of those words that are `made_up` are not counted."""
        codes, self._starts = spelt(lines_of(words))
        counted = spelt(lines_of([each for each in words if each not in made_up])).codes
        found, counts = np.unique(counted, return_counts=True)
        common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts > 1), _MOST_CHARACTERS)]
        self._alphabet = np.union1d(found[common], _EDGE).astype(np.uint32)
        self._rows = _rows(codes, self._alphabet)
        self.embeddings = random.normal(0, 0.5, (len(self._alphabet) + 1, _DIMENSIONS)).astype(np.float32)
        shape = _WINDOW, _DIMENSIONS, FILTERS
        self.filters = random.normal(0, (_WINDOW * _DIMENSIONS) ** -0.5, shape).astype(np.float32)
        self._moments = [np.zeros((2, each.size), np.float32) for each in (self.embeddings, self.filters)]

    def forward(self, words: Ids) -> tuple[Floats, Places]:
        """Return each filter's highest value in each word, and the window where it occurs, both as [word, filter]."""
        return _max_pool(self._rows, self._starts[words], self._starts[words + 1], self.embeddings @ self.filters)

    def gradients(self, windows: Places, errors: Floats) -> tuple[Floats, Floats]:
        """Return the gradients of `embeddings` and `filters`, given the gradient of `forward`'s values."""
        by_table = _scatter_errors(self._rows, windows, errors, len(self.embeddings))
        return (by_table @ self.filters.transpose(0, 2, 1)).sum(axis=0), self.embeddings.T @ by_table

    def step(self, gradients: Sequence[Floats], step: int, rate: float) -> None:
        parts = zip((self.embeddings, self.filters), gradients, self._moments, strict=True)
        for weights, gradient, (means, squares) in parts:
            adam(weights.reshape(-1), gradient.reshape(-1), means, squares, step, rate)

    def trained(self) -> Convolution:
        return Convolution(self._alphabet, (self.embeddings @ self.filters).astype(np.float16).astype(np.float32))


@kernel
def _rows(codes: NDArray[np.uint32], alphabet: NDArray[np.uint32]) -> Ids:
    """Return each character's row of the table. The row of a word's edge is added at the start and at the end."""
    rows = np.empty(len(codes) + 2, np.int32)
    for at in range(len(rows)):
        code = codes[at - 1] if 0 < at <= len(codes) else np.uint32(_EDGE)
        row = sorted_place(alphabet, code)
        rows[at] = row if row >= 0 else len(alphabet)
    return rows


@kernel
def _max_pool(rows: Ids, starts: Places, ends: Places, table: Floats) -> tuple[Floats, Places]:
    """Max-pool the filters over each word. There is a window around each character: window w is `rows[w : w + 3]`."""
    pooled = np.full((len(starts), table.shape[2]), -np.inf, np.float32)
    windows = np.zeros(pooled.shape, np.int64)
    for word in range(len(starts)):
        highest, places = pooled[word], windows[word]
        for window in range(starts[word], max(ends[word] - 1, starts[word] + 1)):
            first, second, third = table[0, rows[window]], table[1, rows[window + 1]], table[2, rows[window + 2]]
            for at in range(len(highest)):
                value = first[at] + second[at] + third[at]
                places[at] = window if value > highest[at] else places[at]
                highest[at] = max(value, highest[at])
    return pooled, windows


@kernel
def write_pooled(
    codes: NDArray[np.uint32], starts: Places, alphabet: NDArray[np.uint32], table: Floats, dense: Floats
) -> None:
    """Write what `_max_pool` gives for the words of `Spelt(codes, starts)` into the last columns of `dense`."""
    rows, (_, characters, filters), width = _rows(codes[: starts[len(dense)]], alphabet), table.shape, dense.shape[1]
    for word in range(len(dense)):
        for block in range(0, filters, LANES):
            highest = splat(FORBIDDEN)
            for window in range(starts[word], max(starts[word + 1] - 1, starts[word] + 1)):
                value = splat(0.0)
                for place in range(_WINDOW):
                    value = value + load(table, (place * characters + rows[window + place]) * filters + block)
                highest = maximum(highest, value)
            store(dense, (word + 1) * width - filters + block, highest)


@kernel
def _scatter_errors(rows: Ids, windows: Places, errors: Floats, characters: int) -> Floats:
    by_table = np.zeros((_WINDOW, characters, errors.shape[1]), np.float32)
    for word in range(len(errors)):
        for at in range(errors.shape[1]):
            for place in range(_WINDOW):
                by_table[place, rows[windows[word, at] + place], at] += errors[word, at]
    return by_table
