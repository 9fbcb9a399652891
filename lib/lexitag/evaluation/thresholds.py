"""Precision and recall by least confidence, and the threshold that reaches a wanted precision or recall."""

from collections.abc import Sequence
from dataclasses import replace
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


class Ranking(NamedTuple):
    """Predicted spans by falling confidence."""

    confidences: NDArray[np.float64]
    correct: NDArray[np.int64]
    """How many of the first n are right, from n = 0."""
    gold: int

    @classmethod
    def of(cls, rows: Sequence[Compared], label: str | None = None) -> Self:
        """Those of one type, or of all."""
        found = [(said, span in row.gold) for row in rows for span, said in row.found if label in (None, span.label)]
        confidences, right = np.array(sorted(found, reverse=True), float).reshape(-1, 2).T
        gold = sum(label in (None, span.label) for row in rows for span in row.gold)
        return cls(confidences, np.concatenate([[0], np.cumsum(right)]).astype(np.int64), gold)

    def at(self, least: float) -> Counts:
        kept = int(np.searchsorted(-self.confidences, -least, side="right"))
        return Counts(int(self.correct[kept]), kept, self.gold)

    def threshold(self, measure: Measure, wanted: float) -> float:
        """The one that reaches `wanted` at the least cost to the other measure; failing that, the nearest."""
        choices = np.unique(self.confidences).tolist() or [0.0]
        reached = {least: min(getattr(self.at(least), measure), wanted) for least in choices}
        best = max(reached.values())
        enough = [least for least in choices if reached[least] == best]
        if measure == "recall":
            return float(max(enough))
        return 0.0 if min(enough) == choices[0] else float(min(enough))


class Row(NamedTuple):
    label: str | None
    """None for all types together."""
    min_confidence: float
    alternatives: bool
    counts: Counts


def without_thresholds(model: Model, alternatives: bool = False) -> Model:
    """With its lists alone."""
    types = model.labels if alternatives else ()
    return replace(model, corrections=replace(model.corrections, min_confidence=0, thresholds={}, alternatives=types))


def threshold_table(model: Model, data: Dataset) -> list[Row]:
    """For all types and then for each: the best path at falling thresholds, and then with its alternatives."""
    arms = [(False, THRESHOLDS), *[(True, ALTERNATIVE_THRESHOLDS)] * model.has_alternatives]
    rows = {alternatives: compared(without_thresholds(model, alternatives), data) for alternatives, _ in arms}
    types = sorted({span.label for row in rows[False] for span in [*row.gold, *dict(row.found)]})
    table = []
    for label in [None, *types]:
        for alternatives, thresholds in arms:
            ranking = Ranking.of(rows[alternatives], label)
            table += [Row(label, least, alternatives, ranking.at(least)) for least in thresholds]
    return table
