"""MUC's scoring, in which an entity earns half for its type and half for its extent."""

from collections.abc import Sequence

from lexitag.data.text.labels import spans_of
from lexitag.evaluation.scores import Counts


def muc_counts(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> Counts:
    """Count MUC's credits, two for each entity. Overlapping spans are paired one to one, the best matches first."""
    correct = found = wanted = 0
    for truth, guess in zip(map(spans_of, gold), map(spans_of, predicted), strict=True):
        pairs = [
            ((one[:2] == other[:2]) + (one.label == other.label), (0, one), (1, other))
            for one in truth
            for other in guess
            if one.start < other.end and other.start < one.end
        ]
        taken: set[object] = set()
        for credit, *spans in sorted(pairs, key=lambda pair: -pair[0]):
            if taken.isdisjoint(spans):
                taken.update(spans)
                correct += credit
        found, wanted = found + 2 * len(guess), wanted + 2 * len(truth)
    return Counts(correct, found, wanted)
