"""Spans over running text, turned into labelled tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise

from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.reading import CROSSING_SPANS, Reading
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of
from lexitag.data.text.nesting import outer_and_inner
from lexitag.data.text.scripts import MAY_BE_UNSPACED
from lexitag.data.text.sentence import Sentence, TextSentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.data.text.units import lacks_spaces

ANY_TYPE = "ENTITY"
"""The type of entities whose file gives them none."""
_STOP_APART = re.compile(r"\s[.,;?!।](?!\S)")
_STOP_ATTACHED = re.compile(r"\S[.,;?!।](?!\S)")


@dataclass
class Record:
    """A text and its spans, whose offsets here count code points."""

    text: str
    line: int
    spans: list[Span] = field(default_factory=list)
    counts_lines: bool = False
    """Whether the text's line ends are the file's."""
    document: int = 0
    tokens: list[list[tuple[int, int]]] | None = None
    """The offsets of each sentence's tokens, where the file gives them."""
    lines: dict[int, int] = field(default_factory=dict)
    """Maps the start offset of a token that the file gives to its line number."""
    is_partial: bool = False
    """Whether it may have entities besides its spans, so that the tokens outside them are left open."""
    inner: list[Span] = field(default_factory=list)
    """The spans inside others, once `sentences_of` has left only the outermost in `spans`."""


def sentences_of(records: Sequence[Record], reading: Reading, are_tags: bool = False) -> list[Sentence]:
    """Split records into labelled sentences. If the spans `are_tags`, such as parts of speech, labels get no prefix.

    If the spans cover nearly all words, they are fields, as of a citation: each record stays whole, with plain tags.
    """
    records = [record for record in records if record.text.strip()]
    for record in records:
        record.spans, record.inner = _nested_spans(record, reading)
    covered = sum(_letters(record.text[start:end]) for record in records for start, end, _ in record.spans)
    has_fields = covered > 0.98 * sum(_letters(record.text) for record in records)
    has_fields &= sum(len(record.spans) for record in records) > 2 * len(records) and not any(r.tokens for r in records)
    scheme = Scheme.PLAIN if has_fields or are_tags else Scheme.IOB2
    tokeniser = _tokeniser("\n".join(record.text for record in records[:2000]), reading)
    units = tokeniser.conventions.units.replace("learned", "clusters")  # a reader has no segmenter
    sentences: list[Sentence] = []
    for record in records:
        parts = record.tokens or tokeniser.offsets(record.text)
        if has_fields or reading.options.whole_records:
            parts = [list(chain(*parts))]
        line = record.line
        counted = last_end = 0
        for offsets in _fit_tokens(parts, record, reading):
            lines = []
            for start, _ in offsets:
                line = record.lines.get(start) or line + record.text.count("\n", counted, start) * record.counts_lines
                counted = start
                lines.append(line)
            tokens = [record.text[start:end] for start, end in offsets]
            labels = labels_of(_token_spans(offsets, record.spans, last_end), len(tokens), scheme)
            labels = [UNLABELLED if label.endswith(UNLABELLED) else label for label in labels]
            if record.is_partial or are_tags:
                labels = [UNLABELLED if label == OUTSIDE else label for label in labels]
            text = record.text[offsets[0][0] : offsets[-1][1]]
            gap = record.text[last_end : offsets[0][0]] if last_end else "\n\n"
            make = Sentence if record.tokens else partial(TextSentence, gap=gap, units=units)
            inner = _token_spans(offsets, record.inner, last_end)
            sentences.append(make(tokens, labels, (), lines, text, record.document, inner=inner))
            last_end = offsets[-1][1]
    if len(sentences) != len(records) and not tokeniser.conventions.tokenised and not records[0].tokens:
        reading.notes.append(
            f"{len(records):,} records were split into {len(sentences):,} sentences; --whole-records keeps them whole"
        )
    return sentences


def _tokeniser(sample: str, reading: Reading) -> Tokeniser:
    """The tokeniser for a file with this text: the reading's own, or else one that fits it and obeys the options."""
    is_tokenised = len(_STOP_APART.findall(sample)) > 4 * len(_STOP_ATTACHED.findall(sample))
    if reading.tokeniser and not is_tokenised:
        return reading.tokeniser
    units = "clusters" if MAY_BE_UNSPACED.search(sample) and lacks_spaces(sample) else ""
    is_tokenised &= not units
    fitting = {"tokenised": is_tokenised, "sentence_per_line": is_tokenised, "units": units}
    return Tokeniser.from_values(fitting | dict(reading.options.tokeniser))


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _nested_spans(record: Record, reading: Reading) -> tuple[list[Span], list[Span]]:
    """Return the record's outermost spans and those inside them, without white space at their edges."""
    trimmed = []
    for start, end, label in record.spans:
        inside = record.text[start:end]
        if not inside.strip():
            reading.count("spans of nothing but white space, left out", record.line)
            continue
        if inside != inside.strip():
            reading.count("spans with white space at an edge, trimmed", record.line)
        trimmed.append(Span(end - len(inside.lstrip()), start + len(inside.rstrip()), label))
    outer, inner = outer_and_inner(trimmed)
    if crossing := len(set(trimmed)) - len(outer) - len(inner):
        reading.count(CROSSING_SPANS, record.line, crossing)
    return outer, inner


def _fit_tokens(parts: list[list[tuple[int, int]]], record: Record, reading: Reading) -> list[list[tuple[int, int]]]:
    """Cut tokens where a span's edge falls inside one, and join sentences that a span crosses."""
    edges = [edge for span in record.spans for edge in span[:2]]
    all_edges = sorted([*edges, *(edge for span in record.inner for edge in span[:2])])
    sentences: list[list[tuple[int, int]]] = []
    for part in filter(None, parts):
        before = bisect_right(edges, part[0][0])
        if not (sentences and before % 2 and edges[before - 1] < sentences[-1][-1][1]):
            sentences.append([])
        for start, end in part:
            cuts = sorted(set(all_edges[bisect_right(all_edges, start) : bisect_left(all_edges, end)]))
            if cuts:
                reading.count("tokens that a span cuts, split", record.line)
            sentences[-1] += pairwise([start, *cuts, end])
    return sentences


def _token_spans(offsets: list[tuple[int, int]], spans: list[Span], after: int) -> list[Span]:
    """Return a sentence's spans over its tokens. `after` is where the sentence before it ends."""
    starts = [start for start, _ in offsets]
    first = bisect_left(spans, after, key=lambda span: span.start)
    last = bisect_right(spans, starts[-1], key=lambda span: span.start)
    found = (
        Span(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in spans[first:last]
    )
    return [span for span in found if span.start < span.end]
