"""Compares two models on the same sentences."""

from typing import NamedTuple

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.units import run_together
from lexitag.errors import LexitagError
from lexitag.evaluation.intervals import Difference, paired_difference
from lexitag.evaluation.predicting import entity_pairs
from lexitag.evaluation.scores import Scores, score_spans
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
    if not (first.inner and second.inner):
        first, second = first.outer_layer, second.outer_layer
    ones, others = entity_pairs(first, data), entity_pairs(second, data)
    changes = []
    for sentence, (gold, one), (_, other) in zip(data.sentences, ones, others, strict=True):
        for span in sorted(set(one).symmetric_difference(other)):
            text = run_together(sentence.tokens[span.start : span.end])
            changes.append(
                Change(sentence.lines[span.start], text, span.label, "A" if span in one else "B", span in gold)
            )
    scores = score_spans(ones), score_spans(others)
    return *scores, paired_difference(*scores), changes
