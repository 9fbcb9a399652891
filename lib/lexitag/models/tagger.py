"""What every kind of tagger can do."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol, Self

from lexitag.parts import Parts
from lexitag.text.sentence import Sentence


class Scored(NamedTuple):
    """One sentence's labels, with a probability for each token.

    A kind that knows the probability of a whole span gives it to each of the span's tokens; the others give
    each token's own. An entity's confidence is the least over its tokens.
    """

    labels: list[str]
    confidences: list[float]


class Tagger(Protocol):
    """Takes sentences that are not empty, with tokens as they came. Gives valid IOB2, or plain tags."""

    kind: ClassVar[str]

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]: ...

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]: ...

    def to_parts(self) -> Parts: ...

    @classmethod
    def from_parts(cls, parts: Parts) -> Self:
        """Check every shape and index with `Parts.array` before a kernel can read it."""
        ...
