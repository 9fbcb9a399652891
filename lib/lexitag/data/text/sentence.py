"""The sentence and the data set, as every reader gives them and every tagger takes them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple, Self, SupportsIndex

from lexitag.data.text.labels import OUTSIDE, Scheme, Span, spans_of, split_label
from lexitag.data.text.nesting import layers_of

Possible = Mapping[str, float]
"""The labels that a token may have, each with a weight up to 1, such as a teacher's probability. Empty means any."""


class LabelSource(NamedTuple):
    """Where a sentence's labels came from, and how far they are trusted."""

    name: str = ""
    checked: bool = True
    """False for labels that a model or a list made. Those teach, and are never used to score a model."""
    weight: float = 1.0
    """How much the sentence counts in training."""
    types: frozenset[str] | None = None
    """The entity types that the source labels. Its `O` does not deny any other type. None means all types."""
    is_copy: bool = False
    """True for a sentence that was made from others. A word in it does not count as occurring once more."""


@dataclass(slots=True)
class Sentence:
    """One sentence's tokens, exactly as they were written, and whatever is known about their labels."""

    tokens: Sequence[str]
    labels: Sequence[str] = ()
    """IOB2 or plain tags, whatever the file's scheme was. Empty when unlabelled."""
    columns: Sequence[Sequence[str]] = ()
    """The file's further columns, such as a part of speech: `columns[c][token]`."""
    lines: Sequence[int] = ()
    """Each token's line in its file, from 1. Empty when there is no file."""
    text: str | None = None
    """The sentence as printed, where the file gives it."""
    document: int = 0
    """Consecutive sentences with the same number are one document."""
    source: LabelSource = LabelSource()  # noqa: RUF009 (a tuple)
    possible: Mapping[int, Possible] | None = None
    """The tokens whose label is not certain, by position. `labels` holds the best guess there, or else `O`."""
    inner: Sequence[Span] = ()
    """The spans that lie inside those of `labels`, by their start and with outer before inner."""

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def layers(self) -> list[list[Span]]:
        """The spans of `labels`, then those directly inside them, and so on. It is for spans, not for plain tags."""
        return layers_of([*spans_of(self.labels), *self.inner])

    @property
    def is_partial(self) -> bool:
        """Whether some token may have another label than the one in `labels`."""
        return bool(self.possible) or self.source.types is not None

    @property
    def has_probabilities(self) -> bool:
        """Whether its doubts are a teacher's probabilities, and not just sets of possible labels."""
        return any(weight < 1 for labels in (self.possible or {}).values() for weight in labels.values())

    @property
    def is_soft(self) -> bool:
        """Whether a teacher's probabilities say all there is to know about its labels, so that they can be imitated.

        They do not if a token is open or the source lacks some types. The tagger's own scores must decide there.
        """
        return self.has_probabilities and self.source.types is None and not self.open_tokens

    @property
    def open_tokens(self) -> list[int]:
        """The positions of the tokens that nobody labelled."""
        return [position for position, labels in (self.possible or {}).items() if not labels]

    def decided(self) -> Self:
        """A copy in which each token that is not open has just its likeliest label, so that others count as wrong."""
        return replace(self, possible={position: {} for position in self.open_tokens})

    def allows(self, position: int, label: str) -> bool:
        """Whether that label for the token at that position agrees with what is known."""
        if self.possible and position in self.possible:
            return not self.possible[position] or label in self.possible[position]
        if self.source.types is not None and self.labels[position] == OUTSIDE:
            return label == OUTSIDE or split_label(label)[1] not in self.source.types
        return label == self.labels[position]


@dataclass(slots=True)
class TextSentence(Sentence):
    """A sentence whose file gave only text. Its tokens follow the gold spans, so a model is scored on its `text`."""

    gap: str = "\n\n"
    """What stands between the sentence before and this one. A blank line parts two records."""
    units: str = ""
    """What its scripts without spaces were cut into, as in `Conventions.units`."""


@dataclass(slots=True)
class CorpusSentence(Sentence):
    """A sentence of raw text that knows the id of its line or row."""

    document_id: str = ""


@dataclass(slots=True)
class Answered(Sentence):
    """A sentence to tag, whose `labels` and `possible` are a teacher's answer, which a tagger may join with its own."""


@dataclass
class Dataset:
    """The sentences of one labelled file. None is empty, and all have the same number of columns."""

    sentences: list[Sentence]
    scheme: Scheme
    """How the file wrote its labels, and so how predictions are written."""
    source: str = ""
    format: str = "columns"
    warnings: list[str] = field(default_factory=list)

    @property
    def token_count(self) -> int:
        return sum(map(len, self.sentences))

    @property
    def column_count(self) -> int:
        """The number of columns besides the token and the label."""
        return len(self.sentences[0].columns) if self.sentences else 0

    @property
    def labels(self) -> list[Sequence[str]]:
        return [sentence.labels for sentence in self.sentences]

    @property
    def depth(self) -> int:
        """The number of layers of spans, which is 1 if none is nested."""
        return max((len(sentence.layers) for sentence in self.sentences if sentence.inner), default=1)

    def head(self, tokens: int) -> "Dataset":
        """The first sentences, up to the one that reaches this many tokens."""
        totals = accumulate(map(len, self.sentences), initial=0)
        return replace(
            self, sentences=[each for each, before in zip(self.sentences, totals, strict=False) if before < tokens]
        )

    def subset(self, indices: Iterable[SupportsIndex]) -> "Dataset":
        return replace(self, sentences=[self.sentences[index] for index in indices])


def judged_labels(sentence: Sentence, predicted: Sequence[str]) -> list[str]:
    """Return the predicted labels where they are provably wrong, and the sentence's own labels elsewhere.

    An entity with one wrong token is wrong as a whole. Labels are IOB2 or plain tags.
    """
    if not sentence.is_partial:
        return list(predicted)
    wrong = {place for place, label in enumerate(predicted) if not sentence.allows(place, label)}
    for start, end, name in spans_of(predicted):
        is_entity = predicted[start] != name  # and not a run of one plain tag
        if is_entity and not wrong.isdisjoint(range(start, end)):
            wrong.update(range(start, end))
    return [predicted[place] if place in wrong else own for place, own in enumerate(sentence.labels)]
