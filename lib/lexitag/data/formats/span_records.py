"""Records of a text and its spans, as annotation tools export them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.offsets import CONVERSIONS, Offsets, check_offsets, convert_unquoted
from lexitag.data.formats.reading import TEXT_NAMES, UNLABELLED_RECORDS, Reading
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.formats.tasks import Task, first_value
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence

_SPAN_FIELDS = ("label", "labels", "entities", "spans", "ner")
_TYPE_FIELDS = ("labels", "label", "type", "tag", "entity_type", "entity_group", "category", "class", "entity")
_START_FIELDS = ("start", "start_offset", "start_char", "begin", "start_idx", "start_index", "start_position")
_END_FIELDS = ("end", "end_offset", "end_char", "end_idx", "end_index", "end_position")
_PAIR_FIELDS = ("span", "offsets", "offset")
_MALFORMED = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


def span_fields(tasks: Sequence[Task]) -> list[str]:
    """The fields in which some record has a span."""
    lists = ((name, value) for task in tasks for name, value in task.values.items() if isinstance(value, list))
    return list(dict.fromkeys(name for name, items in lists if items and name != "tokens" and _is_span(items[0])))


def read_span_records(tasks: Sequence[Task], reading: Reading) -> list[Sentence]:
    fields = _chosen_fields(tasks, reading)
    records, unquoted = [], []
    is_from_browser = False
    for task in tasks:
        text = _text(task, reading)
        field = next((name for name in fields if task.values.get(name)), None)
        if field is None and not task.is_done and not any(task.values.get(name) == [] for name in fields):
            reading.count(UNLABELLED_RECORDS, task.line)
            continue
        try:
            items = task.values[field] if field else []
            quoted = [each for item in items for each in _spans(item, task.line, reading)]
        except _MALFORMED as error:
            raise reading.error(
                f"each span of {task.name} needs a start, an end and a label. If the spans are not under {field}, "
                "name their field with --label-column.",
                task.line,
            ) from error
        offsets = Offsets(text)
        spans = [_as_quoted(span, quote, offsets, task, reading) for span, quote in quoted]
        records.append((task, Record(text, task.line, spans, document=task.document)))
        if quoted and all(quote is None for _, quote in quoted):
            unquoted.append(records[-1][1])
            is_from_browser |= "start_offset" in items[0] or (field in ("label", "labels") and type(items[0]) is list)
    convert_unquoted(unquoted, is_from_browser, reading)
    for task, record in records:
        for start, end, _ in record.spans:
            if not 0 <= start <= end <= len(record.text):
                message = f"{task.name} has a span from {start} to {end}, in a text of {len(record.text)}."
                raise reading.error(message, task.line)
    check_offsets(unquoted, reading)
    return sentences_of([record for _, record in records], reading)


def _chosen_fields(tasks: Sequence[Task], reading: Reading) -> list[str]:
    """Those to read, of which a record's first that is filled counts."""
    present = list(dict.fromkeys(name for task in tasks for name in task.values))
    if choice := reading.options.label_column:
        if choice.casefold() not in present:
            raise reading.error(f"no record has a field {choice}. They have {', '.join(present)}.")
        reading.choices["labels"] = f"field {choice}, as given"
        return [choice.casefold()]
    found = span_fields(tasks)
    fields = [name for name in _SPAN_FIELDS if name in found] or [name for name in found if name != "predictions"]
    if len(fields) > 1 and fields[0] not in _SPAN_FIELDS:
        raise reading.error(f"the fields {' and '.join(fields)} hold spans. Name the right one with --label-column.")
    if not fields:
        fields = [name for name in present if name in _SPAN_FIELDS or any(t.values.get(name) == [] for t in tasks)]
    if not fields and not any(task.is_done for task in tasks):
        raise reading.error(
            f"no field holds spans with a start, an end and a label, among {', '.join(present)}. "
            "Name the labels' field with --label-column."
        )
    if others := [name for name in found if name != "predictions" and name not in fields[:1]]:
        reading.notes.append(f"spans were read from {fields[0]}; {', '.join(others)} holds spans too (--label-column)")
    reading.choices["labels"] = f"field {fields[0]}, which holds spans" if fields else "no field"
    return fields


def _text(task: Task, reading: Reading) -> str:
    texts = {name: value for name, value in task.values.items() if isinstance(value, str)}
    choice = reading.options.token_column
    names = [name for name in ([choice.casefold()] if choice else TEXT_NAMES) if name in texts][:1]
    names = names or [name for name, text in texts.items() if not choice and " " in text.strip()]
    if len(names) != 1:
        message = f"{task.name} has no text among {', '.join(task.values)}. Name its field with --token-column."
        raise reading.error(message, task.line)
    reading.choices.setdefault("tokens", f"field {names[0]}, split by the default tokeniser")
    return texts[names[0]]


def _is_span(item: Any) -> bool:
    try:
        return bool(_places(item)) and (not isinstance(item, dict) or not item.keys().isdisjoint(_TYPE_FIELDS))
    except _MALFORMED:
        return False


def _places(item: Any) -> list[tuple[int, int, str | None]]:
    """The start, end and quoted text of each of an item's stretches. DataTurks has `points`, with inclusive ends."""
    places: list[tuple[int, int, str | None]]
    if isinstance(item, list | tuple):
        start, end, label, *_ = item
        places = [(_offset(start), _offset(end), None)] if isinstance(label, str | int) else []
    elif "points" in item:
        places = [(start, end + 1, quote) for point in item["points"] for start, end, quote in _places(point)]
    else:
        start, end = first_value(item, _PAIR_FIELDS) or (
            first_value(item, _START_FIELDS),
            first_value(item, _END_FIELDS),
        )
        places = [(_offset(start), _offset(end), item["text"] if isinstance(item.get("text"), str) else None)]
    if not places:
        raise TypeError
    return places


def _offset(value: Any) -> int:
    """A whole number, which a data frame may have saved as 12.0 or "12"."""
    if isinstance(value, bool) or not float(value).is_integer():
        raise ValueError
    return int(float(value))


def _spans(item: Any, line: int, reading: Reading) -> Iterator[tuple[Span, str | None]]:
    places = _places(item)
    labels = first_value(item, _TYPE_FIELDS) if isinstance(item, Mapping) else item[2]
    if isinstance(item, Mapping) and item.get("answer", "accept") != "accept":
        reading.count("spans that were rejected, left out", line)
        return
    if labels == []:
        labels = UNLABELLED
    label, *others = labels if isinstance(labels, list) else [labels]
    if not isinstance(label, str | int) or not str(label).strip():
        raise TypeError
    if others:
        reading.count("spans with several labels, of which the first was read", line)
    for start, end, quote in places:
        yield Span(start, end, str(label).strip()), quote


def _as_quoted(span: Span, quote: str | None, offsets: Offsets, task: Task, reading: Reading) -> Span:
    """The span, counted in whichever way makes it cover the text that it quotes."""
    if quote is None or offsets.quotes(span, quote):
        return span
    for conversion, what in CONVERSIONS.items():
        if offsets.quotes(converted := conversion(offsets, span), quote):
            reading.count(f"{what}, as their quotes show", task.line)
            return converted
    raise reading.error(f"{task.name} quotes {quote!r}, but other text stands at that span's offsets.", task.line)
