"""Precision, recall and F1: over spans by conlleval's rules, or over tokens where the tags are plain."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.labels import Scheme, Span, units_of
from lexitag.data.text.nesting import layers_of


@dataclass(frozen=True)
class Counts:
    """Numbers of spans or tokens. The measures run from 0 to 1, and are 0 where they are undefined."""

    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.predicted + self.gold) if self.correct else 0.0

    def to_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "correct", "predicted", "gold")}


@dataclass(frozen=True)
class Scores(Counts):
    """The counts and scores of all entity types together, with breakdowns by type and by sentence."""

    by_type: dict[str, Counts]
    by_sentence: NDArray[np.int64] = field(compare=False, repr=False)
    """A row of (correct, predicted, gold) counts for each sentence, for the bootstrap."""
    tokens: int = 0
    correct_tokens: int = 0
    layers: str = ""
    """Which layers are counted, if the gold entities or the model's nest: `all` or `outer`."""
    by_layer: tuple["Scores", ...] = ()
    """If all are counted: each layer's counts, outermost first. There an entity must be in the right layer too."""

    @property
    def types(self) -> dict[str, Counts]:
        """`by_type`, under the name that `evaluate --json` uses."""
        return self.by_type

    @property
    def accuracy(self) -> float:
        return self.correct_tokens / self.tokens if self.tokens else 0.0


def score(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]], scheme: Scheme) -> Scores:
    """Score each sentence's labels. Spans may be in any prefixed scheme; accuracy compares labels as written."""
    pairs = list(zip(gold, predicted, strict=True))
    if any(len(truth) != len(guess) for truth, guess in pairs):
        raise ValueError("a sentence has different numbers of gold and predicted labels")
    return score_spans(
        ((units_of(truth, scheme), units_of(guess, scheme)) for truth, guess in pairs),
        tokens=sum(map(len, gold)),
        correct_tokens=sum(sum(map(eq, truth, guess)) for truth, guess in pairs),
    )


def score_layers(pairs: Iterable[tuple[Sequence[Span], Sequence[Span]]]) -> Scores:
    """Score nested spans as `score_spans` does, and each layer apart. Spans come with outer before inner."""
    pairs = list(pairs)
    layered = [list(zip_longest(layers_of(gold), layers_of(found), fillvalue=())) for gold, found in pairs]
    depth = max(map(len, layered), default=0)
    layers = (
        score_spans(own[number] if number < len(own) else ((), ()) for own in layered)
        for number in range(max(depth, 2))
    )
    return replace(score_spans(pairs), layers="all", by_layer=tuple(layers))


def score_spans(
    pairs: Iterable[tuple[Collection[Span], Collection[Span]]], tokens: int = 0, correct_tokens: int = 0
) -> Scores:
    """Score the gold and predicted spans of each sentence or paragraph. Only an exact match counts."""
    by_type: tuple[Counter[str], ...] = Counter(), Counter(), Counter()
    rows = []
    for gold, predicted in pairs:
        groups = set(gold).intersection(predicted), predicted, gold
        rows.append([len(spans) for spans in groups])
        for counts, spans in zip(by_type, groups, strict=True):
            for span in spans:
                counts[span.label] += 1
    correct, found, wanted = by_type
    return Scores(
        correct.total(),
        found.total(),
        wanted.total(),
        {name: Counts(correct[name], found[name], wanted[name]) for name in sorted(found | wanted)},
        np.array(rows, np.int64).reshape(-1, 3),
        tokens,
        correct_tokens,
    )
