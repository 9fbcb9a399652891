"""Prepares the network's training batches: entity swapping, batching by length, and dropout masks."""

import numpy as np
from numpy.typing import NDArray

from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.states import States
from lexitag.tagger.network.lstm import Places

_MASK_LENGTH = 1_000_000


class DropoutMasks:
    """Dropout masks, cut from one long random array. Drawing each afresh would cost more than the LSTM does."""

    def __init__(self, rate: float, random: np.random.Generator) -> None:
        self._factors = ((random.random(_MASK_LENGTH, np.float32) >= rate) / (1 - rate)).astype(np.float32)
        self._random = random

    def draw(self, rows: int, width: int) -> Floats:
        """Return a mask that is 0 where a value is dropped, and 1 / (1 - rate) elsewhere."""
        if rows * width >= _MASK_LENGTH:
            return np.resize(self._factors, (rows, width))
        start = self._random.integers(_MASK_LENGTH - rows * width)
        return self._factors[start : start + rows * width].reshape(rows, width)


def swapped_entities(
    rows: NDArray[np.int32], bounds: Places, states: States, share: float, random: np.random.Generator
) -> tuple[Places, Places]:
    """Replace a share of the entities by others of their type. Return the new token positions and sentence bounds.

    `rows` are those of `Supervision`. An entity with an uncertain token is neither replaced nor used.
    """
    is_certain = rows < len(states)
    own = np.where(is_certain, rows, len(states) - 1)
    starts = np.flatnonzero(~states.continues[own] | ~np.roll(is_certain, 1))
    lengths = np.diff(starts, append=len(rows))
    is_whole = ~states.continues[own[starts]] & states.closes[own[starts + lengths - 1]]
    types, sources = np.where(is_whole, states.types[own[starts]], -1), np.arange(len(starts))
    for kind in range(states.types[-1] if states.spans else 0):
        entities = np.flatnonzero(types == kind)
        replaced = entities[random.random(len(entities)) < share]
        sources[replaced] = random.choice(entities, len(replaced))
    ends = np.concatenate([[0], np.cumsum(lengths[sources])])
    return _ranges(starts[sources], lengths[sources]), ends[np.searchsorted(starts, bounds)]


def shuffled_batches(lengths: Places, size: int, random: np.random.Generator) -> list[Places]:
    """The sentences' numbers in batches of about `size` tokens, each with sentences of like length."""
    sentences = np.argsort(np.log(lengths) + random.random(len(lengths)))
    batches = np.split(sentences, np.flatnonzero(np.diff(np.cumsum(lengths[sentences]) // size)) + 1)
    return [batches[number] for number in random.permutation(len(batches))]


def gathered(bounds: Places, sentences: Places) -> tuple[Places, Places]:
    """Return the token positions of the chosen sentences, concatenated, and the sentences' bounds among them."""
    lengths = bounds[sentences + 1] - bounds[sentences]
    return _ranges(bounds[sentences], lengths), np.concatenate([[0], np.cumsum(lengths)])


def _ranges(starts: Places, lengths: Places) -> Places:
    """Concatenate the ranges of integers that have these starts and lengths."""
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - np.cumsum(lengths), lengths)
