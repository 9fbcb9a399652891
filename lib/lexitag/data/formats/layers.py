"""Nested spans in a table: a column for each layer, or several labels for a token."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from lexitag.data.formats.label_spelling import LIKE_O, MISSING, label_parts
from lexitag.data.text.labels import OUTSIDE, Span, join_label, spans_of, split_label
from lexitag.data.text.nesting import in_order
from lexitag.data.text.sentence import Sentence

_CHUNK_TYPES = frozenset(["NP", "VP", "PP", "NC", "VC", "PC", "NX"])


def holds_chunks(counts: Counter[str]) -> bool:
    """Whether a column of spans, with these counts of its labels, holds phrases rather than entities."""
    outside = sum(counts[label] for label in LIKE_O)
    is_dense = counts.total() > 200 and 0 < outside < 0.3 * counts.total()
    return is_dense or any(split_label(label)[1] in _CHUNK_TYPES for label in counts)


def tidy_column(column: Sequence[str]) -> list[str]:
    """Return a column of span labels with each prefix in front, and `O` for outside."""
    parts = label_parts(Counter(column))
    labels = {label: join_label(prefix, name) if prefix else name for label, (prefix, name) in parts.items()}
    return [OUTSIDE if label in (MISSING, "") else labels[label] for label in column]


def is_further_layer(column: Sequence[str], earlier: Sequence[str]) -> bool:
    """Whether a column is a nested layer: each of its spans is inside or around one of the earlier column.

    Names within chunks are no layer, and nor are the same spans over again, as predictions and finer types are.
    """
    if holds_chunks(Counter(earlier)):
        return False
    own, others = spans_of(tidy_column(column)), spans_of(tidy_column(earlier))
    covering = {place: span for span in others for place in range(span.start, span.end)}
    touching = sum(not covering.keys().isdisjoint(range(start, end)) for start, end, _ in own)
    if touching < 0.95 * len(own) or 2 * len(set(own).intersection(others)) > len(own):
        return False
    holders = ((span, covering.get(span.start)) for span in own)
    shorter = sum(bool(other and span.end <= other.end and span[:2] != other[:2]) for span, other in holders)
    return len(own) <= 0.8 * len(others) or 2 * shorter > len(own)


def add_layers(sentences: Sequence[Sentence], layers: Sequence[Sequence[str]]) -> None:
    """Give the sentences the spans of further layers, each a column of labels for all their tokens in turn."""
    start = 0
    for sentence in sentences if layers else ():
        sentence.inner = list(chain(*(spans_of(layer[start : start + len(sentence)]) for layer in layers)))
        start += len(sentence)


def stacked_spans(stacks: Sequence[Sequence[str]]) -> list[Span]:
    """Read the spans of a sentence that has, for each token, a label of every span that it is in, in any order."""
    spans: list[Span] = []
    unfinished: list[int] = []
    for position, stack in enumerate(stacks):
        waiting, unfinished = unfinished, []
        # Of two spans of one type, the outer one is the last to end.
        for prefix, name in sorted(map(split_label, stack), key=lambda parts: parts[0] in ("E", "L")):
            if not prefix and name == OUTSIDE:
                continue
            same = [number for number in waiting if spans[number].label == name and prefix not in ("B", "S", "U")]
            if same:
                waiting.remove(number := min(same, key=lambda each: spans[each].start))
                spans[number] = spans[number]._replace(end=position + 1)
            else:
                number = len(spans)
                spans.append(Span(position, position + 1, name))
            unfinished += [number] * (prefix not in ("E", "S", "L", "U"))
    return in_order(spans)
