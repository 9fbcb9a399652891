"""Places a record's entities in its text, whether they come with offsets of characters or tokens, or as words."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.mentions import find_mentions, is_word_edge
from lexitag.data.formats.offsets import (
    GUESSED_COUNTINGS,
    check_offsets,
    convert_unquoted,
    in_code_points,
    is_misfit,
    is_quoted,
)
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.span_search import Found
from lexitag.data.formats.spans import Record
from lexitag.data.formats.tasks import Task
from lexitag.data.text.labels import Span
from lexitag.data.text.nesting import outer_and_inner
from lexitag.data.text.tokeniser import locate

_ENOUGH_TO_EXPECT_ONE_WORD = 30
"""Among this many spans, some would be one token long."""


class Unplaced(NamedTuple):
    """A record's text, its sentences of tokens if it lists them, and its entities as the file describes them."""

    task: Task
    text: str
    tokens: list[list[str]] | None
    entities: list[Found]

    @property
    def words(self) -> list[str]:
        """The words that token offsets count: the listed tokens, or else the text split at white space."""
        return list(chain(*self.tokens)) if self.tokens else self.text.split()

    @property
    def spans(self) -> list[tuple[Span, Found]]:
        """Each entity that has offsets, paired with a span of those offsets as the file writes them."""
        return [
            (
                Span(each.start, each.start + len(each.quote or "") if each.end is None else each.end, each.labels[0]),
                each,
            )
            for each in self.entities
            if each.start is not None and not (each.start < 0 and each.quote)
        ]


def placed_records(unplaced: Sequence[Unplaced], reading: Reading) -> list[Record]:
    """Return the records with spans that count code points. Token offsets must count alike in the whole file."""
    counting = reading.counting or _token_counting(unplaced, reading) or ""
    if counting == "strings":
        records = [_record(each) for each in unplaced]
    elif counting.startswith("tokens"):
        reading.choices["offsets"] = counting
        records = [_place_by_tokens(each, counting == "tokens-inclusive", reading) for each in unplaced]
    else:
        records = _place_by_characters(unplaced, reading)
    for record, each in zip(records, unplaced, strict=True):
        placed = set() if counting == "strings" else {id(found) for _, found in each.spans}
        _add_strings(record, [found for found in each.entities if id(found) not in placed], reading)
    return records


def _record(unplaced: Unplaced, by_tokens: bool = False) -> Record:
    """The record without spans. It keeps the file's tokens if offsets count those, or if they are its only text."""
    record = Record(unplaced.text, unplaced.task.line, document=unplaced.task.document)
    if unplaced.tokens and (by_tokens or record.text == " ".join(unplaced.words)):
        record.text = " ".join(unplaced.words)
        record.tokens = locate(unplaced.tokens, record.text)
    return record


def _add_strings(record: Record, entities: Sequence[Found], reading: Reading) -> None:
    """Add a span for every mention of each entity's words. Words that are not there leave the other tokens open."""
    labels = defaultdict(set)
    for each in entities:
        places = find_mentions(record.text, each.quote or "")
        if not places:
            reading.count("entities that are not in their text, whose record's other tokens stay open", record.line)
            record.is_partial = True
        for place in places:
            labels[place].add(each.labels[0])
    taken = {span[:2] for span in record.spans}
    longest = {span[:2] for span in outer_and_inner([*record.spans, *(Span(*place, "") for place in labels)])[0]}
    for place, names in labels.items():
        if len(names) > 1:
            reading.count("words that are given two types, left open", record.line)
        if place not in longest:  # a string's mention within a longer one may be chance, so it is no nested entity
            reading.count("strings that stand within or across a longer one, left out there", record.line)
        elif place not in taken:
            record.spans.append(Span(*place, UNLABELLED if len(names) > 1 else min(names)))


def _token_counting(unplaced: Sequence[Unplaced], reading: Reading) -> str | None:
    """`tokens` or `tokens-inclusive` if the offsets count tokens, and None if they count characters."""
    spans = [
        (each, words, *pair) for each in unplaced if each.entities for words in [each.words] for pair in each.spans
    ]
    if not spans:
        return None
    is_said = all(found.counts_tokens for *_, found in spans)
    quoted = [(each, words, span, found.quote) for each, words, span, found in spans if found.quote]
    if not is_said and all(_fits_characters(each.text, span, found) for each, _, span, found in spans):
        return None
    possible = []
    for counting, extra in (("tokens", 0), ("tokens-inclusive", 1)):
        agreeing = sum(
            _letters("".join(words[span.start : span.end + extra])) == _letters(quote)
            for _, words, span, quote in quoted
        )
        if 2 * agreeing > len(quoted):
            return counting
        if all(0 <= span.start < span.end + extra <= len(words) for _, words, span, _ in spans):
            possible.append(counting)
    has_tokens = all(each.tokens for each, *_ in spans)
    if not is_said and not (has_tokens and possible):
        if has_tokens and 2 * sum(span.end <= len(words) for _, words, span, _ in spans) > 1.8 * len(spans):
            return "tokens-inclusive" if any(span.start == span.end for _, _, span, _ in spans) else "tokens"
        return None
    if len(possible) == 2 and len(spans) < _ENOUGH_TO_EXPECT_ONE_WORD:
        raise reading.error(
            "these spans count tokens, and nothing shows whether a span's end is its last token or the one after. "
            f"Give --format {reading.format}:tokens-inclusive for the last, or --format {reading.format}:tokens.",
            spans[0][0].task.line,
        )
    return possible[0] if possible else "tokens"


def _fits_characters(text: str, span: Span, found: Found) -> bool:
    return text[span.start : span.end] == found.quote if found.is_quote_exact else covers_words(text, span)


def covers_words(text: str, span: Span) -> bool:
    """Whether a span starts and ends at the edges of words."""
    inside = text[span.start : span.end]
    return bool(inside) and inside == inside.strip() and is_word_edge(text, span.start) and is_word_edge(text, span.end)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _place_by_tokens(unplaced: Unplaced, is_inclusive: bool, reading: Reading) -> Record:
    """Turn spans whose offsets count tokens into spans of the record's text."""
    record = _record(unplaced, by_tokens=True)
    places = list(chain(*(record.tokens or locate([unplaced.words], record.text))))
    for (start, end, label), found in unplaced.spans:
        last = end if is_inclusive else end - 1
        if not 0 <= start <= last < len(places):
            message = f"{unplaced.task.name} has a span from token {start} to {end}, and {len(places)} tokens."
            raise reading.error(f"{message} {reading.counting_advice}", record.line)
        span = Span(places[start][0], places[last][1], label)
        if found.is_quote_exact and _letters(record.text[span.start : span.end]) != _letters(found.quote or ""):
            raise _misquote_error(unplaced, found, reading)
        record.spans.append(span)
    return record


def _place_by_characters(unplaced: Sequence[Unplaced], reading: Reading) -> list[Record]:
    """Place spans whose offsets count characters or bytes. Quotes show how they count, or else the edges of words."""
    records = list(map(_record, unplaced))
    unquoted = []
    is_from_browser = False
    for record, each in zip(records, unplaced, strict=True):
        spans = [(in_code_points(record.text, span, reading.counting or ""), found) for span, found in each.spans]
        quoted = [_align_with_quote(span, found, each, reading) for span, found in spans]
        record.spans = [new or old for new, (old, _) in zip(quoted, spans, strict=True)]
        if spans and not any(quoted) and not reading.counting:
            unquoted.append(record)
            is_from_browser |= spans[0][1].is_from_browser
    convert_unquoted(unquoted, is_from_browser, reading)
    for record, each in zip(records, unplaced, strict=True):
        for start, end, _ in record.spans:
            if not 0 <= start <= end <= len(record.text):
                message = f"{each.task.name} has a span from {start} to {end}, in a text of {len(record.text)}."
                raise reading.error(f"{message} {reading.counting_advice}", record.line)
    check_offsets(unquoted, reading)
    return records


def _align_with_quote(span: Span, found: Found, record: Unplaced, reading: Reading) -> Span | None:
    """The span, counted in whichever way makes it cover the text that it quotes. None if no quote shows the way."""
    text = record.text
    if found.quote is None:
        return None
    if is_quoted(text, span, found.quote):
        return span
    for counting, warning in GUESSED_COUNTINGS.items():
        converted = in_code_points(text, span, counting)
        if found.end is None:
            converted = converted._replace(end=converted.start + len(found.quote))
        if is_quoted(text, converted, found.quote):
            reading.count(f"{warning}, as their quotes show", record.task.line)
            return converted
    if _letters(text[span.start : span.end]) == _letters(found.quote) != "":
        return span
    is_miscounted = is_misfit(text, span) and find_mentions(text, found.quote)
    if found.is_quote_exact or found.end is None or is_miscounted:
        raise _misquote_error(record, found, reading)
    return None


def _misquote_error(record: Unplaced, found: Found, reading: Reading) -> Exception:
    if find_mentions(record.text, found.quote or ""):
        advice = f"To find entities by their words and ignore the offsets, give --format {reading.format}:strings."
    else:
        advice = f"Its text, which starts {record.text[:40]!r}, lacks the quote. --token-column names another text."
    message = f"{record.task.name} quotes {found.quote!r}, but other words stand at that span's offsets."
    return reading.error(f"{message} {advice}", record.task.line)
