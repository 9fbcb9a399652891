"""Label schemes, and the spans that they spell."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

OUTSIDE = "O"
_PREFIXES = frozenset("BIMESLU")


class Scheme(StrEnum):
    IOB1 = "iob1"
    IOB2 = "iob2"
    BIOES = "bioes"
    BILOU = "bilou"
    BMES = "bmes"
    """BIOES with `M` for the middle."""
    IO = "io"
    """Names without prefixes among many `O`: a run of one name is a span."""
    PLAIN = "plain"
    """A tag for every token, such as a part of speech or a field."""


class Span(NamedTuple):
    """Tokens `start` to `end`, exclusive. The label has no prefix."""

    start: int
    end: int
    label: str


def split_label(label: str) -> tuple[str, str]:
    """`B-PER` is `("B", "PER")`. A label without a prefix is `("", label)`."""
    if len(label) > 2 and label[1] == "-" and label[0] in _PREFIXES:
        return label[0], label[2:]
    return (label, "") if label in _PREFIXES else ("", label)


def join_label(prefix: str, name: str) -> str:
    """Join a prefix and a type into a label. A corpus with one unnamed type of span has a bare `B` and `I`."""
    return f"{prefix}-{name}" if name else prefix


def spans_of(labels: Sequence[str]) -> list[Span]:
    """Read the spans of any prefixed scheme. As in conlleval, a stray `I-` opens a span."""
    spans = []
    start, current = 0, None
    for position, label in enumerate(labels):
        if label == OUTSIDE and current is None:
            continue
        prefix, name = split_label(label)
        if current is not None and (name != current or prefix in ("B", "S", "U")):
            spans.append(Span(start, position, current))
            current = None
        if current is None and label != OUTSIDE:
            start, current = position, name
        if prefix in ("E", "S", "L", "U"):
            spans.append(Span(start, position + 1, name))
            current = None
    if current is not None:
        spans.append(Span(start, len(labels), current))
    return spans


def units_of(labels: Sequence[str], scheme: Scheme) -> list[Span]:
    """Return the units that are scored: the spans or, for plain tags, each token whose tag is not `O`."""
    if scheme is Scheme.PLAIN:
        return [Span(position, position + 1, label) for position, label in enumerate(labels) if label != OUTSIDE]
    return spans_of(labels)


def runs_of(labels: Sequence[str]) -> list[Span]:
    """The runs of one plain tag, such as the fields of a record."""
    starts = [place for place, label in enumerate(labels) if place == 0 or label != labels[place - 1]]
    return [
        Span(start, end, labels[start]) for start, end in pairwise([*starts, len(labels)]) if labels[start] != OUTSIDE
    ]


def labels_of(spans: Iterable[Span], length: int, scheme: Scheme = Scheme.IOB2) -> list[str]:
    """Return the labels of a sentence that has these spans, which must be in order and must not overlap."""
    labels = [OUTSIDE] * length
    previous = None
    for start, end, name in spans:
        if scheme in (Scheme.PLAIN, Scheme.IO):
            labels[start:end] = [name] * (end - start)
            continue
        labels[start:end] = [join_label("M" if scheme is Scheme.BMES else "I", name)] * (end - start)
        if scheme is not Scheme.IOB1 or previous == (start, name):
            labels[start] = join_label("B", name)
        if scheme in (Scheme.BIOES, Scheme.BMES, Scheme.BILOU):
            last, single = "LU" if scheme is Scheme.BILOU else "ES"
            labels[end - 1] = join_label(last if end - start > 1 else single, name)
        previous = end, name
    return labels


def convert(labels: Sequence[str], scheme: Scheme) -> list[str]:
    """The same spans in another scheme. Plain tags stay as they are."""
    return list(labels) if scheme is Scheme.PLAIN else labels_of(spans_of(labels), len(labels), scheme)


def detect_scheme(sentences: Sequence[Sequence[str]]) -> Scheme:
    """The scheme that most labels follow, so that a few typing mistakes do not change it."""
    prefixes = [split_label(label)[0] for labels in sentences for label in labels if label != OUTSIDE]
    if 2 * prefixes.count("") > len(prefixes):
        return Scheme.IO if 3 * len(prefixes) < 2 * sum(map(len, sentences)) else Scheme.PLAIN
    openings = [split_label(labels[span.start])[0] for labels in sentences for span in spans_of(labels)]
    closed = Scheme.BMES if prefixes.count("M") > prefixes.count("I") else Scheme.BIOES
    for scheme, closers in ((closed, "ES"), (Scheme.BILOU, "LU")):
        if 2 * sum(map(prefixes.count, closers)) > len(openings):
            return scheme
    return Scheme.IOB1 if 2 * openings.count("I") > len(openings) else Scheme.IOB2
