"""Nested spans in a table, with a column for each layer."""

from collections import Counter
from collections.abc import Iterable, Sequence

from lexitag.data.formats.label_spelling import LIKE_O, MISSING, label_parts
from lexitag.data.text.labels import OUTSIDE, Span, join_label, spans_of, split_label

_CHUNK_TYPES = frozenset(["NP", "VP", "PP", "NC", "VC", "PC", "NX"])


def holds_chunks(counts: Counter[str]) -> bool:
    """Whether a column of spans, with these counts of its labels, holds phrases rather than entities."""
    outside = sum(counts[label] for label in LIKE_O)
    is_dense = counts.total() > 200 and 0 < outside < 0.3 * counts.total()
    return is_dense or any(split_label(label)[1] in _CHUNK_TYPES for label in counts)


def column_spans(column: Sequence[str]) -> list[Span]:
    parts = label_parts(Counter(column))
    labels = {label: join_label(prefix, name) if prefix else name for label, (prefix, name) in parts.items()}
    return spans_of([OUTSIDE if label == MISSING else labels[label] for label in column])


def is_further_layer(column: Sequence[str], earlier: Sequence[str]) -> bool:
    """Whether a column is a nested layer: it has fewer spans than the earlier one, each inside or around one there.

    Names within chunks are no layer, and nor are the same spans over again, as predictions are.
    """
    if holds_chunks(Counter(earlier)):
        return False
    own, others = column_spans(column), column_spans(earlier)
    covered = {place for start, end, _ in others for place in range(start, end)}
    nested = sum(not covered.isdisjoint(range(start, end)) for start, end, _ in own)
    repeated = len(set(own).intersection(others))
    return 0.95 * len(own) <= nested and len(own) <= 0.8 * len(others) and 2 * repeated <= len(own)


def outermost(spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """Return the outermost spans, and the rest. Of overlapping spans the leftmost wins, then the longest or first."""
    outer: list[Span] = []
    inner: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        (inner if outer and span.start < outer[-1].end else outer).append(span)
    return outer, inner
