"""Breaks scores down by seen and unseen entities, by confused types and by confidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lexitag.data.text.labels import Span, units_of
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.scores import Counts, Scores, score_spans
from lexitag.tagger.protocol import Scored

NOTHING, OTHER_EXTENT = "(none)", "(other extent)"
Predicted = Sequence[Sequence[str]]


def paired_spans(data: Dataset, predicted: Predicted) -> Iterator[tuple[Sentence, list[Span], list[Span]]]:
    for sentence, labels in zip(data.sentences, predicted, strict=True):
        yield sentence, units_of(sentence.labels, data.scheme), units_of(labels, data.scheme)


def seen_and_unseen(train: Dataset, data: Dataset, pairs: Sequence[tuple[list[Span], list[Span]]]) -> dict[str, Scores]:
    """Score each sentence's gold and found spans by whether the training file labels the same words as an entity."""

    def words(sentence: Sentence, span: Span) -> tuple[str, ...]:
        return tuple(map(normalise, sentence.tokens[span.start : span.end]))

    known = {words(each, span) for each in train.sentences for span in units_of(each.labels, train.scheme)}
    rows = [(sentence, *pair) for sentence, pair in zip(data.sentences, pairs, strict=True)]

    def among(sentence: Sentence, spans: list[Span], seen: bool) -> list[Span]:
        return [span for span in spans if (words(sentence, span) in known) == seen]

    return {
        name: score_spans((among(each, gold, seen), among(each, found, seen)) for each, gold, found in rows)
        for name, seen in (("seen in training", True), ("unseen", False))
    }


def confusions(data: Dataset, predicted: Predicted) -> Counter[tuple[str, str]]:
    """Counts by gold type and predicted type."""
    counts: Counter[tuple[str, str]] = Counter()
    for _, gold, found in paired_spans(data, predicted):
        counts.update((span.label, _counterpart(span, found)) for span in gold)
        others = ((_counterpart(span, gold), span.label) for span in found)
        counts.update(pair for pair in others if pair[0] in (NOTHING, OTHER_EXTENT))
    return counts


def _counterpart(span: Span, others: list[Span]) -> str:
    for other in others:
        if other.start < span.end and span.start < other.end:
            return other.label if other[:2] == span[:2] else OTHER_EXTENT
    return NOTHING


class Confidence(NamedTuple):
    curve: list[tuple[float, Counts]]
    """Each confidence threshold, with the counts of the entities that reach it."""
    bins: list[tuple[float, float, int]]
    """(Mean confidence, precision, number of entities) for each bin of width 0.1 that is not empty."""

    @property
    def calibration_error(self) -> float:
        """The expected gap between confidence and precision."""
        total = sum(size for _, _, size in self.bins)
        return sum(abs(said - right) * size for said, right, size in self.bins) / max(total, 1)


def confidence_of(data: Dataset, scored: Sequence[Scored]) -> Confidence:
    rows, gold_count = [], 0
    for (_, gold, found), each in zip(paired_spans(data, [each.labels for each in scored]), scored, strict=True):
        rows += [(min(each.confidences[span.start : span.end]), span in gold) for span in found]
        gold_count += len(gold)
    said, right = np.array(rows, float).reshape(-1, 2).T
    curve = [
        (least / 20, Counts(int(right[kept].sum()), int(kept.sum()), gold_count))
        for least in range(20)
        if (kept := said >= least / 20).any()
    ]
    tenths = np.minimum(10 * said, 9).astype(int)
    masks = [tenths == tenth for tenth in np.unique(tenths)]
    return Confidence(curve, [(float(said[mask].mean()), float(right[mask].mean()), int(mask.sum())) for mask in masks])
