"""What every kind of tagger can do."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol, Self

from lexitag.data.text.sentence import Sentence
from lexitag.storage.state_dict import StateDict


class Scored(NamedTuple):
    """One sentence's labels, with a probability for each token.

    A kind that knows the probability of a whole span gives it to each of the span's tokens; the others give
    each token's own. An entity's confidence is the least over its tokens.
    """

    labels: list[str]
    confidences: list[float]


class Tagger(Protocol):
    """A tagger takes non-empty sentences of unnormalised tokens, and returns valid IOB2 labels or plain tags.

    The sentences are those of whole documents, in order. One document's labels never depend on another's.
    """

    kind: ClassVar[str]

    @property
    def tags(self) -> Sequence[str]:
        """Every label that it can give."""
        ...

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]: ...

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]: ...

    def to_state_dict(self) -> StateDict: ...

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        """Check every shape and index with `StateDict.array` before a kernel can read it."""
        ...
