"""Spans over running text, turned into labelled tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

import regex

from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.reading import Reading
from lexitag.data.text.conventions import IDEOGRAPH
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser

_STOP_APART = re.compile(r"\s[.,;?!।](?!\S)")
_IDEOGRAPHS_JOINED = regex.compile(rf"{IDEOGRAPH}(?={IDEOGRAPH})")
_IDEOGRAPHS_APART = regex.compile(rf"{IDEOGRAPH} (?={IDEOGRAPH})")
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


@dataclass(slots=True)
class TextSentence(Sentence):
    """A sentence whose file gave only text. Its tokens follow the gold spans, so a model is scored on its `text`."""

    gap: str = "\n\n"
    """What stands between the sentence before and this one. A blank line parts two records."""


def sentences_of(records: Sequence[Record], reading: Reading) -> list[Sentence]:
    """Split records into labelled sentences.

    If the spans cover nearly all words, they are fields, as of a citation: each record stays whole, with plain tags.
    """
    records = [record for record in records if record.text.strip()]
    for record in records:
        record.spans = _keep_outermost(record, reading)
    covered = sum(_letters(record.text[start:end]) for record in records for start, end, _ in record.spans)
    has_fields = covered > 0.98 * sum(_letters(record.text) for record in records)
    has_fields &= sum(len(record.spans) for record in records) > 2 * len(records) and not any(r.tokens for r in records)
    whole = has_fields or reading.options.whole_records
    tokeniser = _tokeniser("\n".join(record.text for record in records[:2000]), reading)
    sentences: list[Sentence] = []
    for record in records:
        parts = record.tokens or tokeniser.offsets(record.text)
        line, counted, last_end = record.line, 0, 0
        for offsets in _fit_tokens([list(chain(*parts))] if whole else parts, record, reading):
            lines = []
            for start, _ in offsets:
                line = record.lines.get(start) or line + record.text.count("\n", counted, start) * record.counts_lines
                counted = start
                lines.append(line)
            tokens = [record.text[start:end] for start, end in offsets]
            labels = labels_of(
                _token_spans(offsets, record.spans), len(tokens), Scheme.PLAIN if has_fields else Scheme.IOB2
            )
            labels = [UNLABELLED if label.endswith(UNLABELLED) else label for label in labels]
            if record.is_partial:
                labels = [UNLABELLED if label == OUTSIDE else label for label in labels]
            text = record.text[offsets[0][0] : offsets[-1][1]]
            if record.tokens:
                sentences.append(Sentence(tokens, labels, (), lines, text, record.document))
            else:
                gap = record.text[last_end : offsets[0][0]] if last_end else "\n\n"
                sentences.append(TextSentence(tokens, labels, (), lines, text, record.document, gap=gap))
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
    is_unspaced = len(_IDEOGRAPHS_JOINED.findall(sample)) > 10 * len(_IDEOGRAPHS_APART.findall(sample))
    fitting = {"tokenised": is_tokenised, "sentence_per_line": is_tokenised, "split_ideographs": is_unspaced}
    return Tokeniser.from_values(fitting | dict(reading.options.tokeniser))


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _keep_outermost(record: Record, reading: Reading) -> list[Span]:
    trimmed = []
    for start, end, label in record.spans:
        inside = record.text[start:end]
        if not inside.strip():
            reading.count("spans of nothing but white space, left out", record.line)
            continue
        if inside != inside.strip():
            reading.count("spans with white space at an edge, trimmed", record.line)
        trimmed.append(Span(end - len(inside.lstrip()), start + len(inside.rstrip()), label))
    kept: list[Span] = []
    for span in sorted(trimmed, key=lambda span: (span.start, -span.end)):
        if kept and span.start < kept[-1].end:
            where = "inside" if span.end <= kept[-1].end else "overlapping"
            reading.count(f"spans {where} another, left out", record.line)
        else:
            kept.append(span)
    return kept


def _fit_tokens(parts: list[list[tuple[int, int]]], record: Record, reading: Reading) -> list[list[tuple[int, int]]]:
    """Cut tokens where a span's edge falls inside one, and join sentences that a span crosses."""
    edges = [edge for span in record.spans for edge in span[:2]]
    sentences: list[list[tuple[int, int]]] = []
    for part in filter(None, parts):
        before = bisect_right(edges, part[0][0])
        if not (sentences and before % 2 and edges[before - 1] < sentences[-1][-1][1]):
            sentences.append([])
        for start, end in part:
            cuts = sorted(set(edges[bisect_right(edges, start) : bisect_left(edges, end)]))
            if cuts:
                reading.count("tokens that a span cuts, split", record.line)
            sentences[-1] += pairwise([start, *cuts, end])
    return sentences


def _token_spans(offsets: list[tuple[int, int]], spans: list[Span]) -> list[Span]:
    starts = [start for start, _ in offsets]
    first = bisect_right(spans, starts[0], key=lambda span: span.end)
    last = bisect_right(spans, starts[-1], key=lambda span: span.start)
    found = (
        Span(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in spans[first:last]
    )
    return [span for span in found if span.start < span.end]
