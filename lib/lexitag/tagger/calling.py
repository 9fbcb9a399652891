"""What a student stores so that a teacher can be on call, and the doubt by which it picks the teacher's sentences."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from lexitag.data.text.sentence import Sentence

if TYPE_CHECKING:
    from lexitag.tagger.crf.tagger import CrfTagger

DEFAULT_SHARE = 0.2
COUNTS = ("tokens", "sent", "failed", "capped")
"""Tokens: all of them, those sent to the teacher, those of them that it failed on, and doubted ones over a cap."""


class Calling(NamedTuple):
    """All values are JSON's. None says where a teacher is, or names code: the user does that."""

    doubts: Sequence[float]
    """The doubt at evenly spaced quantiles of the reserved text's tokens, from the least to the greatest."""
    weight: float
    """The teacher's part in the scores of a sentence that it has answered, from 0 to 1."""
    label_map: Mapping[str, str] = {}
    descriptions: Mapping[str, str] = {}
    """What `teacher.types` was in training."""
    language_model: str | None = None
    """The name that a language model had on its server."""
    types: Mapping[str, Sequence[str]] = {}
    """For each kind of teacher, the types that it gave in training. Its silence denies no other."""

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "doubts": list(map(float, values["doubts"])), "weight": float(values["weight"])})

    def threshold(self, share: float) -> float:
        """The doubt that sentences holding this share of the reserved text's tokens lie above."""
        if share in (0, 1):
            return -inf if share else inf
        return float(np.interp(1 - share, np.linspace(0, 1, len(self.doubts)), self.doubts))


def doubts_of(tagger: "CrfTagger", sentences: Sequence[Sentence]) -> list[float]:
    """Each sentence's expected mistakes for a token: 1 less the probability, summed over its entities and O tokens."""
    lattice = tagger.lattice(sentences)
    probabilities = tagger.crf.probabilities(lattice.scores, lattice.bounds, lattice.path, tagger.temperature)
    mistakes = (1 - probabilities.astype(np.float64)) * ~tagger.crf.states.continues[lattice.path]
    return list((np.add.reduceat(mistakes, lattice.bounds[:-1]) / np.diff(lattice.bounds)).tolist())


def summary_of(counts: Mapping[str, int]) -> str:
    """Say in a sentence what the `COUNTS` are."""
    tokens, sent, failed, capped = (counts[name] for name in COUNTS)
    said = f"The teacher was sent {sent:,} of {tokens:,} tokens ({sent / max(tokens, 1):.1%})."
    if failed:
        said += f" It failed on {failed:,} of them, which have the student's labels."
    if capped:
        said += f" {capped:,} more were doubted but not sent, since this text raises far more doubt than the corpus."
    return said
