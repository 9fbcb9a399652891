"""The network's view of an epoch: sentences with swapped entities, batches of like length, and dropout."""

import numpy as np
from numpy.typing import NDArray

from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.states import States
from lexitag.tagger.network.lstm import Places

_MASK_LENGTH = 1_000_000


class DropoutMasks:
    """Slices of one long random array: drawing each mask afresh would cost more than the LSTM does."""

    def __init__(self, rate: float, random: np.random.Generator) -> None:
        self._factors = ((random.random(_MASK_LENGTH, np.float32) >= rate) / (1 - rate)).astype(np.float32)
        self._random = random

    def draw(self, rows: int, width: int) -> Floats:
        """0 where a value is dropped, and elsewhere the factor that keeps the mean."""
        if rows * width >= _MASK_LENGTH:
            return np.resize(self._factors, (rows, width))
        start = self._random.integers(_MASK_LENGTH - rows * width)
        return self._factors[start : start + rows * width].reshape(rows, width)


def swapped_entities(
    gold: NDArray[np.int32], bounds: Places, states: States, share: float, random: np.random.Generator
) -> tuple[Places, Places]:
    """The text with a share of its entities replaced by others of their type: token positions and sentence bounds."""
    starts = np.flatnonzero(~states.continues[gold])
    lengths, types = np.diff(starts, append=len(gold)), states.types[gold[starts]]
    sources = np.arange(len(starts))
    for kind in range(states.types[-1] if states.spans else 0):
        entities = np.flatnonzero(types == kind)
        replaced = entities[random.random(len(entities)) < share]
        sources[replaced] = random.choice(entities, len(replaced))
    ends = np.concatenate([[0], np.cumsum(lengths[sources])])
    return _ranges(starts[sources], lengths[sources]), ends[np.searchsorted(starts, bounds)]


def shuffled_batches(
    positions: Places, bounds: Places, size: int, random: np.random.Generator
) -> list[tuple[Places, Places]]:
    """Token positions and sentence bounds for batches of about `size` tokens, in sentences of like length."""
    lengths = np.diff(bounds)
    sentences = np.argsort(np.log(lengths) + random.random(len(lengths)))
    batches = np.split(sentences, np.flatnonzero(np.diff(np.cumsum(lengths[sentences]) // size)) + 1)
    return [
        (positions[_ranges(bounds[batch], lengths[batch])], np.concatenate([[0], np.cumsum(lengths[batch])]))
        for batch in (batches[number] for number in random.permutation(len(batches)))
    ]


def _ranges(starts: Places, lengths: Places) -> Places:
    """The numbers of several ranges, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - np.cumsum(lengths), lengths)
