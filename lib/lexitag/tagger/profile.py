"""Statistics of the corpus or the training data, stored in a model so that drift in later text can be measured."""

from collections.abc import Iterable
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.normalise import normalise
from lexitag.storage.state_dict import StateDict


class Measures(NamedTuple):
    """The statistics by which drift is measured. Each is None if it is not known."""

    unknown_words: float | None
    """The share of tokens that are not among the profile's common words."""
    entities_per_thousand_tokens: float | None
    mean_confidence: float | None


class Profile(NamedTuple):
    """The common words of the text that a model learned from, and its measures."""

    words: NDArray[np.uint32]
    """The `word_hashes` of the common words. Rare ones are left out, since anyone can test a guess against a hash."""
    measures: Measures
    errors: Measures | None = None
    """The measures' standard errors, if they are of the corpus. Labelled sentences are seldom a fair sample."""

    def to_state_dict(self) -> StateDict:
        return StateDict(
            self.measures._asdict() | ({"errors": list(self.errors)} if self.errors else {}), {"words": self.words}
        )

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        values = (stored.values[name] for name in Measures._fields)
        measures = Measures(*(None if value is None else float(value) for value in values))
        errors = Measures(*map(float, stored.values["errors"])) if "errors" in stored.values else None
        return cls(stored.array("words", np.uint32, (None,)), measures, errors)


def word_hashes(tokens: Iterable[str]) -> NDArray[np.uint32]:
    """Return a hash of each token, which is the same in any letter case."""
    listed = list(tokens)
    hashes = {token: crc32(normalise(token).casefold().encode(errors="replace")) for token in set(listed)}
    return np.array([hashes[token] for token in listed], np.uint32)
