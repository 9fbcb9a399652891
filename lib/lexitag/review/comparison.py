"""Compares two models on the same sentences."""

from typing import NamedTuple

from lexitag.data.text.labels import Scheme, units_of
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.evaluation.breakdowns import paired_spans
from lexitag.evaluation.intervals import Difference, paired_difference
from lexitag.evaluation.predicting import predictions
from lexitag.evaluation.scores import Scores, score
from lexitag.tagger.model import Model


class Change(NamedTuple):
    line: int
    text: str
    label: str
    only: str
    """The model that alone finds this entity: "A" or "B"."""
    right: bool


def compare(first: Model, second: Model, data: Dataset) -> tuple[Scores, Scores, Difference, list[Change]]:
    if (first.scheme is Scheme.PLAIN) != (second.scheme is Scheme.PLAIN):
        raise LexitagError(
            "one of these models finds spans and the other gives plain tags, so their scores differ in kind."
        )
    ones, others = predictions(first, data), predictions(second, data)
    changes = []
    for (sentence, gold, one), labels in zip(paired_spans(data, ones), others, strict=True):
        for span in sorted(set(one).symmetric_difference(units_of(labels, data.scheme))):
            text = " ".join(sentence.tokens[span.start : span.end])
            changes.append(
                Change(sentence.lines[span.start], text, span.label, "A" if span in one else "B", span in gold)
            )
    scores = score(data.labels, ones, data.scheme), score(data.labels, others, data.scheme)
    return *scores, paired_difference(*scores), changes
