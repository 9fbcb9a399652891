"""Precision and recall at each confidence threshold, and the threshold that reaches a wanted precision or recall."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import sqrt
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.predicting import Compared, compared
from lexitag.evaluation.scores import Counts
from lexitag.tagger.model import Model

Measure = Literal["precision", "recall"]

THRESHOLDS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.0)
ALTERNATIVE_THRESHOLDS = (0.3, 0.2, 0.1, 0.05, 0.0)
_Z = 2.0
"""The standard errors that make a bound hold nine times in ten. New text is a sample too: if it is as large as the dev
set, that takes 1.28 * sqrt(2) = 1.81. The rest, found by simulation, pays for choosing among many thresholds."""
_PASSAGE_SENTENCES = 20


class Ranking(NamedTuple):
    """A model's predicted spans on labelled sentences, by falling confidence."""

    confidences: NDArray[np.float64]
    correct: NDArray[np.int64]
    """`correct[n]` is the number of correct spans among the n most confident."""
    gold: int
    design_effect: float = 1.0
    """How many entities count as one independent one, since a passage repeats its names and so its mistakes."""

    @classmethod
    def of(cls, rows: Sequence[Compared], label: str | None = None) -> Self:
        """Rank the spans of one type, or of all types."""
        found = [(said, span in row.gold) for row in rows for span, said in row.found if label in (None, span.label)]
        confidences, right = np.array(sorted(found, reverse=True), float).reshape(-1, 2).T
        gold = sum(label in (None, span.label) for row in rows for span in row.gold)
        correct = np.concatenate([[0], np.cumsum(right)]).astype(np.int64)
        return cls(confidences, correct, gold, _design_effect(rows, label))

    def at(self, least: float) -> Counts:
        """Count the spans that have at least this confidence."""
        kept = int(np.searchsorted(-self.confidences, -least, side="right"))
        return Counts(int(self.correct[kept]), kept, self.gold)

    def lower_bound(self, measure: Measure, least: float) -> float:
        """Return the precision or recall that this threshold reaches on new text nine times in ten.

        It is the lower end of Wilson's score interval, with a continuity correction.
        """
        counts = self.at(least)
        total = counts.predicted if measure == "precision" else counts.gold
        if not counts.correct:
            return 0.0
        share, size = (counts.correct - 0.5) / total, total / self.design_effect
        margin = _Z * sqrt(share * (1 - share) / size + (_Z / size / 2) ** 2)
        return (share + _Z**2 / size / 2 - margin) / (1 + _Z**2 / size)

    def threshold(self, measure: Measure, wanted: float) -> float:
        """Return the threshold whose `lower_bound` reaches `wanted` at the least cost to the other measure.

        If there is none, it is the one with the highest bound, among those that reach `wanted` here if any does.
        """
        choices = np.unique(self.confidences).tolist() or [0.0]
        merits = [
            (getattr(self.at(least), measure) >= wanted, min(self.lower_bound(measure, least), wanted))
            for least in choices
        ]
        best = max(merits)
        enough = [least for least, merit in zip(choices, merits, strict=True) if merit == best]
        if measure == "recall":
            # Halfway down to the next confidence, so that spans which tie here still pass after a refit.
            below = max((least for least in choices if least < max(enough)), default=0.0)
            return round(float(max(enough) + below) / 2, 5)
        return 0.0 if min(enough) == choices[0] else float(min(enough))


def _design_effect(rows: Sequence[Compared], label: str | None) -> float:
    """Return how much more precision or recall varies among passages than it would among independent entities."""
    passages: defaultdict[tuple[int, int], NDArray[np.float64]] = defaultdict(lambda: np.zeros(3))
    for number, row in enumerate(rows):
        gold = {span for span in row.gold if label in (None, span.label)}
        found = {span for span, _ in row.found if label in (None, span.label)}
        passages[row.sentence.document, number // _PASSAGE_SENTENCES] += (len(gold & found), len(found), len(gold))
    correct, *totals = np.array(list(passages.values())).reshape(-1, 3).T
    effects = [1.0]
    for total in totals:
        if 0 < correct.sum() < total.sum():
            share = correct.sum() / total.sum()
            effects.append(float(np.square(correct - share * total).sum() / (total.sum() * share * (1 - share))))
    return max(effects)


class Row(NamedTuple):
    label: str | None
    """The entity type, or None for all types together."""
    min_confidence: float
    alternatives: bool
    counts: Counts


def without_thresholds(model: Model, alternatives: bool = False) -> Model:
    """Return the model with its lists but no thresholds, and with alternatives for all types or for none."""
    types = model.labels if alternatives else ()
    return model.with_corrections(replace(model.corrections, min_confidence=0, thresholds={}, alternatives=types))


def threshold_table(model: Model, data: Dataset) -> list[Row]:
    """Score the model at falling thresholds, without and then with alternatives, for all types and then for each."""
    arms = [(False, THRESHOLDS), *[(True, ALTERNATIVE_THRESHOLDS)] * model.has_alternatives]
    rows = {alternatives: compared(without_thresholds(model, alternatives), data) for alternatives, _ in arms}
    types = sorted({span.label for row in rows[False] for span in [*row.gold, *dict(row.found)]})
    table = []
    for label in [None, *types]:
        for alternatives, thresholds in arms:
            ranking = Ranking.of(rows[alternatives], label)
            table += [Row(label, least, alternatives, ranking.at(least)) for least in thresholds]
    return table
