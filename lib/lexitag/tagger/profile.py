"""Statistics of the training data, stored in a model so that drift in later text can be measured."""

from collections.abc import Iterable
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.normalise import normalise
from lexitag.state_dict import StateDict


class Measures(NamedTuple):
    """The statistics by which drift is measured. Each is None if it is not known."""

    unknown_words: float | None
    """The share of tokens that are not among the training data's common words."""
    entities_per_thousand_tokens: float | None
    mean_confidence: float | None


class Profile(NamedTuple):
    """The training data's common words and its measures."""

    words: NDArray[np.uint32]
    """The `word_hashes` of the common words. Rare ones are left out, since anyone can test a guess against a hash."""
    measures: Measures

    def to_state_dict(self) -> StateDict:
        return StateDict(self.measures._asdict(), {"words": self.words})

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        values = (stored.values[name] for name in Measures._fields)
        measures = Measures(*(None if value is None else float(value) for value in values))
        return cls(stored.array("words", np.uint32, (None,)), measures)


def word_hashes(tokens: Iterable[str]) -> NDArray[np.uint32]:
    """Return a hash of each token, which is the same in any letter case."""
    listed = list(tokens)
    hashes = {token: crc32(normalise(token).casefold().encode(errors="replace")) for token in set(listed)}
    return np.array([hashes[token] for token in listed], np.uint32)
