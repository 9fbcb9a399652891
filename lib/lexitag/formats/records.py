"""JSON, JSON Lines and Parquet: lists of tokens and tags, or the span exports of doccano and Label Studio."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lexitag.formats.reading import LABEL_NAMES, TOKEN_NAMES, Reading
from lexitag.formats.spans import Record, sentences_of
from lexitag.text.labels import Span
from lexitag.text.sentence import Sentence

Numbered = list[tuple[int, dict[str, Any]]]
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_SPAN_NAMES = ("label", "labels", "entities", "spans", "ner")


def read_json(reading: Reading) -> list[Sentence]:
    records = list(_json_records(reading))
    if records and _list_field(records[0][1], reading.options.token_column, TOKEN_NAMES):
        return _token_lists(records, reading, {})
    found = (_span_record(number, line, values, reading) for number, (line, values) in enumerate(records, 1))
    return sentences_of([record for record in found if record], reading)


def read_parquet(reading: Reading) -> list[Sentence]:
    """A row stands for a line in messages. Numbered tags are named from the metadata that Hugging Face writes."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.read_table(reading.path)
        metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    except (pa.ArrowException, ValueError) as error:
        raise reading.error(f"this is not a readable Parquet file ({error}).") from error
    features = metadata.get("info", {}).get("features", {})
    names = {key: value["feature"].get("names") for key, value in features.items() if "feature" in value}
    return _token_lists(list(enumerate(table.to_pylist(), 1)), reading, names)


def _json_records(reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    """Objects one after another, whether on lines of their own or in an array."""
    text, decoder = reading.text, json.JSONDecoder()
    line, counted, position = 1, 0, 0
    while (gap := _BETWEEN_RECORDS.match(text, position)) and (position := gap.end()) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        try:
            values, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise reading.error(f"this is not valid JSON: {error.msg}.", error.lineno) from error
        except (RecursionError, ValueError) as error:
            raise reading.error(
                "this record is nested too deeply, or holds a number too long to read.", line
            ) from error
        if not isinstance(values, dict):
            raise reading.error("a record is a JSON object, with tokens and tags or with text and spans.", line)
        yield line, values


def _list_field(values: Mapping[str, Any], choice: str | None, usual: Sequence[str]) -> str | None:
    """The first of the wanted fields that holds a list of plain values."""
    keys = {key.casefold(): key for key, value in values.items() if isinstance(value, list)}
    wanted = (keys[name] for name in ([choice.casefold()] if choice else usual) if name in keys)
    return next((key for key in wanted if all(isinstance(item, str | int) for item in values[key])), None)


def _token_lists(records: Numbered, reading: Reading, tag_names: Mapping[str, Any]) -> list[Sentence]:
    sentences = []
    for line, values in records:
        token_field = _list_field(values, reading.options.token_column, TOKEN_NAMES)
        label_field = _list_field(values, reading.options.label_column, LABEL_NAMES)
        if not token_field or not label_field:
            what = "label" if token_field else "token"
            raise reading.error(
                f"this record has no list of {what}s among {', '.join(values)}. Name it with --{what}-column.", line
            )
        tokens, labels = values[token_field], values[label_field]
        if len(tokens) != len(labels):
            raise reading.error(f"this record has {len(tokens)} tokens and {len(labels)} labels.", line)
        names = {**dict(enumerate(tag_names.get(label_field) or ()))}
        labels = [names.get(label, label) for label in labels]
        if not reading.options.label_map and any(isinstance(label, int) for label in labels):
            raise reading.error(
                "these labels are numbers. Name them with a label map: --map 0=O --map 1=B-PER, and so on.", line
            )
        if tokens:
            sentences.append(Sentence(list(map(str, tokens)), list(map(str, labels)), (), [line] * len(tokens)))
        else:
            reading.count("records without tokens, left out", line)
    return sentences


def _span_record(number: int, line: int, values: dict[str, Any], reading: Reading) -> Record | None:
    name = f"record {number}" + (f" (id {values['id']})" if "id" in values else "")
    data = values["data"] if isinstance(values.get("data"), dict) else values
    text = data.get(reading.options.token_column or "text", values.get("data"))
    if not isinstance(text, str):
        raise reading.error(f"{name} has no text among {', '.join(data)}. Name its field with --token-column.", line)
    try:
        if data is values:
            fields = [reading.options.label_column] if reading.options.label_column else _SPAN_NAMES
            items: Any = next((values[field] for field in fields if values.get(field)), [])
        else:
            done = [each for each in values.get("annotations") or [] if not each.get("was_cancelled")]
            if not done:
                reading.count("tasks that nobody has labelled, left out", line)
                return None
            if len(done) > 1:
                reading.count("tasks with several annotations, of which the last was read", line)
            items = [result["value"] for result in done[-1]["result"] if "labels" in result.get("value", {})]
        quoted = list(map(_span, items))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise reading.error(f"each span of {name} needs a start, an end and a label.", line) from error
    spans = []
    for span, quote in quoted:
        if quote is not None and text[span.start : span.end].split() != quote.split():
            span = _from_utf16(span, text)
            if text[span.start : span.end].split() != quote.split():
                raise reading.error(f"{name} quotes {quote!r}, but other text stands at that span's offsets.", line)
            reading.count("spans whose offsets count UTF-16 units, as their quotes show", line)
        if not 0 <= span.start <= span.end <= len(text):
            raise reading.error(f"{name} has a span from {span.start} to {span.end}, in a text of {len(text)}.", line)
        spans.append(span)
    return Record(text, line, spans)


def _span(item: Any) -> tuple[Span, str | None]:
    quote = None
    if isinstance(item, dict):
        label = item["labels"][0] if "labels" in item else item["label"]
        quote = item.get("text") if isinstance(item.get("text"), str) else None
        item = item.get("start", item.get("start_offset")), item.get("end", item.get("end_offset")), label
    start, end, label = item
    if type(start) is not int or type(end) is not int or not str(label).strip():
        raise TypeError
    return Span(start, end, str(label).strip()), quote


def _from_utf16(span: Span, text: str) -> Span:
    units = text.encode("utf-16-le", "surrogatepass")
    start, end = (len(units[: 2 * offset].decode("utf-16-le", "surrogatepass")) for offset in span[:2])
    return Span(start, end, span.label) if 2 * span.end <= len(units) else span
